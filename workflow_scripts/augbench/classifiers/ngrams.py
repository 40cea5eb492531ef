"""Counts of runs of words and of letters. They are hashed, so a model holds no training text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from augbench.classifiers.tfidf import TOKEN

COLUMNS = 2**22


def ngram_counts(texts: Sequence[str]) -> tuple[Any, Any]:
    """Texts x `COLUMNS`: words and word pairs, and runs of two to five letters within a word."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import HashingVectorizer

    how = {"n_features": COLUMNS, "alternate_sign": False, "norm": None, "dtype": np.float32}
    words = HashingVectorizer(
        tokenizer=TOKEN.findall, token_pattern=None, ngram_range=(1, 2), **how
    )
    letters = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **how)
    # Each distinct word is cut into runs once.
    numbers: dict[str, int] = {"": 0}
    used, ends = list[int](), [0]
    for text in texts:
        used += [numbers.setdefault(word, len(numbers)) for word in text.lower().split()]
        ends.append(len(used))
    places = (np.array(own, np.int32) for own in (used, ends))
    uses = csr_array((np.ones(len(used), np.float32), *places), (len(texts), len(numbers)))
    runs = csr_array(letters.transform(numbers))
    # A product over all columns would set aside memory for each.
    columns = np.unique(runs.indices)
    found = uses @ among(runs, columns)
    spelt = csr_array((found.data, columns[found.indices], found.indptr), (len(texts), COLUMNS))
    return csr_array(words.transform(texts)), spelt


def among(counts: Any, columns: np.ndarray) -> Any:
    """`counts[:, columns]`, without a pass over all the other columns."""
    from scipy.sparse import csr_array

    place = np.zeros(counts.shape[1], np.int32)
    place[columns] = np.arange(1, len(columns) + 1)
    found = place[counts.indices]
    kept = csr_array(
        (counts.data * (found > 0), (found - 1).clip(0), counts.indptr.copy()),
        (counts.shape[0], max(len(columns), 1)),
    )
    kept.eliminate_zeros()
    return kept
