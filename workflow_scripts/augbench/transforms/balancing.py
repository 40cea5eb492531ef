"""Shares out a budget of copies so that the rare classes get theirs first."""

import numpy as np

MAX_COPIES = 100


def class_quotas(sizes: np.ndarray, copies: int) -> np.ndarray:
    """Each class's part of `copies` a row in all: the smallest are filled up to one level."""
    ordered = np.sort(sizes[sizes > 0])
    levels = (copies * sizes.sum() + ordered.cumsum()) / np.arange(1, len(ordered) + 1)
    return np.clip(np.round(levels.min(initial=np.inf) - sizes), 0, MAX_COPIES * sizes).astype(int)


def copies_per_row(classes: np.ndarray, copies: int, balance: bool) -> np.ndarray:
    """Enough for the quotas, rounded up."""
    if not balance:
        return np.full(len(classes), copies)
    sizes = np.bincount(classes)
    return -(-class_quotas(sizes, copies)[classes] // sizes[classes])


def balanced(classes: np.ndarray, copy: np.ndarray, copies: int) -> np.ndarray:
    """A mask of the real rows, and of each class's quota of copies, the first copies first."""
    quotas = class_quotas(np.bincount(classes[copy == 0], minlength=classes.max() + 1), copies)
    # Not the first rows of a file that may be sorted.
    order = np.lexsort((np.random.default_rng(0).random(len(copy)), copy, classes))
    order = order[copy[order] > 0]
    rank = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    kept = copy == 0
    kept[order[rank < quotas[classes[order]]]] = True
    return kept
