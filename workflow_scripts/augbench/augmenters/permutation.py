import math
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from augbench.augmenters.base import Labelled, Made, SetAugmenter
from augbench.augmenters.edits import CarefulAugmenter
from augbench.augmenters.words import Words
from augbench.engines.hardware import Device


def new_orderings(words: list[str]) -> int:
    """How many distinct orderings the words have besides their own."""
    repeats = math.prod(math.factorial(count) for count in Counter(words).values())
    return math.factorial(len(words)) // repeats - 1


def _orderings(text: Words, rng: Random) -> Iterator[str]:
    """Every other ordering once, each drawn uniformly from those that are left."""
    seen, available = {text.joined(text.words)}, new_orderings(text.words)
    while len(seen) <= available:
        if (draw := text.joined(rng.sample(text.words, len(text)))) not in seen:
            seen.add(draw)
            yield draw


class Permutation(SetAugmenter, CarefulAugmenter):
    """Shuffles the words into an order that no other row or copy has."""

    name: str = "permutation"
    citation = "Haralabopoulos et al. 2021"

    def together(self, rows: Labelled, device: Device) -> Sequence[Made]:
        """A row with no ordering left repeats one of its copies, or else itself."""
        seeds = dict(zip(rows.texts, rows.seeds, strict=True))
        streams = {text: _orderings(self.words(text), Random(seeds[text])) for text in seeds}
        taken, made = set(rows.texts), [list[str]() for _ in rows.texts]
        # All first copies come first, so that they do not depend on how many are asked for.
        for row, copy in sorted(rows.wanted(), key=lambda pair: pair[1]):
            text, own = rows.texts[row], made[row]
            fresh = next((draw for draw in streams[text] if draw not in taken), None)
            own.append(fresh or (own[copy % len(set(own))] if own else text))
            taken.add(own[-1])
        return [Made(text) for own in made for text in own]
