"""The vectors that a TextCNN's words start from."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from augbench.engines.neighbours import WordVectors

# Kim's (2014) range for words without a vector, which matches the spread of Google News'.
RANGE = 0.25
# A word that no training row has keeps its pretrained vector if it is among this many commonest.
# An exported model carries them all.
SPARE_WORDS = 100_000


def started(
    vocabulary: Sequence[str], found: dict[str, np.ndarray], width: int, seed: int
) -> np.ndarray:
    """A zero row for padding, then each word's vector, or a random one if none was found."""
    table = np.random.default_rng(seed).uniform(-RANGE, RANGE, (len(vocabulary) + 1, width))
    table[0] = 0
    for row, word in enumerate(vocabulary, 1):
        table[row] = found.get(word, table[row])
    return table.astype(np.float32)


def scale_for(lengths: np.ndarray, width: int) -> float:
    """What makes vectors as long on average as the random ones. Some files have length 1."""
    return RANGE * (width / 3) ** 0.5 / max(float(lengths.mean()), 1e-9)


def looked_up(vectors: WordVectors, words: Iterable[str]) -> dict[str, np.ndarray]:
    rows = {}
    for word in words:
        forms = (word, word.lower(), word.capitalize())
        if found := [vectors.index[form] for form in forms if form in vectors.index]:
            rows[word] = found[0]
    return dict(zip(rows, _scaled(vectors, list(rows.values())), strict=True))


def spare(
    vectors: WordVectors, lower: bool, known: Sequence[str], wanted: set[str] | None
) -> tuple[list[str], np.ndarray]:
    """Common words beyond the `known` ones, with their vectors: those `wanted`, or else all."""
    common = dict(islice(vectors.index.items(), SPARE_WORDS))
    rows = {word.lower(): row for word, row in reversed(common.items())}
    rows |= {word: row for word, row in common.items() if not lower or word == word.lower()}
    words = sorted((rows.keys() if wanted is None else wanted & rows.keys()) - set(known))
    return words, _scaled(vectors, [rows[word] for word in words])


def _scaled(vectors: WordVectors, rows: list[int]) -> np.ndarray:
    scale = scale_for(vectors.lengths[:SPARE_WORDS], vectors.table.shape[1])
    return vectors.table[rows] * (scale * vectors.lengths[rows, None])
