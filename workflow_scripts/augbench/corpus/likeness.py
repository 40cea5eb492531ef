"""Finds pairs of texts that share most of their words, or of which one contains the other.

Each text gets a bounded number of candidates, so time grows with the rows and not with the pairs.
"""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
import regex

# Two texts are candidates if all MinHash values of one band agree (Broder 1997).
BANDS, HASHES = 40, 3
MIXER, TIE_BITS = np.uint64(0x9E3779B97F4A7C15), np.uint64(20)
WORDS_AT_ONCE = 4_000_000
# A text is looked for where its rarest run of this many words occurs, in at most so many places.
RUN, RUN_BITS, PLACES = 3, 24, 100
# A shorter text counts as contained only in one of up to twice its length.
PHRASE_WORDS = 5
# Ordinary language has no run of this many words in a large share of texts.
PASSAGE = 8

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\W\p{Han}]+|\p{So}")
_ASCII_GAPS = {code: " " for code in range(128) if not _WORD.match(chr(code))}


def _words(text: str) -> list[str]:
    if text.isascii():
        return text.lower().translate(_ASCII_GAPS).split() or [text]
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold()) or [text]


def _uses(runs: np.ndarray) -> np.ndarray:
    """How often each occurs. bincount would first copy them to 64 bits."""
    counts = np.zeros(2**RUN_BITS, np.int32)
    np.add.at(counts, runs, np.int32(1))
    return counts[runs]


class Overlaps(NamedTuple):
    """An item per pair of texts."""

    one: np.ndarray
    other: np.ndarray
    #: Numbers of words.
    shared: np.ndarray
    shorter: np.ndarray
    longer: np.ndarray
    #: The summed rarity of the shared words: how unlikely they are to meet by chance.
    surprise: np.ndarray
    #: Its share of the summed rarity of the text that has more. Boilerplate weighs little.
    weight: np.ndarray


