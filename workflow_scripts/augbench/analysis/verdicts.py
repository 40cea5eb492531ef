"""From gains to verdicts."""

from collections.abc import Sequence

import numpy as np

from augbench.analysis.intervals import Estimate

LEVEL = 0.05
HELPS, HURTS, NO_USEFUL_GAIN, CANNOT_TELL = "helps", "hurts", "no useful gain", "cannot tell"


def holm(p_values: Sequence[float]) -> list[float]:
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1].tolist() if len(p_values) else []


def verdict(gain: Estimate, p_adjusted: float, useful_gain: float) -> str:
    if p_adjusted < LEVEL:
        return HELPS if gain.mean > 0 else HURTS
    return NO_USEFUL_GAIN if gain.bound < useful_gain else CANNOT_TELL


def signed_confidence(scores: Sequence[float], against: Sequence[float]) -> float:
    """1 - p of Welch's test on two arms' runs, with the sign of their difference.

    This is Kesgin and Amasyali's (2024) test. On a fixed split it sees only the luck of the
    seeds, not that of the rows, and so finds far more wins than the verdicts do.
    """
    from scipy.stats import ttest_ind_from_stats

    runs = [
        (np.mean(own), np.std(own, ddof=min(len(own) - 1, 1)), len(own))
        for own in (scores, against)
    ]
    sign = float(np.sign(round(runs[0][0] - runs[1][0], 12)))
    if min(len(scores), len(against)) < 2:
        return 0.0
    if max(runs[0][1], runs[1][1]) < 1e-12:
        return sign
    return sign * (1 - float(ttest_ind_from_stats(*runs[0], *runs[1], equal_var=False).pvalue))
