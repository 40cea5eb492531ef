"""A learning curve, and what a gain is worth in real rows."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

# With a flatter curve, more rows are not shown to help, and no gain can be put in rows.
LEAST_DECAY = 0.02


class Curve(BaseModel):
    """Scores by the number of training rows. The error is taken to fall as a power of it."""

    rows: list[int]
    scores: list[float]

    @property
    def decay(self) -> float:
        errors = np.maximum(1 - np.array(self.scores), 1e-4)
        return -float(np.polyfit(np.log(self.rows), np.log(errors), 1)[0])

    @property
    def rises(self) -> bool:
        return len(set(self.rows)) > 1 and self.decay > LEAST_DECAY and self.scores[-1] < 1

    def gain_from_doubling(self) -> float:
        return (1 - self.scores[-1]) * (1 - 2**-self.decay)

    def worth(self, gain: float) -> float:
        """The share of rows that would have to be added for this gain. Infinite beyond doubling."""
        if gain >= self.gain_from_doubling():
            return math.inf
        return float((1 - gain / (1 - self.scores[-1])) ** (-1 / self.decay)) - 1

    @classmethod
    def through(cls, rows: Sequence[Sequence[int]], scores: Sequence[Sequence[float]]) -> "Curve":
        """Takes each size's values on every split."""
        return cls(rows=np.mean(rows, axis=1).round().tolist(), scores=np.mean(scores, 1).tolist())
