"""The score to expect on new rows, from predictions for rows that no fit saw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel

from augbench.corpus.labels import Metric, class_sizes
from augbench.corpus.splits import Split
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.analysis.metrics import metrics_for, per_class, score_of_nothing

Basis = Literal["folds", "newest rows", "test file"]
# The exported model has more rows than any fit, and its error may fall as this power of them.
LEARNING = 0.25


class ClassResult(BaseModel):
    precision: float
    recall: float
    f1: float


class Quote(BaseModel):
    metric: Metric
    score: float
    #: The 95% interval, and the one-sided 95% upper bound.
    low: float
    high: float
    bound: float
    metrics: dict[Metric, float]
    #: In the classes' order. None for a class that no test row has.
    classes: list[ClassResult | None]
    #: The score of always answering as for this row, whose label is the commonest.
    majority: float
    majority_row: int
    beats_majority: bool
    #: The per-label accuracy of predicting no label, if multi-label.
    nothing: float | None
    #: How many rows each scored fit had, validation rows included, and how many were tested on.
    trained_rows: int
    tested_rows: int
    basis: Basis = "folds"

    @property
    def multi_label(self) -> bool:
        return self.nothing is not None


def quote(
    design: Design,
    splits: Sequence[Split],
    predictions: Sequence[np.ndarray],
    metric: Metric,
    luck: Mapping[Metric, float] = {},
) -> Quote:
    """`design` holds the splits' test rows. `luck` is taken off each metric."""
    labels, tested = design.labels, np.concatenate(design.parts)
    scores = {name: design.scores(name, predictions) for name in metrics_for(labels)}
    for name, own in scores.items():
        # Being chosen is never bad luck.
        less = np.clip(luck.get(name, 0), 0, own.per_split.mean())
        scores[name] = replace(own, per_split=own.per_split - less)
    estimate = design.estimate(scores[metric])
    low, high = design.score_interval(estimate)

    _, first_rows, counts = np.unique(labels, axis=0, return_index=True, return_counts=True)
    commonest = int(first_rows[counts.argmax()])
    majority = design.scores(metric, [labels[[commonest] * len(rows)] for rows in design.parts])
    constants = [majority]
    if metric == "label_accuracy" and labels.ndim == 2:
        # Where every label is rare, giving none scores more than any row's labels do.
        constants.append(design.scores(metric, [np.zeros_like(labels[r]) for r in design.parts]))

    sizes = class_sizes(labels)
    found = per_class(labels[tested], np.concatenate(predictions), len(sizes))
    classes = [
        ClassResult(**{name: values[number] for name, values in found.items()}) if size else None
        for number, size in enumerate(class_sizes(labels[tested], len(sizes)))
    ]
    # New rows will be of the classes that could not be scored too, and may all be missed.
    unscored = list(design.unscored)
    missed = (
        len(unscored) / len(sizes) if metric == "macro_f1" else sizes[unscored].sum() / len(labels)
    )
    # What has been learnt so far bounds it, so that random labels get none.
    room = min(1 - estimate.mean, max(estimate.mean - majority.per_split.mean(), 0))
    fitted = np.mean([len(split.train) for split in splits]) / len(labels)
    return Quote(
        metric=metric,
        score=estimate.mean,
        low=low * (1 - missed),
        high=min(high + room * (1 - fitted**LEARNING), 1),
        bound=estimate.bound,
        metrics={name: design.estimate(own).mean for name, own in scores.items()},
        classes=classes,
        majority=majority.per_split.mean(),
        majority_row=commonest,
        beats_majority=all(
            design.estimate(scores[metric] - own).quantile(0.05) > 0 for own in constants
        ),
        nothing=score_of_nothing([labels[rows] for rows in design.parts]),
        trained_rows=round(np.mean([len(np.union1d(s.train, s.validation)) for s in splits])),
        tested_rows=len(np.unique(tested)),
    )
