"""What the augmenters that run a language model share: engines, pieces and checks on output."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

import regex

from augbench.augmenters.base import Outcome, Rejected, Request
from augbench.augmenters.edits import CarefulAugmenter
from augbench.engines.hardware import Device
from augbench.engines.settings import Precision

if TYPE_CHECKING:
    from augbench.engines.base import Engine

AnyEngine = TypeVar("AnyEngine", bound="Engine")

# A full stop after one or two letters, or after a usual abbreviation, ends no sentence.
_SENTENCE_BREAK = regex.compile(
    r"""(?<=[.!?]["'”’)]?)(?<!\b(?:\p{L}|mrs?|ms|dr|st|vs|inc|corp|co|ltd|jr|no)\.)\s+(?=[^.!?\s])|\s*\n\s*""",
    regex.IGNORECASE,
)
_SPECIAL = regex.compile(
    r"\[(?:MASK|UNK|CLS|SEP|PAD)\]|</?(?:s|unk|pad|mask|extra_id_\d+)>|<\|\w+\|>|[Ġ▁\ufffd]|(?<!\S)##\w"
)
# Up to eight words four times running, or a run of characters six times.
_LOOP = regex.compile(r"(?<!\S)((?:\S+\s+){1,8}?)\1{3}|(\S{2,20}?)\2{5}", regex.IGNORECASE)


@lru_cache(maxsize=2)
def _engine(kind: Any, name: str, precision: Precision, device: Device, fingerprint: object) -> Any:
    return kind(name, precision, device)


class ModelAugmenter(CarefulAugmenter):
    #: `auto` is the hardware's fastest, if the model's output survives it.
    precision: Precision = "auto"
    needs_english = True

    def engine(self, kind: type[AnyEngine], name: str, device: Device) -> AnyEngine:
        """Kept between calls, since loading takes longer than a few texts do."""
        from augbench.downloads.models import local_fingerprint

        return _engine(cast(Any, kind), name, self.precision, device, local_fingerprint(name))

    def engines(self, device: Device) -> Sequence["Engine"]:
        raise NotImplementedError

    def rewrite(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[Outcome]]]:
        """As `generate`, for one or more texts that have letters. The output is checked here."""
        raise NotImplementedError

    def identity(self, device: Device) -> dict[str, Any]:
        """Models count by their contents, not by their names or folders."""
        names = {asset.name for asset in self.assets()}
        own = {
            k: v
            for k, v in super().identity(device).items()
            if not (isinstance(v, str) and v in names)
        }
        return own | {
            "precision": None,
            "engines": [engine.identity for engine in self.engines(device)],
        }

    def generate(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[Outcome]]]:
        # A model would invent words for a text that has none.
        worded = [place for place, request in enumerate(requests) if has_letters(request.text)]
        if wordless := sorted(set(range(len(requests))) - set(worded)):
            yield wordless, [requests[place].text for place in wordless]
        for done, outcomes in self.rewrite([requests[i] for i in worded], device) if worded else ():
            places = [worded[i] for i in done]
            pairs = zip(places, outcomes, strict=True)
            yield places, [checked(requests[place].text, outcome) for place, outcome in pairs]


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def checked(source: str, output: Outcome) -> Outcome:
    """Rejects faults that the source does not have itself."""
    if isinstance(output, Rejected):
        return output
    if not has_letters(output):
        return Rejected("empty")
    for reason, fault in (("special token", _SPECIAL), ("looping", _LOOP)):
        if len(fault.findall(f"{output} ")) > len(fault.findall(f"{source} ")):
            return Rejected(reason)
    return output


def sentences(text: str, longest: int = 400) -> list[tuple[int, int]]:
    """Spans without the space around them. An overlong sentence is divided between words."""
    breaks = [end for match in _SENTENCE_BREAK.finditer(text) for end in match.span()]
    ends = [0, *breaks, len(text)]
    piece = regex.compile(rf"\S(?:.{{0,{longest - 2}}}\S)?(?=\s|$)|\S+")
    return [
        match.span()
        for start, end in zip(ends[::2], ends[1::2], strict=True)
        for match in piece.finditer(text, start, end)
    ]


def spliced(text: str, new: Iterable[tuple[tuple[int, int], str]]) -> str:
    """The text with each span replaced, and all between the spans kept."""
    parts, position = [], 0
    for (start, end), replacement in new:
        parts += [text[position:start], replacement]
        position = end
    return "".join(parts) + text[position:]
