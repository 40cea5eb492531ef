"""From gains to verdicts."""

from collections.abc import Sequence

from augbench.experiment.analysis.intervals import Estimate

LEVEL = 0.05
HELPS, HURTS, NO_USEFUL_GAIN, CANNOT_TELL = "helps", "hurts", "no useful gain", "cannot tell"


def holm(p_values: Sequence[float]) -> list[float]:
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1].tolist() if len(p_values) else []


def verdict(gain: Estimate, p_adjusted: float, useful_gain: float) -> str:
    if p_adjusted < LEVEL:
        return HELPS if gain.mean > 0 else HURTS
    return NO_USEFUL_GAIN if gain.bound < useful_gain else CANNOT_TELL
