"""Logistic regression as `tfidf` and `linear` share it."""

import os
import warnings
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field, PositiveFloat

from augbench.classifiers.base import Classifier, Fit, Pool, cross_entropy, softmax

# The logit of a class that has no training rows.
ABSENT = -1e4


class Candidate(NamedTuple):
    loss: float
    arrays: dict[str, np.ndarray]
    c: float


class Logistic(Classifier):
    #: Inverse strengths of regularisation, tried outwards from the middle one for as long
    #: as the validation loss falls.
    c: tuple[PositiveFloat, ...] = Field((0.25, 1, 4, 16, 64, 256, 1024), min_length=1)

    def solve(
        self,
        features: Any,
        targets: np.ndarray,
        shares: np.ndarray,
        validation: tuple[Any, np.ndarray],
        fixed: float | None,
        device: str = "cpu",
    ) -> tuple[dict[str, np.ndarray], float]:
        """The arrays `weight` and `bias`, and the c that was chosen."""
        if device != "cpu":
            os.environ["SCIPY_ARRAY_API"] = "1"
        import sklearn
        from scipy.sparse import issparse
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        # A mixed row counts once for each of its classes, by that class's share.
        rows, labels = np.nonzero(targets)
        weights = (shares[rows] * targets[rows, labels]).astype(np.float32)
        data = [features[rows], labels, weights]
        if device != "cpu":
            import torch

            data = [torch.as_tensor(part, device=device) for part in data]
        # With many sparse columns, L-BFGS spends most of its time on its own history.
        solver = "newton-cg" if issparse(features) else "lbfgs"
        model = LogisticRegression(solver=solver, warm_start=True, tol=3e-5, max_iter=300)

        def fit_with(c: float) -> Candidate:
            dispatch = sklearn.config_context(array_api_dispatch=device != "cpu")
            with warnings.catch_warnings(), dispatch:
                # In float32 the line search can stall, by then at the optimum.
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", ".*(line search|unique classes)")
                model.set_params(C=c).fit(*data)
            arrays = _arrays(model, np.unique(labels), targets.shape[1])
            return Candidate(
                cross_entropy(predict(arrays, validation[0]), validation[1]).sum(), arrays, c
            )

        grid, middle = sorted(self.c), len(self.c) // 2
        best = first = fit_with(fixed or grid[middle])
        if not fixed and len(validation[1]):
            for direction in (grid[middle + 1 :], grid[:middle][::-1]):
                for c in direction if best is first else ():
                    if (candidate := fit_with(c)).loss >= best.loss:
                        break
                    best = candidate
        return best.arrays, best.c


def _arrays(model: Any, present: np.ndarray, classes: int) -> dict[str, np.ndarray]:
    coef, intercept = (p.cpu() if hasattr(p, "cpu") else p for p in (model.coef_, model.intercept_))
    weight = np.zeros((coef.shape[1], classes), np.float32)
    bias = np.full(classes, ABSENT, np.float32)
    bias[present] = 0
    # With two classes, scikit-learn keeps only the second one's logit.
    weight[:, present[-len(coef) :]] = np.asarray(coef).T
    bias[present[-len(coef) :]] = np.asarray(intercept)
    return {"weight": weight, "bias": bias}


def predict(arrays: dict[str, np.ndarray], features: Any) -> np.ndarray:
    return softmax(features @ arrays["weight"] + arrays["bias"])


def shared_weights(pool: Pool, fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The fit's distinct rows and their weights: a real row and its copies share a weight of 1.

    Unweighted, copies would weaken the regulariser and so pass for a gain. Unchanged copies
    are merged into their source, which makes `duplicate` exactly the baseline.
    """
    sources = pool.sources[fit.rows, 0]
    rows, counts = np.unique(
        np.where(pool.changed[fit.rows], fit.rows, sources), return_counts=True
    )
    return rows, counts / np.bincount(sources)[pool.sources[rows, 0]]
