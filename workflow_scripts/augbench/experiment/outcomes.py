"""What is kept of an arm's fits, for scoring them later."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from augbench.classifiers.base import Chosen
from augbench.experiment.fits import FoldModel
from augbench.storage import atomic
from augbench.study.arms import Arm

_ARMS = TypeAdapter(list[Arm])


@dataclass
class ArmPredictions:
    """Each list has an item per split."""

    #: Predicted labels.
    validation: list[np.ndarray] = field(default_factory=list)
    test: list[np.ndarray] = field(default_factory=list)
    chosen: list[Chosen] = field(default_factory=list)
    #: Empty with one label a row.
    thresholds: list[float] = field(default_factory=list)
    #: The arm that each split trained, where that is not the outcome's own.
    taken: list[Arm] = field(default_factory=list)
    #: Only of a baseline: rows x classes, the sum of each row's probabilities as a test row.
    beliefs: np.ndarray = field(default_factory=lambda: np.empty(0))

    def add(self, trained: FoldModel) -> None:
        threshold = trained.decided.threshold
        kind = np.int16 if threshold is None else bool
        self.validation.append(trained.decided(trained.validation).astype(kind))
        self.test.append(trained.decided(trained.test).astype(kind))
        self.thresholds += [threshold] if threshold else []
        self.chosen.append(trained.chosen)

    def believe(self, probabilities: np.ndarray, tested: np.ndarray, rows: int) -> None:
        if not self.beliefs.size:
            self.beliefs = np.zeros((rows, probabilities.shape[1]), np.float32)
        self.beliefs[tested] += probabilities


def save_outcomes(outcomes: Mapping[Arm, ArmPredictions], path: Path) -> None:
    arrays: dict[str, np.ndarray] = {"arms": np.array(_ARMS.dump_json(list(outcomes)))}
    for number, outcome in enumerate(outcomes.values()):
        parts = outcome.validation + outcome.test
        arrays[f"classes{number}"] = np.concatenate(parts)
        arrays[f"ends{number}"] = np.cumsum([len(part) for part in parts])
        arrays[f"chosen{number}"] = np.array(outcome.chosen)
        arrays[f"thresholds{number}"] = np.array(outcome.thresholds)
        arrays[f"taken{number}"] = np.array(_ARMS.dump_json(outcome.taken))
        arrays[f"beliefs{number}"] = outcome.beliefs
    with atomic.replacing(path) as draft:
        np.savez(draft, allow_pickle=False, **arrays)


def load_outcomes(path: Path) -> dict[Arm, ArmPredictions]:
    outcomes = {}
    with np.load(path) as saved:
        for number, arm in enumerate(_ARMS.validate_json(saved["arms"].item())):
            parts = np.split(saved[f"classes{number}"], saved[f"ends{number}"][:-1])
            chosen, thresholds = (saved[f"{k}{number}"].tolist() for k in ("chosen", "thresholds"))
            validation, test = parts[: len(chosen)], parts[len(chosen) :]
            taken = _ARMS.validate_json(saved[f"taken{number}"].item())
            outcomes[arm] = ArmPredictions(
                validation, test, chosen, thresholds, taken, saved[f"beliefs{number}"]
            )
    return outcomes
