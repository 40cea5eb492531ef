"""What is kept of an arm's fits, for scoring them later."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from augbench import atomic
from augbench.classifiers.base import Chosen
from augbench.experiment.fits import Trained
from augbench.study.arms import Arm


@dataclass
class Outcome:
    """Each list has an item per split."""

    #: Predicted labels.
    validation: list[np.ndarray] = field(default_factory=list)
    test: list[np.ndarray] = field(default_factory=list)
    chosen: list[Chosen] = field(default_factory=list)
    #: Empty with one label a row.
    thresholds: list[float] = field(default_factory=list)
    #: Only of a baseline; see `Trained.support`.
    support: list[np.ndarray] = field(default_factory=list)

    def add(self, trained: Trained) -> None:
        kind = np.int16 if trained.threshold is None else bool
        self.validation.append(trained.decided(trained.validation).astype(kind))
        self.test.append(trained.decided(trained.test).astype(kind))
        self.thresholds += [trained.threshold] if trained.threshold else []
        self.support += [trained.support] if trained.arm == trained.arm.baseline else []
        self.chosen.append(trained.chosen)


def save_outcomes(outcomes: Mapping[Arm, Outcome], path: Path) -> None:
    arrays: dict[str, np.ndarray] = {"arms": np.array(json.dumps(list(outcomes)))}
    for number, outcome in enumerate(outcomes.values()):
        parts = outcome.validation + outcome.test
        arrays[f"classes{number}"] = np.concatenate(parts)
        arrays[f"ends{number}"] = np.cumsum([len(part) for part in parts])
        arrays[f"chosen{number}"] = np.array(outcome.chosen)
        arrays[f"thresholds{number}"] = np.array(outcome.thresholds)
        arrays[f"support{number}"] = np.concatenate([np.empty(0), *outcome.support])
    with atomic.replacing(path) as draft:
        np.savez(draft, allow_pickle=False, **arrays)


def load_outcomes(path: Path) -> dict[Arm, Outcome]:
    outcomes = {}
    with np.load(path) as saved:
        for number, fields in enumerate(json.loads(str(saved["arms"]))):
            parts = np.split(saved[f"classes{number}"], saved[f"ends{number}"][:-1])
            chosen, thresholds = (saved[f"{k}{number}"].tolist() for k in ("chosen", "thresholds"))
            validation, test = parts[: len(chosen)], parts[len(chosen) :]
            support = np.split(saved[f"support{number}"], np.cumsum(list(map(len, test)))[:-1])
            outcomes[Arm(*fields)] = Outcome(validation, test, chosen, thresholds, support)
    return outcomes
