"""Labels as arrays: a class number per row or, if multi-label, rows x classes of booleans."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

#: One row's label as users see it: a name or, if multi-label, a sorted list of names.
Label = str | list[str]
Metric = Literal["accuracy", "macro_f1", "micro_f1", "label_accuracy"]


def class_numbers(
    labels: Iterable[Any], classes: Sequence[str] = ()
) -> tuple[list[str], np.ndarray]:
    """The classes, by default those that occur in sorted order, and the labels as an array."""
    labels = list(labels)
    single = not labels or isinstance(labels[0], str)
    flat = labels if single else [name for own in labels for name in own]
    classes = list(classes) or sorted(set(flat))
    number = {name: place for place, name in enumerate(classes)}
    numbers = np.array([number[name] for name in flat], int)
    if single:
        return classes, numbers
    marks = np.zeros((len(labels), len(classes)), bool)
    marks[np.repeat(np.arange(len(labels)), list(map(len, labels))), numbers] = True
    return classes, marks


def class_names(labels: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    """The inverse of `class_numbers`: an array of names, or of lists of names."""
    names = np.array(classes, dtype=object)
    if labels.ndim == 1:
        return names[labels]
    return np.fromiter((names[row].tolist() for row in labels), object, len(labels))


def as_marks(labels: np.ndarray, classes: int) -> np.ndarray:
    return labels if labels.ndim == 2 else labels[:, None] == np.arange(classes)


def rows_differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """With several labels a row, in any of them."""
    return np.asarray((one != other).reshape(len(one), -1).any(axis=1))


def class_sizes(labels: np.ndarray, classes: int = 0) -> np.ndarray:
    return labels.sum(axis=0) if labels.ndim == 2 else np.bincount(labels, minlength=classes)


def decided(probabilities: np.ndarray, threshold: float | None) -> np.ndarray:
    """The likeliest class or, with a threshold, every label that reaches it."""
    return probabilities.argmax(axis=1) if threshold is None else probabilities >= threshold


class Decision(NamedTuple):
    #: The probability from which a label counts. None with one label a row.
    threshold: float | None = None
    #: What each class's odds are multiplied by first. None leaves them.
    boosts: list[float] | None = None

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        boosted = probabilities * np.array(self.boosts) if self.boosts else probabilities
        if self.threshold is not None and self.boosts:
            boosted = boosted / (boosted + 1 - probabilities)
        return decided(boosted, self.threshold)

    def sharpened(self, factor: float) -> "Decision":
        """The same decision, for probabilities whose logits were multiplied by the factor."""
        threshold = self.threshold and 1 / (1 + (1 / self.threshold - 1) ** factor)
        return Decision(threshold, self.boosts and [own**factor for own in self.boosts])


def confidence(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The probability of each row's label, or a list of those of its labels."""
    if labels.ndim == 1:
        return probabilities[np.arange(len(labels)), labels]
    pairs = zip(probabilities.astype(float).round(6), labels, strict=True)
    return np.fromiter((row[own].tolist() for row, own in pairs), object, len(labels))


def rarest_label(labels: np.ndarray, counted: np.ndarray | slice = slice(None)) -> np.ndarray:
    """One class per row, to stratify by. Rows without a label are a class of their own.

    Rarity is judged among the `counted` rows.
    """
    if labels.ndim == 1:
        return labels
    ordered = labels[:, _by_rarity(labels[counted])]
    return np.column_stack([ordered, np.ones(len(labels), bool)]).argmax(axis=1)


def label_sets(labels: np.ndarray) -> np.ndarray:
    """Numbers the sets of labels so that those that share rare labels are neighbours.

    Rows dealt round in this order give every fold its share of each label.
    """
    if labels.ndim == 1:
        return labels
    absent = ~labels[:, _by_rarity(labels)]
    return np.unique(np.packbits(absent, axis=1), axis=0, return_inverse=True)[1]


def _by_rarity(labels: np.ndarray) -> np.ndarray:
    return np.argsort(labels.sum(axis=0), kind="stable")


def sureness(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The chance that a row's answer is right: with several labels, all of them."""
    if labels.ndim == 1:
        return confidence(probabilities, labels)
    return np.where(labels, probabilities, 1 - probabilities).prod(axis=1)
