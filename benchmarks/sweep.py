"""What a sweep costs beside its largest size alone, and how long 1,000 arms take to summarise.

python -m benchmarks.sweep [FOLDER to keep the sweep's results in]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml

from augbench.classifiers.tfidf import Tfidf
from augbench.corpus.settings import Evaluation
from augbench.corpus.splits import make_splits
from augbench.experiment.outcomes import ArmPredictions
from augbench.experiment.summary import summarise
from augbench.study.arms import Arm
from augbench.transforms import Augment
from benchmarks.timing import cache_without_store, row, timed


def study_seconds(folder: Path, train) -> float:
    """From an empty store."""
    study = {
        "datasets": {name: {"sample": 1600} for name in ("trec", "cr", "emotion")},
        "augmenters": ["names", "typos"],
        "copies": [1],
        "classifiers": ["blend"],
        "evaluation": {"train": train, "test": 500, "repeats": 5},
    }
    folder.mkdir(parents=True)
    (file := folder / "study.yaml").write_text(yaml.safe_dump(study))
    with cache_without_store():
        command = [sys.executable, "-m", "augbench", "run", file]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))[1]


def summary_seconds(arms=1000, rows=1000) -> float:
    rng, units = np.random.default_rng(0), np.arange(rows)
    labels = rng.integers(6, size=rows)
    splits = make_splits(labels, units, units < 0, Evaluation(), 0)
    tested, outcomes = [split.test for split in splits.each()], {}
    for number in range(arms):
        added = [Augment(method={"name": "rd", "id": f"a{number}"}, copies=1)] * bool(number)
        found = [np.where(rng.random(len(own)) < 0.8, labels[own], 0) for own in tested]
        losses = [rng.random(len(own), np.float32) for own in tested]
        outcomes[Arm(Tfidf(), tuple(added))] = ArmPredictions(
            found, losses, noisy=found[:5], chosen=[1]
        )
    return timed(lambda: summarise(outcomes, labels, splits, "macro_f1", 0.02))[1]


if __name__ == "__main__":
    row("The summary of 1,000 arms", f"{summary_seconds():.1f} s")
    with tempfile.TemporaryDirectory() as scratch:
        alone = study_seconds(Path(scratch, "alone"), 1000)
        swept = study_seconds(Path(*sys.argv[1:] or [scratch], "sweep"), [50, 200, 1000])
    row(
        "1,000 labels, and with 50 and 200",
        f"{alone:.0f} s",
        f"{swept:.0f} s",
        f"{swept / alone:.2f}",
    )
