"""From gains to verdicts."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtri

from augbench.experiment.analysis.intervals import Design, Scores

LEVEL = 0.05
HELPS, HURTS, NO_USEFUL_GAIN, CANNOT_TELL = "helps", "hurts", "no useful gain", "cannot tell"
# An adjusted p of 0.05 then has an error of 0.002.
DRAWS = 10_000


class Gain(BaseModel):
    gain: float
    #: The 95% interval, and the one-sided 95% upper bound.
    low: float
    high: float
    bound: float
    #: One-sided, in the gain's own direction.
    p_value: float
    p_adjusted: float
    verdict: str


def judged(family: Sequence[Scores], design: Design, useful_gain: float) -> list[Gain]:
    """The chance of any false `helps` among the gains is at most `LEVEL`, as is that of `hurts`."""
    if not family:
        return []
    gains = list(map(design.estimate, family))
    draws = _null_draws(family)
    # Each t becomes the normal value that is as rare, since their degrees of freedom differ.
    normal = np.array([-ndtri(own.p_value) * np.sign(own.mean) if own.mean else 0 for own in gains])
    adjusted = np.where(normal > 0, max_t(normal, draws), max_t(-normal, draws))
    found = []
    for own, p in zip(gains, adjusted.tolist(), strict=True):
        p = max(p, own.p_value)
        verdict = NO_USEFUL_GAIN if own.bound < useful_gain else CANNOT_TELL
        # With few arms, one side's test alone would pass gains whose interval holds zero.
        if p < LEVEL and (own.low > 0 or own.high < 0):
            verdict = HELPS if own.mean > 0 else HURTS
        ends = {"low": own.low, "high": own.high, "bound": own.bound}
        found.append(
            Gain(gain=own.mean, **ends, p_value=own.p_value, p_adjusted=p, verdict=verdict)
        )
    return found


def max_t(statistics: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Westfall and Young's step-down p-values, against draws x arms of statistics with no gain.

    Arms that err together count as fewer tests than they are, which Holm's method cannot see.
    """
    rising = np.argsort(statistics, kind="stable")
    largest = np.maximum.accumulate(draws[:, rising], axis=1)
    shares = (largest >= statistics[rising]).mean(axis=0)
    return np.maximum.accumulate(shares[::-1])[::-1][np.argsort(rising)]


def _null_draws(family: Sequence[Scores]) -> np.ndarray:
    """Standard normal values that are correlated as the gains' errors are."""
    parts = [own.errors for own in family]
    errors = np.zeros((len(parts), max(map(len, parts))), np.float32)
    for row, own in zip(errors, parts, strict=True):
        row[: len(own)] = own / (np.linalg.norm(own) or 1)
    spread, axes = np.linalg.eigh((errors @ errors.T).astype(float))
    root = (axes * spread.clip(0) ** 0.5) @ axes.T
    return np.random.default_rng(0).standard_normal((DRAWS, len(parts))) @ root
