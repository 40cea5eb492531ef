"""Wang et al. (2020), in German, on three of the paper's five data sets."""

from functools import partial
from pathlib import Path
from statistics import fmean

from augbench.engines.settings import View
from augbench.papers import PAPERS
from augbench.report.numbers import points
from benchmarks.timing import row
from benchmarks.trials.german import write_vectors
from benchmarks.trials.results import Claim, gains, heading, mean_of, percent, print_claims, shown

VARIANTS = ("rand", "static", "non-static", "multichannel")
GERMAN = {"translator": "google-t5/t5-small", "beams": 1}
FIFTH = {"folds": 5, "folds_run": 1}
#: What each changes in the preset's evaluation.
DESIGNS = {"trec": {"repeats": 3}, "cr": FIFTH, "mr": FIFTH}
SAMPLES = {"mr": 5000}
#: The data sets on which `multichannel` also fits the two costly controls.
CONTROLLED = ("trec", "cr")


def _study(preset: dict, folder: Path, dataset: str) -> dict:
    """A study for each data set, so that they can run side by side."""
    if not (vectors := folder / "german.txt").exists():
        write_vectors(DESIGNS, View(**GERMAN, source="en", target="de"), vectors)
    design = preset["datasets"][dataset].get("evaluation", preset["evaluation"])
    best = "multichannel" if dataset in CONTROLLED else None
    network = preset["classifiers"][0] | {"view": "de"}
    return {
        "datasets": {dataset: {"sample": SAMPLES.get(dataset)}},
        "evaluation": design | DESIGNS[dataset],
        "languages": {
            "en": {"vectors": "word2vec_sample"},
            "de": GERMAN | {"vectors": str(vectors)},
        },
        "classifiers": [
            network | {"id": own, "variant": own, "controls": own == best} for own in VARIANTS
        ],
    }


STUDIES = {name: partial(_study, dataset=name) for name in DESIGNS}


def _published(variant: str, read: str) -> float:
    """The mean over our data sets and the paper's two languages."""
    rows = PAPERS["wang2020"].published("accuracy")
    own = (
        r for r in rows if r["dataset"] in DESIGNS and (r["variant"], r["input"]) == (variant, read)
    )
    return fmean(float(r["accuracy"]) / 100 for r in own)


def tables(**studies) -> None:
    def gain(arms, against):
        ran = {name: own for name, own in studies.items() if against in own.arms(name)}
        return mean_of([own.gain(name, arms, against) for name, own in ran.items()])

    def claim(statement: str, stated: float | str, arms, against) -> Claim:
        own = gain(arms, against)
        return Claim(
            statement, stated if isinstance(stated, str) else points(stated), shown(own), gains(own)
        )

    best = "multichannel"
    claims = [
        claim(
            f"S+T beats S, with `{own}`",
            _published(own, "S+T") - _published(own, "S"),
            own,
            f"{own} + source_only",
        )
        for own in reversed(VARIANTS)
    ]
    whole = _published(best, "S+T")
    print_claims(
        [
            *claims,
            claim(
                f"S+T beats T, with `{best}`",
                whole - _published(best, "T"),
                best,
                f"{best} + translation_only",
            ),
            claim(
                f"Pretrained vectors help: `{best}` over `rand`",
                whole - _published("rand", "S+T"),
                best,
                "rand",
            ),
            claim(
                "The translation earns the gain: S+T over two English branches",
                "Not measured",
                best,
                f"{best} + two_sources",
            ),
            claim(
                "The consensus term earns it: S+T over λ = 0",
                "Not measured",
                best,
                f"{best} + no_consensus",
            ),
        ]
    )
    heading("Data set", "Variant", "S", "T", "Their average", "S+T", "S+T over S")
    for name, study in studies.items():
        for own in VARIANTS:
            parts = [f"{own} + {part}" for part in ("source_only", "translation_only", "average")]
            scores = (percent(study.score(name, arm)) for arm in (*parts, own))
            row(
                name * (own == VARIANTS[0]),
                f"`{own}`",
                *scores,
                shown(study.gain(name, own, parts[0])),
            )
