import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from augbench.classifiers.base import FitOutput, FitRequest
from augbench.classifiers.heads import linear_head, tfidf_head
from augbench.classifiers.logistic import Logistic, Solver, learnable, shared_weights
from augbench.classifiers.ngrams import weighted, word_runs
from augbench.classifiers.weights import Weights
from augbench.corpus.pool import RowPool
from augbench.engines.hardware import Device

# Counted beside the pool, so that there is a column even if preprocessing left no words.
ALWAYS = "."


class Tfidf(Logistic):
    """Logistic regression on tf-idf weights of words and word pairs."""

    name: str = "tfidf"
    #: The longest run of words that counts as a term.
    ngrams: int = Field(2, ge=1, le=4)
    reads = "text"

    def fit(self, pool: RowPool, fits: Sequence[FitRequest], device: Device) -> Iterator[FitOutput]:
        from sklearn.feature_extraction.text import CountVectorizer

        # Counting is per row, so it is done once. Each fit takes its vocabulary and idf from
        # its own training rows.
        counter = CountVectorizer(
            analyzer=lambda text: word_runs(text, self.ngrams), dtype=np.float32
        )
        counts = counter.fit_transform([*pool.features, ALWAYS])[:-1]
        terms = counter.get_feature_names_out()
        for fit in fits:
            rows, shares = shared_weights(pool, fit)
            frequency = counts[rows].sign().T @ shares
            known = np.flatnonzero(frequency) if frequency.any() else np.array([0])
            idf = (np.log((1 + shares.sum()) / (1 + frequency[known])) + 1).astype(np.float32)
            train, validation, scored = (
                weighted(counts[part][:, known], idf) for part in (rows, fit.validation, fit.scored)
            )
            merge = _merging(train)
            if pool.multi_label:
                solver = _each(train @ merge, pool.labels(rows)[:, learnable(pool, fit)], shares)
            else:
                solver = _solver(train @ merge, pool.labels(rows), shares)
            best = self.tuned(solver, pool, fit, validation @ merge)
            arrays = best.arrays | {"weight": merge @ best.arrays["weight"], "idf": idf}
            weights = Weights(arrays, terms[known].tolist(), pool.multi_label)
            yield FitOutput(linear_head(arrays, scored, pool.multi_label), best.c, weights)

    def probabilities(self, weights: Weights, features: np.ndarray) -> np.ndarray:
        terms = {term: column for column, term in enumerate(weights.vocabulary)}
        return tfidf_head(weights.arrays, features, weights.multi_label, self.ngrams, terms)


def _solver(features: Any, labels: np.ndarray, shares: np.ndarray) -> Solver:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    # With many sparse columns, L-BFGS spends most of its time on its own history.
    model = LogisticRegression(solver="newton-cg", warm_start=True, tol=3e-5)

    def solve(c: float) -> tuple[np.ndarray, np.ndarray]:
        with warnings.catch_warnings():
            # In float32 the line search can stall, by then at the optimum.
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", ".*(line search|unique classes)")
            model.set_params(alpha=1 / c).fit(features, labels, shares.astype(np.float32))
        # Of two classes, scikit-learn keeps only the second one's logit.
        first = len(model.classes_) - len(model.coef_)
        return np.pad(model.coef_.T, ((0, 0), (first, 0))), np.pad(model.intercept_, (first, 0))

    return solve


def _each(features: Any, labels: np.ndarray, shares: np.ndarray) -> Solver:
    """A model of its own for each label."""
    solvers = [_solver(features, own, shares) for own in labels.T]

    def solve(c: float) -> tuple[np.ndarray, np.ndarray]:
        weights, biases = zip(*(solver(c) for solver in solvers), strict=True)
        return np.column_stack([weight[:, 1] for weight in weights]), np.array(biases)[:, 1]

    return solve


def _merging(features: Any) -> Any:
    """A matrix that merges equal columns, such as the terms that occur in one text only.

    An L2 penalty gives k equal columns equal weights, so one column times the root of k fits
    the same model. Most terms are merged, and solving takes time in proportion.
    """
    from scipy.sparse import csr_array

    signatures = features.T @ np.random.default_rng(0).random(features.shape[0])
    _, groups, sizes = np.unique(signatures, return_inverse=True, return_counts=True)
    return csr_array((sizes[groups].astype(np.float32) ** -0.5, (np.arange(len(groups)), groups)))
