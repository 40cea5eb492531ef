"""Kesgin and Amasyali (2024), on five of the paper's ten data sets."""

from functools import partial
from statistics import fmean

from augbench.papers.kesgin2024.significance import signed_confidence
from augbench.papers.kesgin2024.tables import Tally
from augbench.report.numbers import points
from augbench.report.peeking import best_epochs
from augbench.study.arms import Columns
from benchmarks.timing import row
from benchmarks.trials.results import (
    Claim,
    Results,
    gains,
    heading,
    loses,
    mean_of,
    percent,
    print_claims,
    shown,
)

DATASETS = ("rotten_tomatoes", "ag_news", "emotion", "dbpedia_14", "tweet_eval_offensive")
ORDERS = ["adm", "randcl", "anticl"]
FILTERED, TRIPLED = ["aeda", "gpt2", "noise", "mixup"], ["aeda", "noise", "mixup"]
COMBINED = {"eda": ["eda"], "ri_rs": ["ri", "rs"], "gpt2_aeda": ["gpt2", "aeda"]}


def _augmenter(preset: dict, name: str) -> dict:
    if len(links := COMBINED.get(name, [])) > 1:
        return {"name": "chain", "id": name, "of": [_augmenter(preset, link) for link in links]}
    listed = ({"name": own} if isinstance(own, str) else own for own in preset["augmenters"])
    return next((own for own in listed if own["name"] == name), {"name": name, "faithful": True})


def _study(preset, _, augmenters, budget="epochs", repeats=10, epoch_audit=False, **lists) -> dict:
    """The samples hold just the 1,000 training and 4,000 test rows."""
    design = {"repeats": repeats, "twice_real": False, "epoch_audit": epoch_audit}
    [network] = preset["classifiers"]
    return {
        "datasets": {name: preset["datasets"][name] | {"sample": 5000} for name in DATASETS},
        "augmenters": [_augmenter(preset, name) for name in augmenters],
        "classifiers": [network | {"budget": budget}],
        "evaluation": preset["evaluation"] | design,
        **{"copies": [1], "keep": [1.0], "sequences": ["vanilla"]} | lists,
    }


_best = partial(_study, augmenters=["aeda", "gpt2"])
STUDIES = {
    "cycles": partial(
        _best, sequences=["vanilla", "short", "ccl", "mccl"], repeats=20, epoch_audit=True
    ),
    "equal": partial(_best, sequences=["ccl", "mccl"], budget="updates"),
    "orders": partial(_study, augmenters=["aeda"], sequences=ORDERS),
    "filtered": partial(_study, augmenters=FILTERED, keep=[1.0, 0.75, 0.5]),
    "tripled": partial(_study, augmenters=TRIPLED, copies=[3]),
    "combined": partial(_study, augmenters=list(COMBINED)),
}


def _name(augmenter: str = "none", copies: int = 1, **others) -> str:
    return Columns("mlp", augmenter, copies, **others).name


def _tally(pairs) -> Tally:
    """From each data set's runs of two arms."""
    return Tally.of([signed_confidence(*pair) for pair in pairs])


def _compared(study: Results, arms: str | list[str], against: str = "mlp"):
    """The mean gain, and the wins and losses. Those of several arms are added up."""
    runs = (
        [study.scores(name, own).per_split for own in (arm, against)]
        for name in DATASETS
        for arm in ([arms] if isinstance(arms, str) else arms)
    )
    return mean_of([study.gain(name, arms, against) for name in DATASETS]), _tally(runs)


def _shown(gain, tally: Tally) -> str:
    return f"{shown(gain)}, {tally}"


def _cell(study: Results, arm: str, against: str = "mlp") -> str:
    return _shown(*_compared(study, arm, against))


def _best_epoch(study: Results, arm: str) -> str:
    runs = []
    for name in DATASETS:
        scores = {own.name: best for own, best in best_epochs(study.receipts(name)).items()}
        runs.append((scores[arm], scores["mlp"]))
    return f"{points(fmean(fmean(own) - fmean(plain) for own, plain in runs))}, {_tally(runs)}"


