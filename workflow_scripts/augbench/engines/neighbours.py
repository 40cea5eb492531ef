"""Words' nearest neighbours by cosine, many words to a matrix product."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from augbench.common.errors import UserError
from augbench.engines.pretrained import derived
from augbench.storage.downloads.gensim_environment import GensimError, run_gensim
from augbench.storage.downloads.models import fingerprint
from augbench.storage.downloads.vectors import find_vectors
from augbench.storage.store import Store

PICKLES = (".kv", ".model", ".pkl", ".pickle", ".wordvectors")
# Similarities are held for this many words and candidates at a time.
QUERIES, CANDIDATES = 1024, 16_384
# Candidates are ranked by the best of each such group first, which spares sorting them all.
GROUP = 32


class WordVectors:
    def __init__(self, name: str) -> None:
        self.file = find_vectors(name)
        if self.file.suffix in PICKLES:
            raise UserError(
                f"{self.file} is a pickle, which could run code. If you trust it, convert it in "
                "Python: KeyedVectors.load(FILE).save_word2vec_format('vectors.bin', binary=True)"
            )
        self.fingerprint = fingerprint(self.file.parent, [self.file])

    def stored(self, words: Sequence[str], count: int) -> dict[str, list[str]]:
        """As `nearest`, through the store. A word without a vector has no neighbours."""

        def compute(places: list[int]) -> Iterator[tuple[list[int], pa.Table]]:
            for start in range(0, len(places), QUERIES):
                batch = places[start : start + QUERIES]
                found = self.nearest([words[place] for place in batch], count)
                near = [found.get(words[place], []) for place in batch]
                yield batch, pa.table({"near": pa.array(near, pa.list_(pa.string()))})

        if not words:
            return {}
        store = Store("neighbours", {"vectors": self.fingerprint, "count": count}, quiet=True)
        return dict(zip(words, store.fetch(words, compute)["near"].to_pylist(), strict=True))

    def nearest(self, words: Iterable[str], count: int) -> dict[str, list[str]]:
        """The `count` nearest other words of each word that has a vector, the nearest first."""
        known = [word for word in dict.fromkeys(words) if word in self.index]
        found = {}
        for start in range(0, len(known), QUERIES):
            batch = known[start : start + QUERIES]
            best = self._best(self.table[[self.index[word] for word in batch]], count + 1)
            for word, row in zip(batch, best.tolist(), strict=True):
                found[word] = [self.words[i] for i in row if self.words[i] != word][:count]
        return found

    def _best(self, queries: np.ndarray, count: int) -> np.ndarray:
        places, scores = [], []
        for start in range(0, len(self.table), CANDIDATES):
            similar = queries @ self.table[start : start + CANDIDATES].T
            groups = similar.shape[1] // GROUP
            columns = np.tile(
                np.arange(groups * GROUP if groups > count else 0, similar.shape[1]),
                (len(queries), 1),
            )
            if groups > count:
                peaks = (
                    similar[:, : groups * GROUP].reshape(len(queries), GROUP, groups).max(axis=1)
                )
                leading = np.argpartition(peaks, -count, axis=1)[:, -count:, None]
                members = (leading + groups * np.arange(GROUP)).reshape(len(queries), -1)
                columns = np.hstack([members, columns])
            places.append(columns + start)
            scores.append(np.take_along_axis(similar, columns, axis=1))
            # Only the best so far are carried on.
            merged = np.hstack(scores)
            kept = np.argpartition(merged, -min(count, merged.shape[1]), axis=1)[:, -count:]
            places, scores = (
                [np.take_along_axis(t, kept, axis=1)] for t in (np.hstack(places), merged)
            )
        return np.take_along_axis(places[0], np.lexsort((places[0], -scores[0])), axis=1)

    @cached_property
    def words(self) -> list[str]:
        return json.loads((self._converted / "words.json").read_bytes())

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}

    @cached_property
    def table(self) -> np.ndarray:
        """Unit vectors, mapped from disk."""
        return np.asarray(np.load(self._converted / "vectors.npy", mmap_mode="r"))

    @cached_property
    def lengths(self) -> np.ndarray:
        """Of the vectors as the file has them."""
        return np.load(self._converted / "lengths.npy")

    @cached_property
    def _converted(self) -> Path:
        """gensim takes minutes to parse a large file, so it is done once."""

        def convert(draft: Path) -> None:
            try:
                run_gensim("read", file=self.file, target=draft)
            except GensimError as error:
                raise UserError(
                    f"{self.file} is not in word2vec's or GloVe's format ({error})."
                ) from None

        return derived(self.fingerprint, "word-vectors-2", convert)
