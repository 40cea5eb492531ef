"""The metrics, each with how much every row contributes to its sampling error."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from augbench.corpus.labels import Metric, class_sizes, rows_differ

SKEW = 3


class Score(NamedTuple):
    value: float
    #: A number per row; their squares sum to the score's variance (the delta method).
    influence: np.ndarray


def metrics_for(labels: np.ndarray) -> tuple[Metric, ...]:
    if labels.ndim == 2:
        return ("micro_f1", "macro_f1", "label_accuracy", "accuracy")
    return ("accuracy", "macro_f1")


def chosen_metric(
    wanted: Metric | Literal["auto"], labels: np.ndarray, unscored: Sequence[int] = ()
) -> Metric:
    """With one label a row, micro F1 and per-label accuracy say no more than accuracy."""
    if wanted != "auto":
        return wanted if wanted in metrics_for(labels) else "accuracy"
    if labels.ndim == 2:
        return "micro_f1"
    sizes = class_sizes(labels)
    if len(unscored) < len(sizes) - 1:
        sizes = np.delete(sizes, list(unscored))
    return "macro_f1" if sizes.max() > SKEW * sizes.min() else "accuracy"


def score(
    metric: Metric, truth: np.ndarray, predicted: np.ndarray, unscored: Sequence[int] = ()
) -> Score:
    """As in scikit-learn, a multi-label row is accurate only if all its labels are right.

    Macro F1 leaves out the `unscored` classes, of which there are no test rows.
    """
    right = truth == predicted
    if metric == "label_accuracy":
        return mean_of(right.mean(axis=1))
    if metric == "accuracy":
        return mean_of(~rows_differ(truth, predicted))
    if truth.ndim == 2:
        hits, mentions = truth & predicted, truth.astype(np.int8) + predicted
        if metric == "micro_f1":
            hits, mentions = hits.sum(axis=1, keepdims=True), mentions.sum(axis=1, keepdims=True)
        f1, totals, present = _f1(hits.sum(axis=0), mentions.sum(axis=0))
        influence = hits @ (2 / totals) - mentions @ (f1 / totals)
    else:
        classes = int(max(truth.max(), predicted.max(), *unscored)) + 1
        mentions = class_sizes(truth, classes) + class_sizes(predicted, classes)
        mentions[list(unscored)] = 0
        f1, totals, present = _f1(class_sizes(truth[right], classes), mentions)
        influence = (2 * right - f1[truth]) / totals[truth] - f1[predicted] / totals[predicted]
    return Score(float(f1.sum() / present), influence / present)


def score_of_nothing(truths: Sequence[np.ndarray]) -> float | None:
    """The mean per-label accuracy of predicting no label. None with one label a row."""
    if truths[0].ndim == 1:
        return None
    return float(np.mean([1 - truth.mean() for truth in truths]))


def mean_of(values: np.ndarray) -> Score:
    return Score(float(values.mean()), (values - values.mean()) / len(values))


def _f1(hits: np.ndarray, mentions: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Each class's F1 and divisor, and how many classes are true or predicted of any row."""
    totals = np.maximum(mentions, 1)
    return 2 * hits / totals, totals, max(int(np.count_nonzero(mentions)), 1)


def per_class(truth: np.ndarray, predicted: np.ndarray, classes: int) -> dict[str, np.ndarray]:
    both = truth & predicted if truth.ndim == 2 else truth[truth == predicted]
    hits, actual, claimed = (class_sizes(part, classes) for part in (both, truth, predicted))
    return {
        "precision": hits / np.maximum(claimed, 1),
        "recall": hits / np.maximum(actual, 1),
        "f1": 2 * hits / np.maximum(actual + claimed, 1),
    }
