"""What is kept of an arm's fits, for scoring them later."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from augbench import atomic
from augbench.experiment.fits import Trained
from augbench.study.arms import Arm


@dataclass
class Outcome:
    """Each list has an item per split."""

    #: Predicted class numbers.
    validation: list[np.ndarray] = field(default_factory=list)
    test: list[np.ndarray] = field(default_factory=list)
    chosen: list[float] = field(default_factory=list)

    def add(self, trained: Trained) -> None:
        self.validation.append(trained.validation.argmax(axis=1).astype(np.int16))
        self.test.append(trained.test.argmax(axis=1).astype(np.int16))
        self.chosen.append(trained.chosen)


def save_outcomes(outcomes: Mapping[Arm, Outcome], path: Path) -> None:
    arrays = {"arms": np.array(json.dumps(list(outcomes)))}
    for number, outcome in enumerate(outcomes.values()):
        parts = outcome.validation + outcome.test
        arrays[f"classes{number}"] = np.concatenate(parts)
        arrays[f"ends{number}"] = np.cumsum([len(part) for part in parts])
        arrays[f"chosen{number}"] = np.array(outcome.chosen)
    with atomic.replacing(path) as draft:
        np.savez(draft, allow_pickle=False, **arrays)


def load_outcomes(path: Path) -> dict[Arm, Outcome]:
    outcomes = {}
    with np.load(path) as saved:
        for number, fields in enumerate(json.loads(str(saved["arms"]))):
            parts = np.split(saved[f"classes{number}"], saved[f"ends{number}"][:-1])
            chosen = saved[f"chosen{number}"].tolist()
            outcomes[Arm(*fields)] = Outcome(parts[: len(chosen)], parts[len(chosen) :], chosen)
    return outcomes
