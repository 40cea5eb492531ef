"""Wang et al. (2020), in German, on three of the paper's five data sets."""

from functools import partial
from pathlib import Path

from augbench.engines.settings import View
from benchmarks.trials.german import write_vectors

VARIANTS = ("rand", "static", "non-static", "multichannel")
GERMAN = {"translator": "google-t5/t5-small", "beams": 1}
#: What each changes in the preset's evaluation.
DESIGNS = {"trec": {"repeats": 3}, "cr": {"folds_run": 4}, "mr": {"folds_run": 2}}


def _study(preset: dict, folder: Path, dataset: str) -> dict:
    """A study for each data set, so that they can run side by side."""
    if not (vectors := folder / "german.txt").exists():
        write_vectors(DESIGNS, View(**GERMAN, source="en", target="de"), vectors)
    design = preset["datasets"][dataset].get("evaluation", preset["evaluation"])
    network = preset["classifiers"][0] | {"view": "de"}
    return {
        "datasets": {dataset: {}},
        "evaluation": design | DESIGNS[dataset],
        "languages": {"en": {"vectors": "word2vec_sample"}, "de": GERMAN | {"vectors": vectors}},
        "classifiers": [
            network | {"id": own, "variant": own, "controls": own == "multichannel"}
            for own in VARIANTS
        ],
    }


STUDIES = {name: partial(_study, dataset=name) for name in DESIGNS}
