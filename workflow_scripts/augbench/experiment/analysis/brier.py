"""Brier's score: the squared error of probabilities. It sees gains that change few answers."""

import numpy as np

from augbench.corpus.labels import Metric, class_sizes, confidence
from augbench.experiment.analysis.decisions import LEAST_ROWS


def class_weights(labels: np.ndarray, metric: Metric, classes: int) -> np.ndarray:
    """Macro F1 counts all classes alike, so a row or label then weighs less in a larger class."""
    if metric != "macro_f1":
        return np.ones(classes)
    weights = 1 / class_sizes(labels, classes).clip(LEAST_ROWS)
    return weights / (weights.mean() if labels.ndim == 2 else weights[labels].mean())


def row_losses(probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if labels.ndim == 2:
        return ((probabilities - labels) ** 2 @ weights / len(weights)).astype(np.float32)
    right = confidence(probabilities, labels)
    return (weights[labels] * ((probabilities**2).sum(axis=1) - 2 * right + 1)).astype(np.float32)
