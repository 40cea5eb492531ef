"""What to expect of the exported model, where a study's own splits do not say it."""

import math

import numpy as np
from pydantic import BaseModel

from augbench.corpus.labels import Metric
from augbench.corpus.settings import Evaluation
from augbench.corpus.splits import TEST, Splits, make_splits, newest_split
from augbench.experiment.analysis.acceptance import Level
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.quotes import Quote

FOLDS = 5
# Folds are fitted until so many rows have been tested on.
ENOUGH_ROWS = 2000
# Fewer of the newest rows say nothing.
LEAST_NEWEST = 10


class Comparison(BaseModel):
    """The accuracies of the last model and the new one, on rows that neither had seen."""

    rows: int
    last: float
    new: float
    #: The 95% interval of the new one's lead.
    low: float
    high: float


class Expectation(BaseModel):
    #: On rows drawn at random, or on the test file.
    shuffled: Quote
    #: After training on the older rows, if the rows have dates.
    newest: Quote | None = None
    #: Whether those same rows score clearly higher when rows of their own time are trained on.
    newest_fall: bool = False
    exported_rows: int
    #: How many answers can be accepted at each accuracy.
    levels: list[Level] = []
    comparison: Comparison | None = None

    @property
    def drifts(self) -> bool:
        if self.newest is None or self.newest.score >= self.shuffled.score:
            return False
        return self.newest_fall or self.newest.bound < self.shuffled.score

    @property
    def quote(self) -> Quote:
        if self.newest is None or self.newest.score >= self.shuffled.score:
            return self.shuffled
        # Few of the newest rows cannot rule a drift out.
        low = min(self.shuffled.low, self.newest.low)
        return self.newest if self.drifts else self.shuffled.model_copy(update={"low": low})


def falls(
    design: Design, by_time: np.ndarray, splits: Splits, shuffled: list[np.ndarray], metric: Metric
) -> bool:
    """`design` has the newest rows. Each is compared with itself, which takes out their luck."""
    [newest], found = design.parts, np.zeros_like(design.labels)
    tested = np.zeros(len(found), bool)
    for split, predicted in zip(splits.each(1), shuffled, strict=False):
        found[split.test], tested[split.test] = predicted, True
    fall = design.scores(metric, [found[newest]]) - design.scores(metric, [by_time])
    return bool(tested[newest].all() and design.estimate(fall).low > 0)


def folds_of_all_rows(
    labels: np.ndarray, units: np.ndarray, design: Evaluation, seed: int
) -> Splits:
    """For a study of small samples, whose scores say little of a model of all rows."""
    folds = min(FOLDS, units.max() + 1)
    run = min(folds, math.ceil(folds * ENOUGH_ROWS / len(labels)))
    shared = design.model_dump(include={"validation", "refit"})
    own = Evaluation(folds=folds, folds_run=run, repeats=1, **shared)
    return make_splits(labels, units, np.zeros(len(labels), bool), own, seed)


def split_by_time(
    labels: np.ndarray, splits: Splits, times: np.ndarray, design: Evaluation, seed: int
) -> Splits | None:
    found = newest_split(labels, splits, times, design, seed)
    return found if found and found.ever(TEST).sum() >= LEAST_NEWEST else None
