from collections.abc import Iterator, Sequence

from augbench.augmenters.base import Request, TextAugmenter
from augbench.engines.hardware import Device

DUPLICATE = "duplicate"


class Duplicate(TextAugmenter):
    """Repeats each row unchanged: the control that every study gets."""

    name: str = DUPLICATE

    def generate(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[str]]]:
        yield range(len(requests)), [request.text for request in requests]
