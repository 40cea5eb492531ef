"""What to expect of the exported model, where a study's own splits do not say it."""

import math

import numpy as np
from pydantic import BaseModel

from augbench.corpus.settings import Evaluation
from augbench.corpus.splits import TEST, Splits, make_splits, newest_split
from augbench.experiment.quotes import Quote

FOLDS = 5
# Folds are fitted until so many rows have been tested on.
ENOUGH_ROWS = 2000
# Fewer of the newest rows say nothing.
LEAST_NEWEST = 10


class Expectation(BaseModel):
    #: On rows drawn at random, or on the test file.
    shuffled: Quote
    #: After training on the older rows, if the rows have dates.
    newest: Quote | None = None
    exported_rows: int

    @property
    def drifts(self) -> bool:
        return self.newest is not None and self.newest.bound < self.shuffled.score

    @property
    def quote(self) -> Quote:
        return self.newest if self.newest and self.drifts else self.shuffled


def folds_of_all_rows(
    labels: np.ndarray, units: np.ndarray, design: Evaluation, seed: int
) -> Splits:
    """For a study of small samples, whose scores say little of a model of all rows."""
    folds = min(FOLDS, units.max() + 1)
    run = min(folds, math.ceil(folds * ENOUGH_ROWS / len(labels)))
    own = Evaluation(folds=folds, folds_run=run, repeats=1, validation=design.validation)
    return make_splits(labels, units, np.zeros(len(labels), bool), own, seed)


def split_by_time(
    labels: np.ndarray, splits: Splits, times: np.ndarray, design: Evaluation, seed: int
) -> Splits | None:
    found = newest_split(labels, splits, times, design, seed)
    return found if found and found.ever(TEST).sum() >= LEAST_NEWEST else None
