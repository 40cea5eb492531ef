"""Haralabopoulos et al. (2021), on SEMEVAL_B, enISEAR, PEMO and CROWD."""

from augbench.experiment.analysis.metrics import score_of_nothing
from augbench.study.arms import Columns
from benchmarks.timing import row
from benchmarks.trials.results import Claim, gains, heading, percent, print_claims, shown

PLAIN, PER_LABEL = "bilstm", "label_accuracy"
KEEPING, REVERSING = ["permutation", "rd_one", "sr_one", "rsi"], ["antonym", "negation"]


def _as_published(preset: dict, _) -> dict:
    return {
        "datasets": {"semeval_b": preset["datasets"]["semeval_b"]},
        "augmenters": [a for a in preset["augmenters"] if a["name"] not in KEEPING[1:]],
        "evaluation": preset["evaluation"] | {"folds_run": 1, "leak_audit": False},
    }


def _learning(preset: dict, _) -> dict:
    """Ten epochs in batches of 128 are too few updates for these small sets to leave the prior."""
    opposites = {"joy": "sadness", "fear": "anger"}
    isear = {"augmenters": KEEPING + REVERSING, "opposites": opposites}
    vectors = {name: {"vectors": "word2vec_sample"} for name in ("sr_one", "rsi")}
    return {
        "datasets": {
            "isear": preset["datasets"]["isear"] | isear,
            "pemo": preset["datasets"]["pemo"] | {"augmenters": ["permutation"]},
        },
        "augmenters": [own | vectors.get(own["name"], {}) for own in preset["augmenters"]],
        "classifiers": [{"name": "bilstm", "batch": 32, "budget": "updates", "least_updates": 500}],
        "evaluation": preset["evaluation"] | {"folds": 5, "folds_run": 2, "leak_audit": False},
    }


def _filtered(preset: dict, _) -> dict:
    names, sample = ("crowd", "crowd_unfiltered"), {"sample": 10_000, "augmenters": []}
    return {
        "datasets": {name: preset["datasets"][name] | sample for name in names},
        "augmenters": [],
        "evaluation": preset["evaluation"] | {"folds": 5, "folds_run": 1, "leak_audit": False},
    }


STUDIES = {"published": _as_published, "learning": _learning, "filtered": _filtered}


def _name(augmenter: str) -> str:
    return Columns(PLAIN, augmenter).name


def _filter_claims(filtered) -> list[Claim]:
    """The two data sets have the same rows and splits."""
    both = ("crowd", "crowd_unfiltered")
    seconds = [filtered.receipts(name)[0]["seconds_per_fit"] for name in both]
    lead = filtered.scores(both[0], PLAIN, PER_LABEL) - filtered.scores(both[1], PLAIN, PER_LABEL)
    gain = filtered.design("crowd").estimate(lead)
    faster = seconds[1] / seconds[0]
    return [
        Claim(
            "The tf-idf filter speeds up training (CROWD)",
            "400%",
            f"{faster:.1f} times as fast",
            faster > 2,
        ),
        Claim("The filter raises accuracy there", "+1.6%", shown(gain), gains(gain)),
    ]


def tables(published, learning, filtered) -> None:
    def claim(statement, stated, study, dataset, augmenter, against="none") -> Claim:
        gain = study.gain(dataset, _name(augmenter), _name(against), PER_LABEL)
        return Claim(statement, stated, shown(gain), gains(gain))

    semeval, isear, pemo = (published, "semeval_b"), (learning, "isear"), (learning, "pemo")
    edits = learning.gain("isear", _name("permutation"), list(map(_name, KEEPING[1:])), PER_LABEL)
    print_claims(
        [
            claim("`permutation` beats the baseline (SEMEVAL_B)", "+8.3", *semeval, "permutation"),
            claim("The same on ISEAR", "+6.6", *isear, "permutation"),
            claim("The same on PEMO", "+5.6", *pemo, "permutation"),
            Claim("It beats the one-word edits (ISEAR)", "+0.4", shown(edits), gains(edits)),
            claim("`antonym` beats the baseline (SEMEVAL_B)", "+8.5", *semeval, "antonym"),
            claim("`negation` beats the baseline (SEMEVAL_B)", "+8.8", *semeval, "negation"),
            claim(
                "`antonym` beats `permutation` there", "+0.2", *semeval, "antonym", "permutation"
            ),
            claim(
                "`negation` beats `permutation` there", "+0.5", *semeval, "negation", "permutation"
            ),
            *_filter_claims(filtered),
        ]
    )
    heading("Data set", "Copies", "Per-label accuracy", "Micro F1", "Its gain")
    for study, dataset in (semeval, isear, pemo):
        design, arms = study.design(dataset), study.arms(dataset)
        nothing = score_of_nothing([design.labels[rows] for rows in design.parts])
        row(dataset, "Giving no label", percent(nothing), "0.0", "")
        for own in ("none", "duplicate", *KEEPING, *REVERSING):
            if _name(own) in arms:
                scores = (study.score(dataset, _name(own), m) for m in (PER_LABEL, "micro_f1"))
                gain = (
                    shown(study.gain(dataset, _name(own), PLAIN, "micro_f1"))
                    if own != "none"
                    else ""
                )
                row("", f"`{own}`", *map(percent, scores), gain)
