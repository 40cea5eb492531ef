"""The transforms' contract: what stands between an arm's real training rows and its classifier.

A transform may add rows to a pool, which many fits share, and may choose among them for each fit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from augbench.common.settings import Method
from augbench.corpus.pool import Encoded, RowPool
from augbench.engines.hardware import Device
from augbench.engines.settings import EncoderSettings

if TYPE_CHECKING:
    import pandas as pd

    from augbench.engines.encoder import Encoder


class Role(StrEnum):
    BASELINE = "baseline"
    #: Shows how much of a candidate's gain needs no new text.
    CONTROL = "control"
    #: Shows what the user could reach by other means.
    REFERENCE = "reference"
    CANDIDATE = "candidate"


class Cause(StrEnum):
    """What a gain is credited to. Where several may have earned it, the first gets it."""

    CLASS_WEIGHTS = "class weights"
    SEQUENCE = "sequence"
    REAL_ROWS = "real rows"
    AUGMENTER = "augmenter"


@dataclass(frozen=True)
class Supplies:
    """What a transform may use to add rows."""

    #: The real rows that it may learn from.
    train: np.ndarray
    classes: list[str]
    language: str
    seed: int
    device: Device
    #: A row augmenter's copies, by its id: `source` (a position), `copy, text, changed`.
    copies_by: Callable[[str], "pd.DataFrame"]
    #: The preprocessing that new texts get.
    finish: Sequence[Callable[[str], str]]
    encoder: "Encoder | None"
    #: All the steps that run once, for texts that were not made from the pool's.
    preprocess: Callable[[list[str]], list[str]]
    #: Texts with these encoders' vectors, from the store.
    encoded: Callable[[np.ndarray, Sequence[EncoderSettings]], Encoded]
    unlabelled: list[str]
    #: A mask of the unlabelled texts that are near no validation or test row.
    usable: np.ndarray
    #: The pool's texts, once it holds their vectors.
    texts: Sequence[str] = ()


class Fold(NamedTuple):
    """What a transform may use to choose one fit's rows."""

    pool: RowPool
    #: All that the fit may learn from, real and artificial.
    visible: np.ndarray
    #: Real rows that no other arm of this split uses.
    reserve: np.ndarray
    #: The baseline's loss on each visible row of the pool, if a transform `needs_losses`.
    losses: np.ndarray | None = None


class Transform(Method):
    needs_losses: ClassVar[bool] = False

    @property
    def learns(self) -> bool:
        """Whether the rows that it adds depend on the other training rows."""
        return False

    @property
    def role(self) -> Role:
        return Role.CANDIDATE

    @property
    def cause(self) -> Cause:
        return Cause.AUGMENTER

    @property
    def can_be_exported(self) -> bool:
        return self.role is Role.CANDIDATE

    def columns(self) -> dict[str, Any]:
        """What it sets in its arm's row of the leaderboard. They must tell arms apart."""
        return {"augmenter": self.name}

    def words(self) -> str:
        """What the report calls it."""
        raise NotImplementedError

    def control(self) -> "Transform | None":
        """What an arm must beat, in place of all its transforms, for this one to get credit."""
        return None

    def add_before_steps(self, pool: RowPool, supplies: Supplies) -> RowPool:
        """Texts that the preprocessing of each fold then treats like the real ones."""
        return pool

    def add_texts(self, pool: RowPool, supplies: Supplies) -> RowPool:
        return pool

    def add_vectors(self, pool: RowPool, supplies: Supplies) -> RowPool:
        return pool

    def select(self, rows: np.ndarray, fold: Fold) -> np.ndarray:
        """A fit's rows, given those that the transforms before it chose: at first the real ones."""
        return rows
