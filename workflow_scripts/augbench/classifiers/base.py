"""The classifiers' contract: many fits over one pool of rows."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from augbench.engines.hardware import Device
from augbench.sequences import Budget
from augbench.settings import Method


@dataclass(frozen=True)
class Pool:
    """Real rows, then artificial ones. A fit refers to them by position."""

    #: A vector per row, or an array of texts, as the classifier `reads`.
    features: np.ndarray
    #: Rows x classes. One-hot, except for mixed rows.
    targets: np.ndarray
    #: Rows x k: the real rows that each row was made from, the main one first.
    sources: np.ndarray
    #: 0 for real rows.
    copy: np.ndarray
    #: False for real rows and for copies that equal their source.
    changed: np.ndarray


@dataclass(frozen=True)
class Fit:
    rows: np.ndarray
    #: They choose the checkpoint or the regularisation. May be empty.
    validation: np.ndarray
    #: The rows to return probabilities for.
    scored: np.ndarray
    #: For initial weights. Arms share it, so that their differences are paired.
    seed: int
    #: Gives updates x batch positions in `rows`, for classifiers that train by steps.
    batches: Callable[[], np.ndarray] | None = None
    #: A checkpoint or regularisation to use as it is, in place of a choice.
    fixed: float | None = None


@dataclass(frozen=True)
class Weights:
    arrays: dict[str, np.ndarray]
    vocabulary: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Fitted:
    probabilities: np.ndarray
    #: The checkpoint or regularisation; see `Fit.fixed`.
    chosen: float
    weights: Weights


class Classifier(Method):
    reads: ClassVar[Literal["text", "vectors"]]

    def fit(self, pool: Pool, fits: Sequence[Fit], device: Device) -> Iterator[Fitted]:
        """The fits' results, in order. Each depends only on its own rows and seed."""
        raise NotImplementedError

    def probabilities(self, weights: Weights, features: np.ndarray) -> np.ndarray:
        """Rows x classes, on any machine, as an exported model predicts."""
        raise NotImplementedError


class SteppedClassifier(Classifier):
    """One that trains by steps, and so can follow a training sequence."""

    epochs: PositiveInt = 30
    batch: PositiveInt = 32
    #: `updates` gives every arm as many updates as `epochs` passes over the real rows take.
    #: `epochs` passes over whatever rows an arm has, so that more copies mean more updates.
    budget: Literal["updates", "epochs"] = "updates"
    #: Keeps small data sets from being undertrained.
    least_updates: NonNegativeInt = 600

    def budget_for(self, real_rows: int) -> Budget:
        updates = max(self.least_updates, self.epochs * math.ceil(real_rows / self.batch))
        return Budget(self.batch, self.epochs, updates if self.budget == "updates" else None)


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def cross_entropy(probabilities: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each row's loss."""
    return -(targets * np.log(np.maximum(probabilities, 1e-12))).sum(axis=1)
