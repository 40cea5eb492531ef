"""Means over splits, with errors that allow for the splits' overlap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from augbench.corpus.labels import Metric
from augbench.experiment.analysis.metrics import score


@dataclass(frozen=True)
class Scores:
    """One arm's scores on the same part (test or validation) of every split."""

    per_split: np.ndarray
    #: Each unit's share in the sampling error of their mean.
    influence: np.ndarray

    def __sub__(self, other: "Scores") -> "Scores":
        return Scores(self.per_split - other.per_split, self.influence - other.influence)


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
        """Two-sided, against a mean of zero."""
        if not self.error:
            return float(self.mean == 0)
        return 2 * float(stdtr(self.degrees, -abs(self.mean) / self.error))


@dataclass(frozen=True)
class Design:
    """The rows that each split is scored on."""

    labels: np.ndarray
    units: np.ndarray
    parts: Sequence[np.ndarray]
    #: The correlation between two splits' scores that comes from their sharing rows: for
    #: k-fold 1/k, and 0 where all splits are the same and differ only in their seeds.
    overlap: float
    unscored: Sequence[int] = ()

    def first(self, splits: int) -> "Design":
        return self if splits == len(self.parts) else replace(self, parts=self.parts[:splits])

    def scores(self, metric: Metric, predictions: Sequence[np.ndarray]) -> Scores:
        found = [
            score(metric, self.labels[rows], predicted, self.unscored)
            for rows, predicted in zip(self.parts, predictions, strict=True)
        ]
        influence = np.bincount(
            self.units[np.concatenate(self.parts)], np.concatenate([s.influence for s in found])
        )
        return Scores(np.array([s.value for s in found]), influence / len(found))

    def score_interval(self, score: Estimate) -> tuple[float, float]:
        """At least Wilson's interval, which unlike the error does not vanish at a perfect score."""
        from scipy.stats import binomtest

        wilson = binomtest(round(score.mean * self.tested), self.tested).proportion_ci(
            method="wilson"
        )
        return max(min(score.low, wilson.low), 0), min(max(score.high, wilson.high), 1)

    @cached_property
    def tested(self) -> int:
        """How many independent units the splits are scored on."""
        return len(np.unique(self.units[np.concatenate(self.parts)]))

    def estimate(self, scores: Scores) -> Estimate:
        """Nadeau and Bengio's (2003) corrected error, but never below the test rows' own.

        Their correction rests on the spread between splits. That spread says nothing of the
        luck of the test rows when the split is fixed, and can be small by chance when it is not.
        """
        count, mean = len(scores.per_split), round(float(scores.per_split.mean()), 12)
        spread = float(scores.per_split.var(ddof=1)) if count > 1 else 0.0
        from_rows, from_seeds = float((scores.influence**2).sum()), spread / count
        variance = from_rows + from_seeds
        row_degrees = max(self.tested - 1, 1)
        if self.overlap and count > 1:
            variance = max(variance, from_seeds + spread * self.overlap / (1 - self.overlap))
            degrees = float(min(count - 1, row_degrees))
        elif variance > 1e-24:
            # Satterthwaite's approximation for a sum of two variances.
            degrees = variance**2 / (from_rows**2 / row_degrees + from_seeds**2 / max(count - 1, 1))
        else:
            degrees = row_degrees
        return Estimate(mean, round(variance**0.5, 12), degrees)
