"""The real and artificial rows that fits draw on, and the rule that guards them against leaks."""

from dataclasses import dataclass

import numpy as np

from augbench.corpus.labels import decided, rarest_label


@dataclass(frozen=True)
class RowPool:
    """Real rows, then artificial ones. A fit refers to them by position."""

    #: A vector, a text or a pair of texts per row, as the classifier `reads`.
    features: np.ndarray
    #: Rows x classes. 0 or 1, except for mixed rows.
    targets: np.ndarray
    #: Rows x k: the real rows that each row was made from, the main one first.
    sources: np.ndarray
    #: 0 for real rows.
    copy: np.ndarray
    #: False for real rows and for copies that equal their source.
    changed: np.ndarray
    #: Whether each class is a question of its own, with a sigmoid in place of the softmax.
    multi_label: bool = False
    #: What making its artificial vectors took.
    seconds: float = 0.0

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
        return np.flatnonzero(is_training[self.sources].all(axis=1))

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
