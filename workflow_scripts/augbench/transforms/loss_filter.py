import math
from typing import Any

import numpy as np

from augbench.transforms.base import Fold, Transform


class LossFilter(Transform):
    """Keeps the copies on which the baseline has the least loss (Kesgin and Amasyali 2024)."""

    name: str = "loss_filter"
    #: The share of artificial rows.
    keep: float
    needs_losses = True

    def columns(self) -> dict[str, Any]:
        return {"keep": self.keep}

    def words(self) -> str:
        return f"keep {self.keep:.0%}"

    def select(self, rows: np.ndarray, fold: Fold) -> np.ndarray:
        assert fold.losses is not None
        return rows[survivors(fold.pool.copy[rows] > 0, fold.losses[rows], self.keep)]


def survivors(artificial: np.ndarray, losses: np.ndarray, keep: float) -> np.ndarray:
    candidates = np.flatnonzero(artificial)
    ranked = candidates[np.argsort(losses[candidates], kind="stable")]
    kept = ranked[: math.floor(round(keep * len(candidates), 9))]
    return np.sort(np.concatenate([np.flatnonzero(~artificial), kept]))
