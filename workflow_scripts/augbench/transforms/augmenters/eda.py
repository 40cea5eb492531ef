"""The four edits of Easy Data Augmentation."""

from collections.abc import Sequence
from random import Random
from typing import Any, ClassVar

from pydantic import Field

from augbench.engines.hardware import Device
from augbench.text import lexicon
from augbench.transforms.augmenters.edits import WordEdit
from augbench.transforms.augmenters.words import Words, is_fixed

INSERTION_TRIES = 10


class EdaEdit(WordEdit):
    #: The share of words to edit; at least one word unless it is 0.
    rate: float = Field(0.1, ge=0, le=1)
    citation = "Wei and Zou 2019"

    def count(self, text: Words) -> int:
        return max(1, int(self.rate * text.length + 1e-9)) if self.rate else 0


class RandomDeletion(EdaEdit):
    """Deletes random words."""

    name: str = "rd"

    def edit(self, text: Words, rng: Random) -> str:
        dropped = [place for place in range(len(text)) if rng.random() < self.rate]
        if len(dropped) == len(text):
            dropped.pop(rng.randrange(len(dropped)))
        return text.without(dropped)


class RandomSwap(EdaEdit):
    """Swaps random pairs of neighbouring words."""

    name: str = "rs"
    #: False swaps any two words, as Wei and Zou do.
    adjacent: bool = True

    def edit(self, text: Words, rng: Random) -> str:
        words = list(text.words)
        pairs = [(i - 1, i) for i in range(1, len(words)) if not text.gaps[i].strip()]
        for _ in range(self.count(text) if (pairs if self.adjacent else words[1:]) else 0):
            i, j = rng.choice(pairs) if self.adjacent else rng.sample(range(len(words)), 2)
            words[i], words[j] = words[j], words[i]
        return text.joined(words)


class SynonymEdit(WordEdit):
    needs_english = True
    resources: ClassVar[tuple[str, ...]] = ("wordnet",)
    libraries = (*WordEdit.libraries, "nltk")

    def identity(self, device: Device) -> dict[str, Any]:
        return super().identity(device) | {"stop_words": lexicon.stop_words_digest()}

    def lookup(self, text: Words, place: int) -> Sequence[str]:
        word = text.words[place]
        if self.faithful:
            return lexicon.all_synonyms(word)
        return lexicon.close_synonyms(word.lower(), lexicon.parts_after(text.leading(place)))

    def synonyms(self, text: Words, place: int) -> Sequence[str]:
        if place not in text.synonyms:
            text.synonyms[place] = self._fitting(text, place)
        return text.synonyms[place]

    def _fitting(self, text: Words, place: int) -> Sequence[str]:
        word = text.words[place]
        if lexicon.is_stop_word(word):
            return ()
        if self.faithful:
            return self.lookup(text, place)
        if len(word) == 1 or text.is_name(place):
            return ()
        return [new for new in self.lookup(text, place) if not any(map(is_fixed, new.split()))]


class SynonymReplacement(EdaEdit, SynonymEdit):
    """Replaces words with WordNet synonyms."""

    name: str = "sr"

    def edit(self, text: Words, rng: Random) -> str:
        places: dict[str, list[int]] = {}
        for place, word in enumerate(text.words):
            places.setdefault(word, []).append(place)
        new: dict[int, str] = {}
        left = self.count(text)
        for word in rng.sample(list(places), len(places)):
            if not left:
                break
            options = self.synonyms(text, places[word][0])
            for place in places[word] if options and not self.faithful else ():
                own = self.synonyms(text, place)
                options = [o for o in options if o in own and text.suits_article(place, o)]
            if options:
                synonym = text.cased(rng.choice(options), places[word][0])
                new.update(dict.fromkeys(places[word], synonym))
                left -= 1
        return text.replaced(new)


class RandomInsertion(EdaEdit, SynonymEdit):
    """Inserts WordNet synonyms of the text's words at random places."""

    name: str = "ri"

    def edit(self, text: Words, rng: Random) -> str:
        openings, new = text.openings(), dict[int, str]()
        for _ in range(self.count(text) if openings else 0):
            tries = (self.synonyms(text, rng.randrange(len(text))) for _ in range(INSERTION_TRIES))
            if options := next(filter(None, tries), None):
                place = rng.choice(openings)
                new[place] = f"{text.cased(rng.choice(options))} {new.get(place, '')}".rstrip()
        return text.inserted(new)


class Eda(SynonymReplacement, RandomInsertion, RandomSwap, RandomDeletion):
    """Makes each copy with one of sr, ri, rs and rd, chosen at random."""

    name: str = "eda"
    adjacent: bool = False

    def edit(self, text: Words, rng: Random) -> str:
        return rng.choice(Eda.__bases__).edit(self, text, rng)  # type: ignore[attr-defined]
