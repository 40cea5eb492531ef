"""Finds test texts that have a copy, a reordering or a small edit among training texts.

Texts are compared as bags of words. MinHash (Broder 1997) proposes a bounded number of
candidates for each test text, so time grows with the number of rows and not of pairs.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import regex

from augbench.corpus.splits import normalised

COPY, REORDERING, EDIT = "copy", "reordering", "edit"
# A text is a candidate if all hashes of one band agree.
BANDS, HASHES = 40, 3
# Of the training texts that agree in one band. A large group agrees only in common words.
CANDIDATES = 2
PAIRS_AT_ONCE = 200_000
# An edit leaves this many words unmatched, and this share of the longer text.
SPARE_WORDS, SPARE_SHARE = 2, 0.2

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\W\p{Han}]+|\p{So}")


def find_twins(train: Sequence[str], test: Sequence[str]) -> pd.DataFrame:
    """`test, train` (positions), `kind, similarity`: each test text's closest twin, if any."""
    first = {normalised(text): row for row, text in reversed(list(enumerate(train)))}
    copies = [(row, first.get(normalised(text)), COPY, 1.0) for row, text in enumerate(test)]
    columns = ["test", "train", "kind", "similarity"]
    exact = pd.DataFrame([copy for copy in copies if copy[1] is not None], columns=columns)

    bags = _bags([*train, *test])
    lengths, frequency = np.diff(bags.indptr), np.bincount(bags.indices, minlength=bags.shape[1])
    rarity = np.log((1 + len(lengths)) / frequency.clip(1))
    tests, trains = _candidates(bags, rarity, len(train))
    shared, surprise = np.zeros((2, len(tests)))
    for start in range(0, len(tests), PAIRS_AT_ONCE):
        part = slice(start, start + PAIRS_AT_ONCE)
        both = bags[tests[part]].multiply(bags[trains[part]])
        shared[part], surprise[part] = both.sum(axis=1), both @ rarity
    longer = np.maximum(lengths[tests], lengths[trains])
    close = (longer - shared <= SPARE_WORDS + SPARE_SHARE * longer) & (2 * shared >= longer)
    # "What is a lever?" is no edit of "What is a prism?": the words that two texts share must
    # be too rare to meet by chance in one of the training texts, and outweigh the others.
    heavier = np.maximum((bags @ rarity)[tests], (bags @ rarity)[trains])
    telling = (surprise >= np.log(len(train))) & (2 * surprise >= heavier)
    kept = (shared == longer) | (close & telling)
    kinds = np.where(shared == longer, REORDERING, EDIT)
    found = (tests - len(train), trains, kinds, (shared / longer).round(3))
    near = pd.DataFrame(dict(zip(columns, found, strict=True)))[kept]
    near = near.sort_values("similarity", ascending=False, kind="stable")
    closest = pd.concat([exact, near]).drop_duplicates("test").astype({"test": int, "train": int})
    return closest.sort_values("test", ignore_index=True)


def _bags(texts: Sequence[str]) -> Any:
    """Texts x words of 0 and 1. A word's second use in a text counts as another word."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import CountVectorizer

    def words(text: str) -> list[str]:
        found = _WORD.findall(unicodedata.normalize("NFKC", text).casefold()) or [text]
        counts = Counter(found)
        again = [
            f"{word} {n}" for word, count in counts.items() if count > 1 for n in range(1, count)
        ]
        return [*counts, *again]

    return csr_array(CountVectorizer(analyzer=words, dtype=np.float32).fit_transform(texts))


def _candidates(bags: Any, rarity: np.ndarray, training: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a test row and a training row, which come first in `bags`."""
    rng, rows, pairs = np.random.default_rng(0), bags.shape[0], []
    for _ in range(BANDS):
        keys = np.zeros(rows, np.uint64)
        for _ in range(HASHES):
            # Rare words win more often, so that few texts agree by their common words.
            clocks = (rng.standard_exponential(len(rarity)) / rarity).astype(np.float32)
            least = np.minimum.reduceat(clocks[bags.indices], bags.indptr[:-1])
            keys = keys * np.uint64(0x9E3779B97F4A7C15) + least.view(np.uint32)
        shuffled = rng.permutation(training)
        order = shuffled[np.argsort(keys[shuffled], kind="stable")]
        start = np.searchsorted(keys[order], keys[training:])
        for offset in range(CANDIDATES):
            other = order[np.minimum(start + offset, training - 1)]
            agree = np.flatnonzero(keys[other] == keys[training:])
            pairs.append((agree + training) * rows + other[agree])
    return np.divmod(np.unique(np.concatenate(pairs)), rows)
