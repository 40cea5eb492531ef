"""Counts of runs of words and of letters, as scikit-learn's vectorizers make them.

A served model would take twice as long to start if it imported those. Tests hold these to them.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import mmh3
import numpy as np
import regex

# Words, single marks and emoji; scripts without spaces go by the character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
TOKEN = regex.compile(rf"[^\W{_UNSPACED}]+|\S")
HASHED_COLUMNS = 2**22


def sparse(parts: tuple[np.ndarray, ...], shape: tuple[int, int]) -> Any:
    """Imported here, so that planning a study does not wait for scipy."""
    from scipy.sparse import csr_array

    return csr_array(parts, shape)


def word_runs(text: str, longest: int) -> list[str]:
    words = TOKEN.findall(text.lower())
    spans = ((i, i + size) for size in range(2, longest + 1) for i in range(len(words) - size + 1))
    return words + [" ".join(words[start:end]) for start, end in spans]


def term_counts(texts: Sequence[str], longest: int, columns: Mapping[str, int]) -> Any:
    found = ([columns[run] for run in word_runs(text, longest) if run in columns] for text in texts)
    return _counts(found, len(columns))


def ngram_counts(texts: Sequence[str]) -> tuple[Any, Any]:
    """Words and word pairs, and runs of two to five letters within a word.

    They are hashed, so that a model holds no training text.
    """
    # Each distinct word is cut into runs once.
    numbers: dict[str, int] = {"": 0}
    used = ([numbers.setdefault(w, len(numbers)) for w in text.lower().split()] for text in texts)
    uses = _counts(used, HASHED_COLUMNS * 256)
    uses.resize(len(texts), len(numbers))
    runs = _counts((_hashed(_letter_runs(word)) for word in numbers), HASHED_COLUMNS)
    # A product over all columns would set aside memory for each.
    columns = np.unique(runs.indices)
    found = uses @ among(runs, columns)
    spelt = (found.data, columns[found.indices], found.indptr)
    words = _counts((_hashed(word_runs(text, 2)) for text in texts), HASHED_COLUMNS)
    return words, sparse(spelt, words.shape)


def among(counts: Any, columns: np.ndarray) -> Any:
    """`counts[:, columns]` for rising columns, without a pass over all the others."""
    if counts.nnz < len(columns):
        places = np.searchsorted(columns, counts.indices).clip(max=len(columns) - 1)
        found = np.where(columns[places] == counts.indices, places + 1, 0).astype(np.int32)
    else:
        place = np.zeros(counts.shape[1], np.int32)
        place[columns] = np.arange(1, len(columns) + 1)
        found = place[counts.indices]
    kept = sparse(
        (counts.data * (found > 0), (found - 1).clip(0), counts.indptr.copy()),
        (counts.shape[0], max(len(columns), 1)),
    )
    kept.eliminate_zeros()
    return kept


def weighted(counts: Any, idf: np.ndarray) -> Any:
    """Sublinear term frequency times idf, with rows of length 1."""
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    sizes = np.diff(counts.indptr)
    squares = np.add.reduceat(counts.data**2, counts.indptr[:-1][sizes > 0])
    counts.data /= np.sqrt(squares).repeat(sizes[sizes > 0])
    return counts


def _letter_runs(word: str) -> list[str]:
    word = f" {word} " * bool(word)
    return [word[i : i + size] for size in range(2, 6) for i in range(len(word) - size + 1)]


def _hashed(runs: list[str]) -> list[int]:
    return [abs(mmh3.hash(run.encode())) % HASHED_COLUMNS for run in runs]


def _counts(rows: Iterable[list[int]], width: int) -> Any:
    """From the columns that occur in each row."""
    parts = [np.array(row, np.int32) for row in rows]
    columns = np.concatenate([np.empty(0, np.int32), *parts])
    ends = np.cumsum([0, *map(len, parts)], dtype=np.int32)
    counts = sparse((np.ones(len(columns), np.float32), columns, ends), (len(parts), width))
    counts.sum_duplicates()
    return counts
