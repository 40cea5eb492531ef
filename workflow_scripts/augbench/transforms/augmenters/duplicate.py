from collections.abc import Iterator, Sequence

from augbench.engines.hardware import Device
from augbench.transforms.augmenters.base import Request, TextAugmenter

DUPLICATE = "duplicate"
#: Its id under `balance`, where repeating rows is weighting their classes.
CLASS_WEIGHTS = "class_weights"


class Duplicate(TextAugmenter):
    """Repeats each row unchanged: the control that every study gets."""

    name: str = DUPLICATE

    def generate(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[str]]]:
        yield range(len(requests)), [request.text for request in requests]
