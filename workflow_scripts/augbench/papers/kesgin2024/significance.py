from collections.abc import Sequence

import numpy as np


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
