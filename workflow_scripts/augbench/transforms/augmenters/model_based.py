"""What the augmenters that run a language model share: engines, and checks on output."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import regex

from augbench.engines.hardware import Device
from augbench.engines.settings import Precision
from augbench.text.segmenting import has_letters
from augbench.transforms.augmenters.base import Rejected, Request, TextOrRejection
from augbench.transforms.augmenters.edits import CarefulAugmenter

if TYPE_CHECKING:
    from augbench.engines.base import Engine

_SPECIAL = regex.compile(
    r"\[(?:MASK|UNK|CLS|SEP|PAD)\]|</?(?:s|unk|pad|mask|extra_id_\d+)>|<\|\w+\|>|[Ġ▁\ufffd]|(?<!\S)##\w"
)
# Up to eight words four times running, or a run of characters six times.
_LOOP = regex.compile(r"(?<!\S)((?:\S+\s+){1,8}?)\1{3}|(\S{2,20}?)\2{5}", regex.IGNORECASE)


class ModelAugmenter(CarefulAugmenter):
    #: `auto` is the hardware's fastest, if the model's output survives it.
    precision: Precision = "auto"
    needs_english = True

    def engine[AnyEngine: Engine](
        self, kind: type[AnyEngine], name: str, device: Device
    ) -> AnyEngine:
        from augbench.engines.pretrained import kept

        return kept(kind, name, self.precision, device)

    def engines(self, device: Device) -> Sequence["Engine"]:
        raise NotImplementedError

    def rewrite(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[TextOrRejection]]]:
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
    ) -> Iterator[tuple[Sequence[int], Sequence[TextOrRejection]]]:
        # A model would invent words for a text that has none.
        worded = [place for place, request in enumerate(requests) if has_letters(request.text)]
        if wordless := sorted(set(range(len(requests))) - set(worded)):
            yield wordless, [requests[place].text for place in wordless]
        for done, outcomes in self.rewrite([requests[i] for i in worded], device) if worded else ():
            places = [worded[i] for i in done]
            pairs = zip(places, outcomes, strict=True)
            yield places, [checked(requests[place].text, outcome) for place, outcome in pairs]


def checked(source: str, output: TextOrRejection) -> TextOrRejection:
    """Rejects faults that the source does not have itself."""
    if isinstance(output, Rejected):
        return output
    if not has_letters(output):
        return Rejected("empty")
    for reason, fault in (("special token", _SPECIAL), ("looping", _LOOP)):
        if len(fault.findall(f"{output} ")) > len(fault.findall(f"{source} ")):
            return Rejected(reason)
    return output


def spliced(text: str, new: Iterable[tuple[tuple[int, int], str]]) -> str:
    """The text with each span replaced, and all between the spans kept."""
    parts, position = [], 0
    for (start, end), replacement in new:
        parts += [text[position:start], replacement]
        position = end
    return "".join(parts) + text[position:]
