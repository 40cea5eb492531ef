from collections.abc import Iterator, Sequence

from augbench.engines.hardware import Device
from augbench.transforms.augmenters.base import Request, TextAugmenter


class Duplicate(TextAugmenter):
    """Repeats each row unchanged: the control that every study gets."""

    name: str = "duplicate"
    is_control = True

    def generate(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[str]]]:
        yield range(len(requests)), [request.text for request in requests]


def control_for(balance: bool) -> Duplicate:
    """Repeating the rare classes' rows is weighting those classes."""
    return Duplicate(id="class_weights") if balance else Duplicate()