def _claims(cycles, orders, filtered, tripled) -> list[Claim]:
    def claim(statement, published, test, study, arm, against="mlp") -> Claim:
        gain, tally = _compared(study, arm, against)
        return Claim(statement, published, _shown(gain, tally), test(gain))

    def no_gain(gain) -> bool:
        return not gains(gain)

    ccl, mccl = _name(sequence="ccl"), partial(_name, sequence="mccl")
    return [
        claim("`mccl` with `gpt2` beats plain training", "10–0", gains, cycles, mccl("gpt2")),
        claim("`mccl` with `aeda` beats plain training", "9–0", gains, cycles, mccl("aeda")),
        claim("`ccl` beats plain training, with no copies", "7–0", gains, cycles, ccl),
        claim("`mccl` with `gpt2` beats that `ccl`", "4–1", gains, cycles, mccl("gpt2"), ccl),
        claim("`mccl` with `aeda` beats that `ccl`", "6–1", gains, cycles, mccl("aeda"), ccl),
        claim("Copies alone bring no gain", "5–3", no_gain, filtered, list(map(_name, FILTERED))),
        claim(
            "A rate of 300% does harm", "2–12", loses, tripled, [_name(own, 3) for own in TRIPLED]
        ),
        claim(
            "Filtered copies bring no gain either",
            "2–8",
            no_gain,
            filtered,
            [_name(own, keep=0.75 if own == "gpt2" else 0.5) for own in FILTERED],
        ),
        claim(
            "`adm` with `aeda` beats plain training",
            "3–0",
            gains,
            orders,
            _name("aeda", sequence="adm"),
        ),
        claim(
            "`randcl` and `anticl` do harm",
            "At least 8 losses each",
            loses,
            orders,
            [_name("aeda", sequence=own) for own in ("randcl", "anticl")],
        ),
    ]


def tables(cycles, equal, orders, filtered, tripled, combined) -> None:
    print_claims(_claims(cycles, orders, filtered, tripled))
    cyclical = [("none", "ccl")] + [
        (a, s) for a in ("duplicate", "aeda", "gpt2") for s in ("ccl", "mccl")
    ]

    heading(
        "Copies", "Sequence", "As in the paper", "Over `short`", "Equal updates", "Best test epoch"
    )
    row(
        "`none`",
        "`short`",
        _cell(cycles, short := _name(sequence="short")),
        "",
        "",
        _best_epoch(cycles, short),
    )
    for augmenter, sequence in cyclical:
        arm = _name(augmenter, sequence=sequence)
        cells = _cell(cycles, arm), _cell(cycles, arm, short), _cell(equal, arm)
        row(f"`{augmenter}`", f"`{sequence}`", *cells, _best_epoch(cycles, arm))

    heading("Arm", *DATASETS)
    row("Baseline", *(percent(cycles.score(name, "mlp")) for name in DATASETS))
    for arm in (
        short,
        _name(sequence="ccl"),
        *(_name(a, sequence="mccl") for a in ("aeda", "gpt2")),
    ):
        row(f"`{arm}`", *(points(cycles.gain(name, arm, "mlp").mean) for name in DATASETS))

    heading("Copies", "100%", "Keep 75%", "Keep 50%", "300%")
    for own in FILTERED:
        cells = [_cell(filtered, _name(own, keep=keep)) for keep in (1, 0.75, 0.5)]
        row(f"`{own}`", *cells, _cell(tripled, _name(own, 3)) if own in TRIPLED else "")

    heading("Sequence", "With `aeda`")
    for own in ORDERS:
        row(f"`{own}`", _cell(orders, _name("aeda", sequence=own)))

    heading("Copies", "Gain")
    for own, links in COMBINED.items():
        row(", then ".join(f"`{link}`" for link in links), _cell(combined, _name(own)))
