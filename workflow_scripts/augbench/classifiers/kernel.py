"""Logistic regression with a coefficient per row and class, in place of one per feature.

A blend has far more features than rows. scikit-learn spends its time on vectors of that width,
and takes no soft labels. The minimum is the same, but for a slight penalty on the bias.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from augbench.classifiers.heads import activated

# The square of the feature that all rows have. At 10 the bias is freer, but the steps double.
CONSTANT = 1.0
# Solving stops when the gradient has shrunk to this share of its first length.
TOLERANCE, MOST_STEPS = 1e-3, 300
# The rows' products with each other are worth holding for this many rows a class.
ROWS_A_CLASS, MOST_ROWS = 100, 6000


def solve(
    blocks: Sequence[Any], targets: np.ndarray, shares: np.ndarray, c: float, multi_label: bool
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each block's features x classes weights, and the biases. A block may be sparse.

    It minimises the weighted cross-entropy plus |weights|² / 2c, by conjugate gradients.
    """
    times = _products(blocks, shares, targets.shape[1])
    shares = shares[:, None].astype(np.float32)
    own, logits, direction, change, before = np.zeros((5, *targets.shape), np.float32)
    chances, first, last = activated(logits, multi_label), 0.0, np.inf
    for _ in range(MOST_STEPS):
        gradient = shares * (chances - targets) + own / c
        spread = times(gradient)
        length = np.vdot(gradient, spread)
        if length <= TOLERANCE**2 * (first := first or length):
            break
        # Polak and Ribière's rule.
        kept = max((length - np.vdot(before, spread)) / last, 0)
        direction, change = kept * direction - gradient, kept * change - spread
        before, last, penalty = gradient, length, np.vdot(direction, change) / c
        # Newton's steps along the direction, none so long that a logit overshoots far.
        longest = 4 / np.abs(change).max()
        for _ in range(2):
            slope = np.vdot(shares * (chances - targets) + own / c, change)
            mean = chances * change if multi_label else (chances * change).sum(1, keepdims=True)
            bend = np.vdot(shares * chances * change, change - mean) + penalty
            step = np.float32(np.clip(-slope / bend, -longest, longest))
            own, logits = own + step * direction, logits + step * change
            chances = activated(logits, multi_label)
    return [block.T @ own for block in blocks], CONSTANT * own.sum(axis=0)


def _products(blocks: Sequence[Any], shares: np.ndarray, classes: int) -> Any:
    """Multiplies by the matrix of the rows' products with each other."""
    if len(shares) > min(ROWS_A_CLASS * classes, MOST_ROWS):
        pairs = [(block, block.T) for block in blocks]
        return lambda own: sum(one @ (other @ own) for one, other in pairs) + CONSTANT * own.sum(0)
    squares = (block @ block.T for block in blocks)
    kernel = sum(own if isinstance(own, np.ndarray) else own.toarray() for own in squares)
    return lambda own: kernel @ own + CONSTANT * own.sum(0)
