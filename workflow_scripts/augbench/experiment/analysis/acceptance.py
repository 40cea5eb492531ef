"""How sure a model must be for its answers to reach an accuracy, from rows that it never saw."""

import numpy as np
from pydantic import BaseModel

from augbench.experiment.analysis.intervals import wilson

# Fewer rows can all be right by luck.
LEAST_UNITS, STEPS = 20, 100
# The accuracy that is promised lies this many standard errors under the one that was seen.
CAUTION = 1.0


class Level(BaseModel):
    #: Answers with at least this trust are right at least so often, and are this share of all.
    trust: float
    accuracy: float
    share: float


def levels_of(trust: np.ndarray, right: np.ndarray, units: int) -> list[Level]:
    """By falling share and rising accuracy. Repeats may hold each of the `units` several times."""
    found = list[Level]()
    # An answer without any trust is never taken.
    for least in np.quantile(trust, np.arange(STEPS) / STEPS).clip(1e-12).tolist():
        taken = trust >= least
        if (count := units * taken.mean()) < LEAST_UNITS:
            break
        accuracy = wilson(right[taken].mean(), count, CAUTION)[0]
        if not found or accuracy > found[-1].accuracy:
            found.append(Level(trust=least, accuracy=accuracy, share=taken.mean()))
    return found
