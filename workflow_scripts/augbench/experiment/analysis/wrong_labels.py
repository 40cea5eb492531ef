"""Finds labels that look wrong, from the probabilities of models that never saw their rows.

As in confident learning (Northcutt et al. 2021), each class has a threshold of its own: the mean
probability that its rows give it. So a class that is rare or hard is not accused as a whole.
"""

import numpy as np

from augbench.corpus.labels import as_marks

# A label counts as wrong below this share of its class's threshold.
DOUBTFUL = 0.5


def wrong_labels(
    probabilities: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The suspect rows, the worst first, with their labels' probabilities and better labels."""
    marks = as_marks(labels, probabilities.shape[1])
    if labels.ndim == 2:
        own, wrong = _per_label(probabilities, marks)
        belief, better = np.where(wrong, own, 1).min(axis=1), marks ^ wrong
        count, doubt = wrong.any(axis=1).sum(), belief
    else:
        thresholds, own = _thresholds(probabilities, marks), probabilities[marks]
        better = probabilities.argmax(axis=1)
        doubted = (better != labels) & (own < thresholds[labels])
        # The thresholds tell how many labels are wrong, and the probabilities which.
        confident = np.where(probabilities >= thresholds, probabilities, 0).max(axis=1)
        count = (doubted & (own < DOUBTFUL * thresholds[labels]) & (confident > own)).sum()
        # A low probability says less where the class's rows all have low ones.
        belief, doubt = own, np.where(doubted, own / np.sqrt(thresholds[labels].clip(1e-12)), 2)
    rows = np.argsort(doubt, kind="stable")[:count]
    return rows, belief[rows], better[rows]


def _per_label(probabilities: np.ndarray, marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each label is a question with two classes. The belief in each answer, and the wrong ones."""
    yes, no = _thresholds(probabilities, marks), _thresholds(1 - probabilities, ~marks)
    own = np.where(marks, probabilities, 1 - probabilities)
    usual, other = np.where(marks, yes, no), np.where(marks, no, yes)
    return own, (own < DOUBTFUL * usual) & (1 - own >= other)


def _thresholds(probabilities: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """No row reaches that of a class without rows."""
    sizes = marks.sum(axis=0)
    return np.where(sizes, (probabilities * marks).sum(axis=0) / sizes.clip(1), 2)
