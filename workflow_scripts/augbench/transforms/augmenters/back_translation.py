import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from random import Random
from typing import TYPE_CHECKING, Any

import regex
from pydantic import Field, PositiveInt, model_validator

from augbench.common.settings import Asset
from augbench.engines.hardware import Device
from augbench.engines.settings import ModelName, opus_model
from augbench.text import lexicon
from augbench.text.language import reads_as
from augbench.text.segmenting import sentences
from augbench.transforms.augmenters.base import (
    Rejected,
    Request,
    TextOrRejection,
    installed_version,
)
from augbench.transforms.augmenters.form import CELL
from augbench.transforms.augmenters.model_based import ModelAugmenter, checked, spliced

if TYPE_CHECKING:
    from augbench.engines.translator import Hypothesis, Translator

TEXTS_AT_ONCE = {"cpu": 256, "cuda": 4096}
# An output may be half or twice as long as its source, give or take these characters.
LENGTH_SLACK = 10
# A round trip has at least this share of its source's content words, by their first letters.
LEAST_KEPT, STEM = 0.4, 4
_WORD = regex.compile(r"\p{L}+")

#: A sentence's usable round trips with their log-probabilities, or why there are none.
Options = list[tuple[str, float]] | Rejected


class BackTranslation(ModelAugmenter):
    """Translates each sentence into another language and back."""

    name: str = "back_translation"
    #: The other language's code.
    pivot: str = Field("de", min_length=2)
    #: OPUS-MT or T5-style models. By default OPUS-MT's pair for the pivot.
    forward: ModelName = ""
    backward: ModelName = ""
    #: Put before each sentence, such as OPUS-MT's `>>cmn_Hans<< `. T5 is told its task unasked.
    forward_prefix: str | None = None
    backward_prefix: str | None = None
    beams: PositiveInt = 4
    #: Copy k is the k-th best round trip; with `faithful` every copy is the best. True draws
    #: each copy from the beams instead, in proportion to their probabilities.
    sample: bool = False
    version, faithful_version = 2, 1
    citation = "Sennrich, Haddow and Birch 2016"

    @model_validator(mode="before")
    @classmethod
    def _opus_by_default(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        pivot = given.get("pivot", "de")
        return {"forward": opus_model("en", pivot), "backward": opus_model(pivot, "en"), **given}

    def assets(self) -> list[Asset]:
        return [Asset(self.forward), Asset(self.backward)]

    def identity(self, device: Device) -> dict[str, Any]:
        judges = {
            "stop_words": lexicon.stop_words_digest(),
            "py3langid": installed_version("py3langid"),
        }
        return super().identity(device) | ({} if self.faithful else judges)

    def engines(self, device: Device) -> list["Translator"]:
        from augbench.engines.translator import Translator

        return [self.engine(Translator, name, device) for name in (self.forward, self.backward)]

    def rewrite(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[TextOrRejection]]]:
        engines = self.engines(device)
        families = [
            list(own) for _, own in groupby(range(len(requests)), lambda i: requests[i].text)
        ]
        families.sort(key=lambda own: -len(requests[own[0]].text))
        at_once = TEXTS_AT_ONCE[engines[0].device]
        for start in range(0, len(families), at_once):
            rows = [row for own in families[start : start + at_once] for row in own]
            spans = {
                text: self._sentences(text) for text in {requests[row].text: None for row in rows}
            }
            pieces = {text[a:b]: None for text, own in spans.items() for a, b in own}
            options = self._round_trips(list(pieces), *engines)
            yield (
                rows,
                [self._copy(requests[row], spans[requests[row].text], options) for row in rows],
            )

    def _sentences(self, text: str) -> list[tuple[int, int]]:
        """A translator would turn a tab into a space."""
        if self.faithful:
            return sentences(text)
        cells = [(cell.start(), sentences(cell[0])) for cell in CELL.finditer(text)]
        return [(offset + start, offset + end) for offset, own in cells for start, end in own]

    def _round_trips(
        self, pieces: list[str], forward: "Translator", backward: "Translator"
    ) -> dict[str, Options]:
        there, back = self.forward_prefix, self.backward_prefix
        there = forward.prefix("en", self.pivot) if there is None else there
        back = backward.prefix(self.pivot, "en") if back is None else back
        options: dict[str, Options] = {}
        pivots = {}
        for piece, found in zip(
            pieces, forward.stored([there + p for p in pieces], self.beams), strict=True
        ):
            options[piece] = usable = _usable([(_whole(piece, one), one) for one in found])
            if not isinstance(usable, Rejected):
                pivots[piece] = usable[0][0]
        returned = backward.stored([back + pivot for pivot in pivots.values()], self.beams)
        for (piece, pivot), found in zip(pivots.items(), returned, strict=True):
            options[piece] = _usable([(self._judged(piece, pivot, one), one) for one in found])
        return options

    def _judged(self, source: str, pivot: str, found: "Hypothesis") -> TextOrRejection:
        if isinstance(text := _whole(source, found), Rejected):
            return text
        if not len(source) / 2 - LENGTH_SLACK <= len(text) <= 2 * len(source) + LENGTH_SLACK:
            return Rejected("too long or short")
        if text == pivot != source:
            return Rejected("not translated back")
        if self.faithful:
            return text
        new = _words(text) - _words(source)
        # One word that stayed as it was translated would drown among the English ones.
        if any(reads_as(self.pivot, sorted(own)) for own in (new, new & _words(pivot))):
            return Rejected("not translated back")
        if not self.words(source).survive_in(text):
            return Rejected("lost protected text")
        return Rejected("invented text") if _strays(source, text) else text

    def _copy(
        self, request: Request, spans: list[tuple[int, int]], options: dict[str, Options]
    ) -> TextOrRejection:
        rng, new = Random(request.copy_seed), []
        for start, end in spans:
            source = request.text[start:end]
            if isinstance(own := options[source], Rejected):
                return own
            if self.sample:
                [text] = rng.choices(
                    [text for text, _ in own], [math.exp(score) for _, score in own]
                )
            elif self.faithful:
                text = own[0][0]
            else:
                others = list(dict.fromkeys(text for text, _ in own if text != source)) or [source]
                text = others[(request.copy - 1) % len(others)]
            new.append(((start, end), text))
        copy = spliced(request.text, new)
        # A user's pattern may reach across sentences.
        return (
            copy if self.words(request.text).survive_in(copy) else Rejected("lost protected text")
        )


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _stems(text: str, all_words: bool = False) -> set[str]:
    return {word[:STEM] for word in _words(text) if all_words or not lexicon.is_stop_word(word)}


def _strays(source: str, text: str) -> bool:
    """Whether a round trip says something else, or adds a sentence of its own."""
    # A single content word may well become its synonym, so then most of all words must stay.
    all_words = len(_stems(source)) < 2
    least = 1 - LEAST_KEPT if all_words else LEAST_KEPT
    wanted = _stems(source, all_words)
    found = [_stems(text[start:end], all_words) for start, end in sentences(text)]
    added = len(found) > 1 and any(own and own.isdisjoint(wanted) for own in found)
    return added or len(wanted & set().union(*found)) < least * len(wanted)


def _whole(source: str, found: "Hypothesis") -> TextOrRejection:
    text = checked(source, found.text)
    return text if found.complete or isinstance(text, Rejected) else Rejected("truncated")


def _usable(judged: list[tuple[TextOrRejection, "Hypothesis"]]) -> Options:
    usable = [(text, found.score) for text, found in judged if not isinstance(text, Rejected)]
    faults = [text for text, _ in judged if isinstance(text, Rejected)]
    return usable or (faults[0] if faults else Rejected("too long for the model"))
