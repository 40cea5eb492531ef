"""Haralabopoulos et al. (2021), on SEMEVAL_B, enISEAR, PEMO and CROWD."""

KEEPING, REVERSING = ["permutation", "rd_one", "sr_one", "rsi"], ["antonym", "negation"]


def _as_published(preset: dict, _) -> dict:
    return {
        "datasets": {"semeval_b": preset["datasets"]["semeval_b"]},
        "augmenters": [a for a in preset["augmenters"] if a["name"] not in KEEPING[1:]],
        "evaluation": preset["evaluation"] | {"folds_run": 1},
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
