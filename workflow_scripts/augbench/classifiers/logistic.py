"""What the logistic regressions share: row weights, the choice of regularisation, prediction."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field, PositiveFloat

from augbench.classifiers.base import Classifier, FitRequest, cross_entropy
from augbench.classifiers.heads import linear_head
from augbench.corpus.pool import RowPool

# The size of the logit of a class that no training row has, or that all have.
CERTAIN = 1e4

#: Takes c, and gives features x classes weights and biases for the classes that are learnable.
Solver = Callable[[float], tuple[np.ndarray, np.ndarray]]


class Candidate(NamedTuple):
    loss: float
    arrays: dict[str, np.ndarray]
    c: float


class Logistic(Classifier):
    #: Inverse strengths of regularisation, tried outwards from the middle one for as long
    #: as the validation loss falls.
    c: tuple[PositiveFloat, ...] = Field((0.25, 1, 4, 16, 64, 256, 1024), min_length=1)

    def tuned(self, solve: Solver, pool: RowPool, fit: FitRequest, features: Any) -> Candidate:
        """`features` are the validation rows'."""
        present, targets = learnable(pool, fit), pool.targets[fit.validation]

        def fit_with(c: float) -> Candidate:
            weight = np.zeros((features.shape[1], len(present)), np.float32)
            bias = constant_logits(pool, fit)
            if present.any():
                weight[:, present], bias[present] = solve(c)
            arrays = {"weight": weight, "bias": bias}
            found = linear_head(arrays, features, pool.multi_label)
            return Candidate(cross_entropy(found, targets, pool.multi_label).sum(), arrays, c)

        grid, middle = sorted(self.c), len(self.c) // 2
        best = first = fit_with(fit.fixed or grid[middle])
        if not fit.fixed and len(targets):
            for direction in (grid[middle + 1 :], grid[:middle][::-1]):
                for c in direction if best is first else ():
                    if (candidate := fit_with(c)).loss >= best.loss:
                        break
                    best = candidate
        return best


def learnable(pool: RowPool, fit: FitRequest) -> np.ndarray:
    """A mask of the classes that some training rows have and others lack."""
    targets = pool.targets[fit.rows]
    return np.asarray(targets.max(axis=0) - targets.min(axis=0) > 1e-4)


def constant_logits(pool: RowPool, fit: FitRequest) -> np.ndarray:
    """For the classes that are not `learnable`."""
    return np.where(pool.targets[fit.rows[0]] > 0.5, CERTAIN, -CERTAIN).astype(np.float32)


def shared_weights(pool: RowPool, fit: FitRequest) -> tuple[np.ndarray, np.ndarray]:
    """The fit's distinct rows and their weights: a real row and its copies share a weight of 1.

    Unweighted, copies would weaken the regulariser and so pass for a gain. Unchanged copies
    are merged into their source, which makes `duplicate` exactly the baseline.
    """
    sources = pool.sources[fit.rows, 0]
    rows, counts = np.unique(
        np.where(pool.changed[fit.rows], fit.rows, sources), return_counts=True
    )
    shares = counts / np.bincount(sources)[pool.sources[rows, 0]] * pool.weight_of(rows)
    if not fit.balanced:
        return rows, shares
    # A class weighs as much as its rows and copies together, and all weights keep their sum.
    strata, real = pool.strata(fit.rows), pool.copy[fit.rows] == 0
    growth = np.bincount(strata) / np.bincount(strata, real).clip(1) * real.mean()
    return rows, shares * growth[pool.strata(rows)]
