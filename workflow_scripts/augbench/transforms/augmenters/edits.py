"""The base of augmenters that edit a text's words at random."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from random import Random
from typing import Any, ClassVar, Self

from augbench.common.settings import Pattern
from augbench.engines.hardware import Device
from augbench.transforms.augmenters.base import Request, TextAugmenter
from augbench.transforms.augmenters.words import Words

REDRAWS = 20
ROWS_PER_YIELD = 500


class CarefulAugmenter(TextAugmenter):
    #: Regular expressions whose matches stay as they are.
    protect: tuple[Pattern, ...] = ()
    #: The paper's own algorithm: nothing else is protected, and an edit that changes nothing
    #: is not drawn again.
    faithful: bool = False
    #: The `version` in which the paper's algorithm last changed, so that its stored rows still
    #: serve. Raise it too when a change reaches the faithful form.
    faithful_version: ClassVar[int | None] = None

    @property
    def guards_form(self) -> bool:
        return self.keeps_form and not self.faithful

    def identity(self, device: Device) -> dict[str, Any]:
        older = self.faithful and self.faithful_version
        return super().identity(device) | {"version": older or self.version}

    def protecting(self, patterns: Sequence[str]) -> Self:
        return self.model_copy(update={"protect": (*self.protect, *patterns)})

    def words(self, text: str) -> Words:
        return Words.of(text, self.protect, self.faithful)


class WordEdit(CarefulAugmenter):
    version = 3
    libraries: ClassVar[tuple[str, ...]] = ("rjieba",)

    def edit(self, text: Words, rng: Random) -> str:
        """One edited version of a text that has at least one editable word."""
        raise NotImplementedError

    def variants(self, text: Words, rng: Random) -> Iterator[str]:
        """A text's copies 1, 2, 3, ... They are all different for as long as new ones turn up."""
        source = text.joined(text.words)
        seen, latest = {source}, source
        while True:
            for _ in range(1 if self.faithful else REDRAWS):
                draw = self.edit(text, rng)
                latest = draw if draw != source or self.faithful else latest
                if draw not in seen:
                    break
            seen.add(latest)
            yield latest

    def generate(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[str]]]:
        outcomes: list[str] = []
        start = 0
        for (source, seed), group in groupby(
            requests, lambda request: (request.text, request.seed)
        ):
            copies, text = [request.copy for request in group], self.words(source)
            made = list(islice(self.variants(text, Random(seed)), max(copies))) if text else None
            outcomes += [made[copy - 1] if made else source for copy in copies]
            if len(outcomes) >= ROWS_PER_YIELD or start + len(outcomes) == len(requests):
                yield range(start, start + len(outcomes)), outcomes
                start, outcomes = start + len(outcomes), []
