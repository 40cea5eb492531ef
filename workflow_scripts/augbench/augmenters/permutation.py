import math
from collections import Counter
from collections.abc import Iterator
from random import Random

from augbench.augmenters.edits import WordEdit
from augbench.augmenters.words import Words


def new_orderings(words: list[str]) -> int:
    """How many distinct orderings the words have besides their own."""
    repeats = math.prod(math.factorial(count) for count in Counter(words).values())
    return math.factorial(len(words)) // repeats - 1


class Permutation(WordEdit):
    """Shuffles the words; a row's copies all differ until its orderings run out."""

    name: str = "permutation"
    citation = "Haralabopoulos et al. 2021"

    def edit(self, text: Words, rng: Random) -> str:
        return text.joined(rng.sample(text.words, len(text)))

    def variants(self, text: Words, rng: Random) -> Iterator[str]:
        source, available = text.joined(text.words), new_orderings(text.words)
        made: dict[str, None] = {}
        while len(made) < available:
            if (draw := self.edit(text, rng)) != source and draw not in made:
                made[draw] = None
                yield draw
        while True:
            yield rng.choice(list(made) or [source])
