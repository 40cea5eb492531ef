"""From probabilities to labels, in the way that suits the study's metric."""

import numpy as np

from augbench.corpus.labels import Decision, Metric
from augbench.experiment.analysis.metrics import score

THRESHOLDS = np.arange(10, 71, 5) / 100
# 1 would be right for balanced accuracy, and 0 is for accuracy. Macro F1 lies between.
POWER = 0.8
# A class with fewer rows is known too poorly to be favoured further.
LEAST_ROWS = 3


def boosts_for(metric: Metric, class_sizes: np.ndarray) -> list[float] | None:
    """Macro F1 counts all classes alike, so the likeliest class is too often a common one."""
    sizes = class_sizes.clip(LEAST_ROWS)
    return ((sizes.max() / sizes) ** POWER).tolist() if metric == "macro_f1" else None


def best_threshold(
    truth: np.ndarray, probabilities: np.ndarray, boosts: list[float] | None = None
) -> float:
    """The one for all labels with the best micro F1 or, with `boosts`, macro F1.

    Of equals, the nearest to 0.5.
    """
    metric: Metric = "macro_f1" if boosts else "micro_f1"
    nearest_first = THRESHOLDS[np.argsort(abs(THRESHOLDS - 0.5), kind="stable")].tolist()
    return max(
        nearest_first, key=lambda t: score(metric, truth, Decision(t, boosts)(probabilities)).value
    )
