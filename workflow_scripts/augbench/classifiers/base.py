"""The classifiers' contract: many fits over one pool of rows."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from augbench.classifiers.sequences import Budget
from augbench.classifiers.weights import Weights
from augbench.common.settings import Contender, LanguageCode
from augbench.corpus.pool import RowPool
from augbench.engines.hardware import Device
from augbench.engines.settings import EncoderSettings, Vectors

#: A checkpoint or regularisation, or one for each stage of training.
Chosen = Any
#: `both` is the texts with the vectors of the classifier's `frozen_encoders`.
Reads = Literal["text", "vectors", "pairs", "both"]


@dataclass(frozen=True)
class FitRequest:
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
    fixed: Chosen | None = None
    #: False where stopping early would cut off a later phase of the sequence.
    may_stop: bool = True
    #: Whether a classifier that has `ablations` should fit them too.
    controls: bool = False
    #: Whether a class with more copies is meant to weigh more.
    balanced: bool = False
    #: Features of further rows that the caller will ask for; see `FitOutput.further`.
    further: Any = None
    #: For the epoch audit: the test rows, and what gives the updates after which to score them.
    peeks: tuple[np.ndarray, Callable[[], list[int]]] | None = None


class Stopping(NamedTuple):
    #: How often in a whole run the validation rows are scored.
    checkpoints: int
    monitor: Literal["loss", "accuracy"] = "loss"
    #: Training stops after this many checkpoints without a better one.
    patience: int | None = None


@dataclass(frozen=True)
class FitOutput:
    probabilities: np.ndarray
    #: The checkpoint or regularisation; see `FitRequest.fixed`.
    chosen: Chosen
    weights: Weights
    #: Each ablation's probabilities.
    controls: dict[str, np.ndarray] = field(default_factory=dict)
    #: Of a mean of two models: the costly one's own output.
    first_half: "FitOutput | None" = None
    #: The probabilities of the request's `further` rows, if they would cost more from the weights.
    further: np.ndarray | None = None
    #: The highest accuracy at any of the request's `peeks`. It changes nothing else.
    best_peek: float | None = None


class Portable(NamedTuple):
    classifier: "Classifier"
    weights: Weights
    #: One that it trained, whose vectors it now reads.
    encoder: EncoderSettings | None = None
    #: Those whose vectors it reads beside the texts.
    encoders: tuple[EncoderSettings, ...] = ()


class Classifier(Contender):
    #: The language of a translation to read in place of the text or, for pairs, beside it.
    view: LanguageCode | None = None

    #: Fits only the first few repeats of the evaluation.
    repeats: PositiveInt | None = None

    reads: ClassVar[Reads]
    gains_from_gpu: ClassVar[bool] = False
    #: Whether a fit takes minutes, and gains from several cores.
    costly: ClassVar[bool] = False
    #: Whether a fit chooses a checkpoint or regularisation on validation rows.
    validates: ClassVar[bool] = True
    #: Models with a part left out, which its baseline fits as controls, and their descriptions.
    ablations: ClassVar[dict[str, str]] = {}
    #: What is credited with the lead of one ablation over another. None is the whole model.
    causes: ClassVar[dict[str, tuple[str | None, str]]] = {}

    @property
    def follows_others(self) -> bool:
        """Whether it tries only the best arm of the study's other classifiers."""
        return False

    def with_encoder(self, encoder: EncoderSettings, language: str) -> Self:
        """With the data set's encoder, if it has a setting for one."""
        return self

    def frozen_encoders(self) -> tuple[EncoderSettings, ...]:
        return ()

    def languages(self, source: str) -> list[str]:
        """Of what it reads."""
        return [source] * (self.reads == "pairs") + [self.view or source]

    def in_languages(self, vectors: Sequence[Vectors | None]) -> Self:
        """With the word vectors of its `languages`, if it starts from any."""
        return self

    def notes(self, languages: Sequence[str]) -> list[str]:
        return []

    def for_more_rows(self, chosen: Chosen, rows: int, more: int) -> Chosen:
        """What fits on `rows` real rows chose, for a fit on `more`."""
        return chosen

    def portable(self, weights: Weights, scratch: Path) -> Portable:
        """In a form that needs no file of the trainer's. It may write in the empty folder."""
        return Portable(self, weights)

    def fit(self, pool: RowPool, fits: Sequence[FitRequest], device: Device) -> Iterator[FitOutput]:
        """The fits' results, in order. Each depends only on its own rows and seed."""
        raise NotImplementedError

    def probabilities(self, weights: Weights, features: Any) -> np.ndarray:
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

    @property
    def checkpoints(self) -> int:
        return max(self.epochs, 10)

    def budget_for(self, real_rows: int) -> Budget:
        updates = max(self.least_updates, self.epochs * math.ceil(real_rows / self.batch))
        return Budget(self.batch, self.epochs, updates if self.budget == "updates" else None)

    def for_more_rows(self, chosen: Chosen, rows: int, more: int) -> Chosen:
        """The same share of its training."""
        before, after = (self.budget_for(count).updates or count for count in (rows, more))
        return np.ceil(np.array(chosen) * after / before).astype(int).tolist()


def cross_entropy(
    probabilities: np.ndarray, targets: np.ndarray, multi_label: bool = False
) -> np.ndarray:
    """Each row's loss."""
    if multi_label:
        return cross_entropy(probabilities, targets) + cross_entropy(1 - probabilities, 1 - targets)
    return -(targets * np.log(np.maximum(probabilities, 1e-12))).sum(axis=1)
