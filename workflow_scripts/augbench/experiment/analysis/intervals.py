"""Means over splits, with the errors that come from the test rows and from the fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from augbench.corpus.labels import Metric
from augbench.corpus.splits import Splits
from augbench.experiment.analysis.metrics import Score, mean_of, score


@dataclass(frozen=True)
class Scores:
    """One arm's scores on the test rows of every split."""

    per_split: np.ndarray
    #: Each unit's share in the sampling error of their mean.
    influence: np.ndarray

    def __sub__(self, other: "Scores") -> "Scores":
        return Scores(self.per_split - other.per_split, self.influence - other.influence)

    @property
    def errors(self) -> np.ndarray:
        """Each unit's and then each split's share. Their squares sum to the variance."""
        count = len(self.per_split)
        spread = (self.per_split - self.per_split.mean()) / max(count * (count - 1), 1) ** 0.5
        return np.concatenate([self.influence, spread])


@dataclass(frozen=True)
class Estimate:
    mean: float
    error: float
    degrees: float

    def quantile(self, level: float) -> float:
        return self.mean + float(stdtrit(self.degrees, level)) * self.error

    @property
    def low(self) -> float:
        return self.quantile(0.025)

    @property
    def high(self) -> float:
        return self.quantile(0.975)

    @property
    def bound(self) -> float:
        """The one-sided 95% upper bound."""
        return self.quantile(0.95)

    @property
    def p_value(self) -> float:
        """One-sided, against a mean of zero or beyond."""
        if not self.error:
            return float(self.mean == 0)
        return float(stdtr(self.degrees, -abs(self.mean) / self.error))


def wilson(share: float, count: float, errors: float) -> tuple[float, float]:
    """The interval of so many standard errors. scipy's takes only whole counts."""
    doubt = errors**2 / count
    middle, margin = share + doubt / 2, (doubt * share * (1 - share) + doubt**2 / 4) ** 0.5
    return (middle - margin) / (1 + doubt), (middle + margin) / (1 + doubt)


@dataclass(frozen=True)
class Design:
    """The rows that each split is scored on."""

    labels: np.ndarray
    units: np.ndarray
    parts: Sequence[np.ndarray]
    unscored: Sequence[int] = ()

    @classmethod
    def of(cls, labels: np.ndarray, splits: Splits) -> "Design":
        return cls(labels, splits.units, [split.test for split in splits.each()], splits.unscored)

    def first(self, splits: int) -> "Design":
        return self if splits == len(self.parts) else replace(self, parts=self.parts[:splits])

    def scores(self, metric: Metric, predictions: Sequence[np.ndarray]) -> Scores:
        """There may be predictions for only the first few splits."""
        pairs = zip(self.parts, predictions, strict=False)
        return self._joined([score(metric, self.labels[r], own, self.unscored) for r, own in pairs])

    def means(self, values: Sequence[np.ndarray]) -> Scores:
        """Of a number for each test row."""
        return self._joined(list(map(mean_of, values)))

    def _joined(self, found: Sequence[Score]) -> Scores:
        units = self.units[np.concatenate(self.parts[: len(found)])]
        each = np.concatenate([own.influence for own in found])
        influence = np.bincount(units, each, self.units.max() + 1) / len(found)
        return Scores(np.array([own.value for own in found]), influence.astype(np.float32))

    def score_interval(self, score: Estimate) -> tuple[float, float]:
        """At least Wilson's interval, which unlike the error does not vanish at a perfect score."""
        low, high = wilson(score.mean, self.tested, float(ndtri(0.975)))
        return max(min(score.low, low), 0), min(max(score.high, high), 1)

    @cached_property
    def tested(self) -> int:
        """How many independent units the splits are scored on."""
        return len(np.unique(self.units[np.concatenate(self.parts)]))

    def estimate(self, scores: Scores) -> Estimate:
        """The variance is that of the test rows, with units as clusters, plus the fits' own.

        A row that several repeats test counts once, so repeating a study never makes up for rows.
        """
        count, mean = len(scores.per_split), round(float(scores.per_split.mean()), 12)
        from_rows = float(np.square(scores.influence, dtype=float).sum())
        from_fits = float(scores.per_split.var(ddof=1)) / count if count > 1 else 0.0
        variance, degrees = from_rows + from_fits, float(max(self.tested - 1, 1))
        if variance > 1e-18:
            # Satterthwaite's approximation for a sum of two variances.
            degrees = variance**2 / (from_rows**2 / degrees + from_fits**2 / max(count - 1, 1))
        return Estimate(mean, round(variance**0.5, 9), degrees)
