"""Accuracy and macro F1, each with how much every row contributes to its sampling error."""

from typing import Literal, NamedTuple

import numpy as np

Metric = Literal["accuracy", "macro_f1"]
METRICS: tuple[Metric, ...] = ("accuracy", "macro_f1")
SKEW = 3


class Score(NamedTuple):
    value: float
    #: A number per row; their squares sum to the score's variance (the delta method).
    influence: np.ndarray


def auto_metric(labels: np.ndarray) -> Metric:
    sizes = np.bincount(labels)
    return "macro_f1" if sizes.max() > SKEW * sizes.min() else "accuracy"


def score(metric: Metric, truth: np.ndarray, predicted: np.ndarray) -> Score:
    right = truth == predicted
    if metric == "accuracy":
        return Score(float(right.mean()), (right - right.mean()) / len(right))
    classes = int(max(truth.max(), predicted.max())) + 1
    mentions = np.bincount(truth, minlength=classes) + np.bincount(predicted, minlength=classes)
    # As in scikit-learn, a class that is neither true nor predicted of any row is left out.
    present, mentions = np.count_nonzero(mentions), np.maximum(mentions, 1)
    f1 = 2 * np.bincount(truth[right], minlength=classes) / mentions
    influence = (2 * right - f1[truth]) / mentions[truth] - f1[predicted] / mentions[predicted]
    return Score(float(f1.sum() / present), influence / present)


def per_class(truth: np.ndarray, predicted: np.ndarray, classes: int) -> dict[str, np.ndarray]:
    hits = np.bincount(truth[truth == predicted], minlength=classes)
    actual, claimed = (np.bincount(part, minlength=classes) for part in (truth, predicted))
    return {
        "precision": hits / np.maximum(claimed, 1),
        "recall": hits / np.maximum(actual, 1),
        "f1": 2 * hits / np.maximum(actual + claimed, 1),
    }
