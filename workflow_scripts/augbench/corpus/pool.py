"""The real and artificial rows that fits draw on, and the rule that guards them against leaks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from augbench.corpus.labels import decided, rarest_label


@dataclass(frozen=True, eq=False)
class Encoded:
    """Texts with their vectors from each of several encoders. It is indexed as an array is."""

    texts: np.ndarray
    vectors: tuple[np.ndarray, ...]

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: np.ndarray) -> "Encoded":
        return Encoded(self.texts[rows], tuple(own[rows] for own in self.vectors))


@dataclass(frozen=True)
class RowPool:
    """Real rows, then artificial ones. A fit refers to them by position."""

    #: A vector, a text or a pair of texts per row, or `Encoded`, as the classifier `reads`.
    features: Any
    #: Rows x classes. 0 or 1, except for mixed rows and a teacher's labels.
    targets: np.ndarray
    #: Rows x k: the real rows that each row was made from, the main one first. A row that is
    #: a copy of none is its own source.
    sources: np.ndarray
    #: 0 for real rows.
    copy: np.ndarray
    #: False for real rows and for copies that equal their source.
    changed: np.ndarray
    #: Whether each class is a question of its own, with a sigmoid in place of the softmax.
    multi_label: bool = False
    #: What making its artificial vectors took.
    seconds: float = 0.0
    #: Of the rows that are copies of none, where a real row weighs 1. It is 0 for all others.
    weights: np.ndarray | None = None
    #: The real rows that a teacher learnt from before it labelled some of those.
    taught_by: np.ndarray | None = None

    @property
    def classes(self) -> int:
        return self.targets.shape[1]

    def labels(self, rows: np.ndarray) -> np.ndarray:
        """A mixed row counts under its larger share."""
        return decided(self.targets[rows], 0.5 if self.multi_label else None)

    def strata(self, rows: np.ndarray) -> np.ndarray:
        """One class for each row: its main source's, or the rarest of its labels among `rows`."""
        return rarest_label(self.labels(self.sources[rows, 0]), self.copy[rows] == 0)

    def visible(self, train: np.ndarray) -> np.ndarray:
        """The rows that a fit may learn from: those whose sources are all among its training rows.

        Every fit gets its rows from here.
        """
        is_training = np.zeros(len(self.sources), bool)
        is_training[train] = True
        if self.weights is not None:
            if self.taught_by is not None and not is_training[self.taught_by].all():
                raise ValueError("The pool's teacher has seen rows that this fit may not.")
            is_training |= self.weights > 0
        return np.flatnonzero(is_training[self.sources].all(axis=1))

    def weight_of(self, rows: np.ndarray) -> np.ndarray:
        """1, unless a row has a weight of its own."""
        own = np.zeros(len(rows)) if self.weights is None else self.weights[rows]
        return np.where(own > 0, own, 1)

    def with_own_rows(
        self, texts: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> "RowPool":
        """Adds rows that are copies of none. No fit sees those of weight 0."""
        own = len(self.copy) + np.arange(len(texts))
        pool = self.extended(texts, targets, own[:, None], np.ones(len(own), int))
        return replace(pool, weights=np.concatenate([np.zeros(len(self.copy)), weights]))

    def extended(
        self,
        features: np.ndarray,
        targets: np.ndarray,
        sources: np.ndarray,
        copy: np.ndarray,
        changed: np.ndarray | bool = True,
        seconds: float = 0.0,
    ) -> "RowPool":
        missing = sources.shape[1] - self.sources.shape[1]
        return RowPool(
            np.concatenate([self.features, features]),
            np.concatenate([self.targets, targets]),
            np.concatenate([np.pad(self.sources, ((0, 0), (0, missing)), "edge"), sources]),
            np.concatenate([self.copy, copy]),
            np.concatenate([self.changed, np.broadcast_to(changed, len(copy))]),
            self.multi_label,
            self.seconds + seconds,
        )
