import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from random import Random

from augbench.engines.hardware import Device
from augbench.transforms.augmenters.base import Labelled, Made, SetAugmenter
from augbench.transforms.augmenters.edits import CarefulAugmenter
from augbench.transforms.augmenters.words import Words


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
    version = 2
    citation = "Haralabopoulos et al. 2021"

    def together(self, rows: Labelled, device: Device) -> Iterator[Made]:
        # Only rows of the same characters can meet in an ordering, so the others need not wait.
        keys, rivals = ["".join(sorted(text)) for text in rows.texts], defaultdict(list)
        for row, key in enumerate(keys):
            rivals[key].append(row)
        ready: dict[int, list[str]] = {}
        for row, key in enumerate(keys):
            if row not in ready:
                ready |= self._shuffled(rows, rivals.pop(key))
            yield from map(Made, ready.pop(row))

    def _shuffled(self, rows: Labelled, rivals: list[int]) -> dict[int, list[str]]:
        """A row with no ordering left repeats one of its copies, or else itself."""
        seeds = {rows.texts[row]: rows.seeds[row] for row in rivals}
        streams = {text: _orderings(self.words(text), Random(seeds[text])) for text in seeds}
        taken, made = set(seeds), {row: list[str]() for row in rivals}
        # All first copies come first, so that they do not depend on how many are asked for.
        for copy in range(max(rows.copies[row] for row in rivals)):
            for row in (row for row in rivals if copy < rows.copies[row]):
                text, own = rows.texts[row], made[row]
                fresh = next((draw for draw in streams[text] if draw not in taken), None)
                own.append(fresh or (own[copy % len(set(own))] if own else text))
                taken.add(own[-1])
        return made
