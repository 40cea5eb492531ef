"""Texts without a label, and the labelled rows that each could give away."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Unlabelled:
    #: `text`, `near` (positions of labelled rows), and `time` if the file's own rows have one.
    frame: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"text": [], "near": []}))

    @property
    def texts(self) -> list[str]:
        return self.frame["text"].tolist()

    def apart_from(self, held_out: np.ndarray) -> np.ndarray:
        """A mask of the texts that are near none of these labelled rows."""
        held = set(held_out.tolist())
        return np.array([held.isdisjoint(near) for near in self.frame["near"]], bool)

    def before(self, moment: np.datetime64) -> Self:
        """Less those that are known to be from then or later."""
        later = self.frame.get("time", pd.Series(pd.NaT, self.frame.index)) >= moment
        return type(self)(self.frame[~later])