@dataclass(frozen=True)
class Corpus:
    """Texts as numbered words. A word is rare or common among these texts alone."""

    words: np.ndarray
    #: Where each text starts in `words`, and where the last ends.
    starts: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        numbers, words, starts = defaultdict[str, int](count().__next__), array("i"), [0]
        for text in texts:
            words.extend(map(numbers.__getitem__, _words(text)))
            starts.append(len(words))
        return cls(np.frombuffer(words, np.int32), np.array(starts))

    def part(self, rows: np.ndarray) -> Self:
        words = np.concatenate([self._text(row) for row in rows.tolist()])
        starts = np.append(0, self.lengths[rows].cumsum())
        return type(self)(np.unique(words, return_inverse=True)[1].astype(np.int32), starts)

    def without_boilerplate(self, most: float) -> Self:
        """A passage that stands in more places than this is cut to its first word.

        Its words come together, so they would count as much evidence for what is one fact.
        """
        runs = self._runs(PASSAGE)
        common = _uses(runs) > most
        covered = np.convolve(common, np.ones(PASSAGE, bool))[: len(runs)]
        kept = ~(covered & np.roll(covered, 1))
        kept[self.starts[:-1]] = True
        starts = np.append(0, np.add.reduceat(kept, self.starts[:-1], dtype=int).cumsum())
        return type(self)(self.words[kept], starts)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def overlaps(self, rows: np.ndarray, among: np.ndarray) -> Overlaps:
        """Of each of `rows` with those texts `among` the others that are likely to be close."""
        one, other = self._candidates(rows, among)
        shared, surprise = np.zeros((2, len(one)))
        sizes = np.maximum(self.lengths[one], self.lengths[other])
        ends = np.flatnonzero(np.diff(sizes.cumsum() // WORDS_AT_ONCE))
        for pairs in np.split(np.arange(len(one)), ends):
            both = self._bags[one[pairs]].multiply(self._bags[other[pairs]])
            shared[pairs], surprise[pairs] = both.sum(axis=1), both @ self._rarity
        shorter = np.minimum(self.lengths[one], self.lengths[other])
        heavier = np.maximum(self._weights[one], self._weights[other])
        return Overlaps(one, other, shared, shorter, sizes, surprise, surprise / heavier)

    def contained(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a text and a longer one that holds it word for word."""
        # A text of common words, such as a signature, is in many others by chance.
        telling = self._weights >= np.log(len(self.lengths))
        rows, runs = np.flatnonzero(telling & (self.lengths >= RUN)), self._runs()
        anchors = self._rarest_runs(runs)[rows]
        places = np.flatnonzero((np.bincount(runs[anchors], minlength=2**RUN_BITS) > 0)[runs])
        places = places[np.argsort(runs[places], kind="stable")]
        first, last = (np.searchsorted(runs[places], runs[anchors], s) for s in ("left", "right"))
        found = [np.empty((2, 0), int)]
        for offset in range(min(PLACES, (last - first).max(initial=0))):
            left = np.flatnonzero(first + offset < last)
            inner, place = rows[left], places[first[left] + offset]
            outer = np.searchsorted(self.starts, place, "right") - 1
            start = place - anchors[left] + self.starts[inner]
            holds = self._holds(inner, outer, start)
            found.append(np.stack([inner[holds], outer[holds]]))
        inner, outer = np.hstack(found)
        return inner, outer

    def _holds(self, inner: np.ndarray, outer: np.ndarray, start: np.ndarray) -> np.ndarray:
        size, whole = self.lengths[inner], self.lengths[outer]
        fits = (start >= self.starts[outer]) & (start + size <= self.starts[outer + 1])
        fits &= (size < whole) & ((size >= PHRASE_WORDS) | (2 * size >= whole))
        pairs, place = np.flatnonzero(fits), 0
        # Word by word, as most pairs soon differ.
        while len(pairs := pairs[size[pairs] > place]):
            same = self.words[self.starts[inner[pairs]] + place] == self.words[start[pairs] + place]
            fits[pairs], pairs, place = same, pairs[same], place + 1
        return fits

    def _runs(self, length: int = RUN) -> np.ndarray:
        """A hash of the run of words that starts at each place."""
        padded = np.pad(self.words, (0, length)).view(np.uint32)
        runs = np.zeros(len(self.words), np.uint32)
        for offset in range(length):
            runs ^= runs >> 15
            runs += padded[offset : offset + len(runs)]
            runs *= np.uint32(0x9E3779B1)
        return (runs >> (32 - RUN_BITS)).view(np.int32)

    def _rarest_runs(self, runs: np.ndarray) -> np.ndarray:
        """For each text, a place in `words`."""
        uses = _uses(runs)
        for back in range(1, RUN):
            uses[(self.starts[1:] - back).clip(self.starts[:-1])] = len(runs)
        least = np.repeat(np.minimum.reduceat(uses, self.starts[:-1]), self.lengths)
        places = np.flatnonzero(uses == least)
        return places[np.searchsorted(places, self.starts[:-1])]

    def _text(self, row: int) -> np.ndarray:
        return self.words[self.starts[row] : self.starts[row + 1]]

    @cached_property
    def _bags(self) -> Any:
        """Texts x words of 0 and 1. A word's second use in a text counts as another word."""
        from scipy.sparse import csr_array

        ones, starts = np.ones(len(self.words), np.float32), self.starts.astype(np.int32)
        counts = csr_array((ones.astype(np.int32), self.words.copy(), starts.copy()))
        counts.sum_duplicates()
        most = np.zeros(counts.shape[1], np.int32)
        np.maximum.at(most, counts.indices, counts.data)
        columns = (most.cumsum(dtype=np.int32) - most)[counts.indices]
        columns -= counts.data.cumsum(dtype=np.int32) - counts.data
        columns = np.repeat(columns, counts.data) + np.arange(len(ones), dtype=np.int32)
        return csr_array((ones, columns, starts))

    @cached_property
    def _rarity(self) -> np.ndarray:
        frequency = np.bincount(self._bags.indices).clip(1)
        return np.log((1 + len(self.lengths)) / frequency).astype(np.float32)

    @cached_property
    def _weights(self) -> np.ndarray:
        return self._bags @ self._rarity

    def _candidates(self, rows: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rng, texts, pairs = np.random.default_rng(0), len(self.lengths), []
        for _ in range(BANDS):
            keys = np.zeros(texts, np.uint64)
            for _ in range(HASHES):
                # Rare words win more often, so that few texts agree by their common words.
                clocks = rng.standard_exponential(len(self._rarity), np.float32) / self._rarity
                least = np.minimum.reduceat(clocks[self._bags.indices], self.starts[:-1])
                keys = (keys + least.view(np.uint32)) * MIXER
            # Of many texts that agree, each meets only its two neighbours in a random order.
            bands = keys >> TIE_BITS
            keys = (bands << TIE_BITS) + rng.permutation(texts).astype(np.uint64) % 2**TIE_BITS
            order = among[np.argsort(keys[among])]
            after = np.searchsorted(keys[order], keys[rows], "right")
            for other in (order[after - 1], order[after % len(order)]):
                agree = (bands[other] == bands[rows]) & (other != rows)
                pairs.append(rows[agree] * texts + other[agree])
        return np.divmod(np.unique(np.concatenate(pairs)), texts)
