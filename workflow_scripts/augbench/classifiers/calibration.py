"""Makes probabilities mean what they say, by scaling the logits (Guo et al. 2017)."""

import numpy as np

from augbench.classifiers.base import activated, cross_entropy

SHARPNESS = np.geomspace(0.25, 4, 49)


def best_sharpness(logits: np.ndarray, targets: np.ndarray, multi_label: bool) -> float:
    """The factor with the least loss on validation rows.

    As in Platt (1999), the targets are softened, or a few rows without a mistake would
    pass for certainty.
    """
    doubt = 1 / (len(targets) + 2)
    # A class that no training row has takes no share of the doubt.
    other = activated(logits * SHARPNESS[0], multi_label)
    soft = (1 - doubt) * targets + doubt * other

    def loss(factor: float) -> float:
        return float(
            cross_entropy(activated(logits * factor, multi_label), soft, multi_label).sum()
        )

    return float(min(SHARPNESS, key=loss))
