"""Makes probabilities mean what they say, by scaling the logits (Guo et al. 2017)."""

from bisect import bisect_left

import numpy as np

from augbench.classifiers.base import cross_entropy
from augbench.classifiers.heads import activated

SHARPNESS = np.geomspace(1 / 8, 8, 97).tolist()


def best_sharpness(
    logits: np.ndarray, targets: np.ndarray, multi_label: bool, weights: np.ndarray | float = 1
) -> float:
    """The factor with the least loss on rows that the model has not seen.

    As in Platt (1999), the targets are softened, or a few rows without a mistake would
    pass for certainty.
    """
    doubt = 1 / (len(targets) + 2)
    soft = (1 - doubt) * targets + doubt * activated(logits * SHARPNESS[0], multi_label)

    def loss(step: int) -> float:
        found = activated(logits * SHARPNESS[step], multi_label)
        return float((weights * cross_entropy(found, soft, multi_label)).sum(dtype=float))

    # The loss is convex, so the first step from which it rises is the best.
    steps = range(len(SHARPNESS) - 1)
    return SHARPNESS[bisect_left(steps, True, key=lambda step: loss(step + 1) >= loss(step))]
