"""How near a text lies to the training rows."""

from collections.abc import Sequence

import numpy as np

from augbench.classifiers.heads import Arrays
from augbench.classifiers.ngrams import ngram_counts, sparse
from augbench.engines.pooling import unit_length

FOLDED_COLUMNS = 1024


def spelling_vectors(texts: Sequence[str]) -> np.ndarray:
    """For a model without a frozen encoder. A tuned one puts every text near some class."""
    runs = ngram_counts(texts)[1]
    signs = np.where(runs.indices // FOLDED_COLUMNS % 2, 1, -1).astype(np.float32)
    folded = (signs * (1 + np.log(runs.data)), runs.indices % FOLDED_COLUMNS, runs.indptr)
    return sparse(folded, (len(texts), FOLDED_COLUMNS)).toarray()


def placed(vectors: Sequence[np.ndarray], arrays: Arrays) -> np.ndarray:
    """As seen from the training rows' centre, with each encoder counting alike."""
    parts = (unit_length(own) - arrays[f"centre{number}"] for number, own in enumerate(vectors))
    return unit_length(np.hstack(list(map(unit_length, parts))))


def nearness(vectors: Sequence[np.ndarray], arrays: Arrays) -> np.ndarray:
    """The cosine to the nearest training row."""
    return (placed(vectors, arrays) @ arrays["landmarks"].T).max(axis=1)


def trust(sureness: np.ndarray, near: np.ndarray, arrays: Arrays) -> np.ndarray:
    """The chance of a right answer, less for a text that lies further out than most. 0 if far out.

    A text of an unknown class can be surely nearest to one known class, and still not near it.
    """
    least, usual, spread = arrays["nearness"]
    lowered = sureness * np.exp(np.minimum((near - usual) / spread, 0))
    return np.where(near >= least, lowered / (lowered + 1 - sureness).clip(1e-12), 0)
