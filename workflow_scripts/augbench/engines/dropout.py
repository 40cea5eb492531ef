"""Dropout that gives each row of a batch a random stream of its own."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


class DropoutByRow(TorchFunctionMode):
    """Within it, a row's masks do not depend on the rows beside it."""

    def __init__(self, seeds: Sequence[int], device: str) -> None:
        super().__init__()
        self.streams = [torch.Generator(device).manual_seed(seed) for seed in seeds]

    def __torch_function__(
        self, function: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        own = self._dropout if function is torch.nn.functional.dropout else function
        return own(*args, **kwargs or {})

    def _dropout(
        self, values: torch.Tensor, p: float, training: bool, inplace: bool
    ) -> torch.Tensor:
        if not training or not p:
            return values
        masks = torch.empty_like(values, memory_format=torch.contiguous_format)
        rows = masks.view(-1).tensor_split(len(self.streams))
        for mask, stream in zip(rows, self.streams, strict=True):
            mask.bernoulli_(1 - p, generator=stream)
        return masks.div_(1 - p).mul_(values)
