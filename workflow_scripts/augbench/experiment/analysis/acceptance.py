"""How sure a model must be for its answers to reach an accuracy, from rows that it never saw."""

import numpy as np
from pydantic import BaseModel

# Fewer rows can all be right by luck.
LEAST_UNITS, STEPS = 20, 100
# The accuracy that is promised lies this many standard errors under the one that was seen.
CAUTION = 1.0


class Level(BaseModel):
    #: Answers that are at least this sure are right at least so often, and are this share of all.
    sureness: float
    accuracy: float
    share: float


def levels_of(sureness: np.ndarray, right: np.ndarray, units: int) -> list[Level]:
    """By falling share and rising accuracy. Repeats may hold each of the `units` several times."""
    found = list[Level]()
    for least in [0, *np.quantile(sureness, np.arange(1, STEPS) / STEPS).tolist()]:
        taken = sureness >= least
        if (count := units * taken.mean()) < LEAST_UNITS:
            break
        # The lower end of Wilson's interval.
        seen, doubt = right[taken].mean(), CAUTION**2 / count
        margin = np.sqrt(doubt * seen * (1 - seen) + doubt**2 / 4)
        accuracy = (seen + doubt / 2 - margin) / (1 + doubt)
        if not found or accuracy > found[-1].accuracy:
            found.append(Level(sureness=least, accuracy=accuracy, share=taken.mean()))
    return found
