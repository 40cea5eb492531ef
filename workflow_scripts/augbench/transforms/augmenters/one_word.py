"""The three edits of a single word that Haralabopoulos et al. (2021) compare permutation with.

They run inside each fit, as a tf-idf filter after them would undo most of their edits.
"""

from random import Random

from augbench.engines.settings import ModelName
from augbench.text import lexicon
from augbench.transforms.augmenters.eda import SynonymEdit
from augbench.transforms.augmenters.edits import WordEdit
from augbench.transforms.augmenters.w2v import NeighbourEdit
from augbench.transforms.augmenters.words import Words

CITATION = "Haralabopoulos et al. 2021"


class DeleteOne(WordEdit):
    """Deletes one random word."""

    name: str = "rd_one"
    scope = "fold"
    citation = CITATION

    def edit(self, text: Words, rng: Random) -> str:
        return text.without([rng.randrange(len(text))] if text.length > 1 else [])


class ClosestNeighbour(NeighbourEdit, SynonymEdit):
    vectors: ModelName = "glove-wiki-gigaword-300"
    scope = "fold"
    citation = CITATION

    def wanted(self) -> int:
        return 1

    def suits(self, word: str, neighbour: str) -> bool:
        same_noun = lexicon.differ_in_number(word.lower(), neighbour.lower())
        return super().suits(word, neighbour) and neighbour.isalpha() and not same_noun

    def options(self, text: Words) -> list[tuple[int, str]]:
        """Each place whose word has a neighbour, with that neighbour."""
        find = self.lookup if self.faithful else self.synonyms
        return [(place, other) for place in range(len(text)) for other in find(text, place)]


class ReplaceOne(ClosestNeighbour):
    """Replaces one random word with its closest neighbour among word vectors."""

    name: str = "sr_one"

    def edit(self, text: Words, rng: Random) -> str:
        options = [own for own in self.options(text) if self.faithful or text.suits_article(*own)]
        if not options:
            return text.joined(text.words)
        place, new = rng.choice(options)
        return text.replaced({place: text.cased(new, place)})


class InsertOne(ClosestNeighbour):
    """Inserts one random word's closest neighbour at a random place."""

    name: str = "rsi"

    def edit(self, text: Words, rng: Random) -> str:
        options, places = self.options(text), text.openings() + [len(text)] * self.faithful
        if not options or not places:
            return text.joined(text.words)
        (_, new), place = rng.choice(options), rng.choice(places)
        if place == len(text):
            return text.replaced({place - 1: f"{text.words[-1]} {new}"})
        return text.inserted({place: text.cased(new)})
