"""What is kept of an arm's fits, for scoring them later."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from augbench.classifiers.base import Chosen
from augbench.classifiers.calibration import best_sharpness
from augbench.classifiers.heads import activated, logits_of
from augbench.corpus.labels import Metric, as_marks, sureness
from augbench.corpus.splits import WHOLE
from augbench.experiment.analysis import brier
from augbench.experiment.fits import FoldModel
from augbench.storage import atomic
from augbench.study.arms import Arm

#: So many of the first splits are also scored with typing errors.
NOISY_SPLITS = 5
# Calibration is settled by so many test rows. The later splits' probabilities need not be held.
CALIBRATING_ROWS = 5000
_ARMS = TypeAdapter(list[Arm])
_BY_ROW = ("test", "brier", "sureness", "noisy")
_PLAIN = ("chosen", "thresholds", "validation_losses", "sharpness")


@dataclass
class ArmPredictions:
    """Each list has an item per split."""

    #: Predicted labels.
    test: list[np.ndarray] = field(default_factory=list)
    #: Each test row's Brier score, and the chance that its answer is right. Both are calibrated.
    brier: list[np.ndarray] = field(default_factory=list)
    sureness: list[np.ndarray] = field(default_factory=list)
    #: Predicted labels with typing errors, for at most `NOISY_SPLITS`.
    noisy: list[np.ndarray] = field(default_factory=list)
    chosen: list[Chosen] = field(default_factory=list)
    #: Empty with one label a row.
    thresholds: list[float] = field(default_factory=list)
    #: See `FoldModel.validation_loss`.
    validation_losses: list[float] = field(default_factory=list)
    #: The factor on the logits that calibrates the test rows' probabilities.
    sharpness: float = 1.0
    #: The arm that each split trained, where that is not the outcome's own.
    taken: list[Arm] = field(default_factory=list)
    #: Only of a baseline: rows x classes, the sum of each row's probabilities as a test row.
    beliefs: np.ndarray = field(default_factory=lambda: np.empty(0))


class Collector:
    """Turns one arm's fits, in the order of the splits, into its predictions."""

    def __init__(self, labels: np.ndarray, metric: Metric) -> None:
        self.labels, self.metric, self.found = labels, metric, ArmPredictions()
        #: Test rows, their logits, and those as the decision favours them.
        self._waiting: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._brier_sharpness, self._believes = 0.0, False

    def add(self, trained: FoldModel) -> np.ndarray:
        """Returns the predicted labels."""
        found, decided, several = self.found, trained.decided, self.labels.ndim == 2
        kind, self._believes = bool if several else np.int16, trained.arm.is_baseline
        found.test.append(decided(trained.test).astype(kind))
        found.noisy += [] if trained.noisy is None else [decided(trained.noisy).astype(kind)]
        found.thresholds += [decided.threshold] if decided.threshold else []
        found.chosen.append(trained.chosen)
        found.validation_losses.append(trained.validation_loss)
        logits = logits_of(trained.test, several)
        # Else an arm would lead by shifting towards rare classes, as the decision does anyway.
        shifted = logits + np.log(decided.boosts) if decided.boosts and not several else logits
        self._waiting.append((trained.split.test, logits, shifted))
        if sum(map(len, found.test)) >= CALIBRATING_ROWS:
            self.finished()
        return found.test[-1]

    def finished(self) -> ArmPredictions:
        if not self._waiting:
            return self.found
        found, labels, several = self.found, self.labels, self.labels.ndim == 2
        classes = self._waiting[0][1].shape[1]
        weights = brier.class_weights(labels, self.metric, classes)
        if not self._brier_sharpness:
            rows, logits, shifted = map(np.concatenate, zip(*self._waiting, strict=True))
            some = slice(None, None, max(len(rows) // CALIBRATING_ROWS, 1))
            targets = as_marks(labels[rows[some]], classes)
            found.sharpness = self._brier_sharpness = best_sharpness(logits[some], targets, several)
            if self.metric == "macro_f1" and not several:
                each = weights[labels[rows[some]]]
                self._brier_sharpness = best_sharpness(shifted[some], targets, False, each)
        for rows, logits, shifted in self._waiting:
            calibrated = activated(found.sharpness * logits, several)
            found.sureness.append(sureness(calibrated, found.test[len(found.sureness)]))
            weighed = activated(self._brier_sharpness * shifted, several)
            found.brier.append(brier.row_losses(weighed, labels[rows], weights))
            if self._believes:
                if not found.beliefs.size:
                    found.beliefs = np.zeros((len(labels), classes), np.float32)
                found.beliefs[rows] += calibrated
        self._waiting = []
        return found


def save_outcomes(by_size: Mapping[int, Mapping[Arm, ArmPredictions]], path: Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    for size, outcomes in by_size.items():
        arrays[f"{size}.arms"] = np.array(_ARMS.dump_json(list(outcomes)))
        for number, outcome in enumerate(outcomes.values()):
            own = {name: np.array(getattr(outcome, name)) for name in _PLAIN}
            own |= {name: np.concatenate(getattr(outcome, name) or [[]]) for name in _BY_ROW}
            own |= {"ends": np.cumsum(list(map(len, outcome.test))), "beliefs": outcome.beliefs}
            own["taken"] = np.array(_ARMS.dump_json(outcome.taken))
            arrays |= {f"{size}.{number}.{name}": array for name, array in own.items()}
    with atomic.replacing(path) as draft:
        np.savez(draft, allow_pickle=False, **arrays)


def load_outcomes(path: Path, size: int = WHOLE) -> dict[Arm, ArmPredictions]:
    outcomes = {}
    with np.load(path) as saved:
        for number, arm in enumerate(_ARMS.validate_json(saved[f"{size}.arms"].item())):
            key = f"{size}.{number}."
            ends, own = saved[key + "ends"], {name: saved[key + name].tolist() for name in _PLAIN}
            for name in _BY_ROW:
                own[name] = [part for part in np.split(saved[key + name], ends) if len(part)]
            taken = _ARMS.validate_json(saved[key + "taken"].item())
            outcomes[arm] = ArmPredictions(**own, taken=taken, beliefs=saved[key + "beliefs"])
    return outcomes
