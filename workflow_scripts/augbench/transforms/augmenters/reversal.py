"""Augmenters that reverse a few rows' meaning and labels, and permute the others."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from augbench.common.errors import UserError
from augbench.corpus.settings import Opposites
from augbench.engines.hardware import Device
from augbench.storage.hashing import seed_from
from augbench.text import lexicon
from augbench.text.segmenting import tokens
from augbench.transforms.augmenters.base import Labelled, Made
from augbench.transforms.augmenters.permutation import Permutation
from augbench.transforms.augmenters.words import Words, is_negator

# Penn tags by WordNet's parts of speech, in the order that they are tried. The first ones of
# each are uninflected.
TAGS = {
    "v": (("VB", "VBP"), ("VBD", "VBG", "VBN", "VBZ")),
    "a": (("JJ",), ("JJR", "JJS")),
    "n": (("NN",), ("NNS", "NNP", "NNPS")),
}


class Reversal(Permutation):
    #: The share of rows to reverse, as far as there are eligible ones. 1 takes them all.
    flipped: float = Field(0.025, ge=0, le=1)
    #: Pairs of labels. In a study, the data set's.
    opposites: Opposites = ()
    needs_english = True
    flips_labels = True

    def reversed(self, text: Words) -> str | None:
        """None if the text offers no way to reverse it."""
        raise NotImplementedError

    def together(self, rows: Labelled, device: Device) -> Iterator[Made]:
        if not self.opposites or None in rows.labels:
            raise UserError(
                f"{self.name} needs labels, and `opposites` to pair them, as in "
                "positive:negative. Only paired labels are ever flipped."
            )
        flipped = flip_labels(rows.labels, self.opposites)
        reverse = cache(lambda text: self.reversed(self.words(text)))
        chosen = np.zeros((len(rows.texts), max(rows.copies)), bool)
        for copy in range(max(rows.copies)):
            copied = [row for row, count in enumerate(rows.copies) if count > copy]
            quota = max(round(self.flipped * len(copied)), self.flipped > 0)
            paired = [row for row in copied if flipped[row] is not None]
            # Luck follows the text, so folds that share a row tend to flip it alike.
            paired.sort(key=lambda row: seed_from(rows.seeds[row], copy, "flip"))
            eligible = (row for row in paired if reverse(rows.texts[row]))
            chosen[list(islice(eligible, quota)), copy] = True
        return (
            Made(str(reverse(rows.texts[row])), flipped[row]) if chosen[row, copy] else permuted
            for (row, copy), permuted in zip(
                rows.wanted(), super().together(rows, device), strict=True
            )
        )


def flip_labels(labels: Sequence[Any], opposites: Opposites) -> list[Any]:
    """Each label with the two of every pair exchanged, or None where that changes nothing."""
    names = [name for own in labels for name in (own if isinstance(own, list) else [own])]
    spelt = {str(name).lower(): name for name in names}
    other = {a.lower(): spelt.get(b.lower(), b) for p in opposites for a, b in (p, p[::-1])}

    def flip(label: Any) -> Any:
        if isinstance(label, list):
            new = sorted((other.get(str(name).lower(), name) for name in label), key=str)
            return None if set(new) == set(label) else new
        return other.get(str(label).lower())

    return list(map(flip, labels))


class Antonym(Reversal):
    """Gives a few rows an antonym and the opposite label, and permutes the others."""

    name: str = "antonym"
    resources: ClassVar[tuple[str, ...]] = ("wordnet", "tagger")

    def reversed(self, text: Words) -> str | None:
        tags = lexicon.tags(text.words)
        for part, (plain, inflected) in TAGS.items():
            for place, tag in enumerate(tags):
                suits = tag in plain or (self.faithful and tag in inflected)
                if suits and (new := self._antonym(text, place, part)):
                    return text.replaced({place: new})
        return None

    def _antonym(self, text: Words, place: int, part: str) -> str | None:
        word = text.words[place]
        if self.faithful:
            return lexicon.any_antonym(word, part)
        if lexicon.is_stop_word(word) or text.is_name(place):
            return None
        new = lexicon.close_antonym(word.lower(), part)
        return text.cased(new, place) if new and text.suits_article(place, new) else None


class Negation(Reversal):
    """Gives a few rows a "not" in the middle and the opposite label, and permutes the others."""

    name: str = "negation"
    word: str = Field("not", min_length=1)

    def reversed(self, text: Words) -> str | None:
        openings = text.openings()
        # A second negator would not reliably reverse the first.
        negated = not self.faithful and any(map(is_negator, tokens(text.joined(text.words))))
        if negated or not openings:
            return None
        return text.inserted({openings[len(openings) // 2]: self.word})
