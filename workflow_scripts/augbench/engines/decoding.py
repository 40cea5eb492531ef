"""The torch side of the causal engine: a cache that grows in place, and nucleus sampling."""

from collections.abc import Sequence
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from transformers.cache_utils import Cache, DynamicLayer

from augbench.engines.pretrained import Pretrained

if TYPE_CHECKING:
    from augbench.engines.causal import Prompt


class RoomyLayer(DynamicLayer):
    """Keys and values in buffers with room for all later tokens. The batch may shrink."""

    def __init__(self, filled: DynamicLayer, rows: torch.Tensor, room: int) -> None:
        super().__init__()
        self.lazy_initialization(filled.keys, filled.values)
        self.buffers = []
        for states in (filled.keys, filled.values):
            _, heads, length, width = states.shape
            self.buffers.append(states.new_empty(len(rows), heads, length + room, width))
            self.buffers[-1][:, :, :length] = states[rows]
        self.keys, self.values = (buffer[:, :, :length] for buffer in self.buffers)

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> tuple:
        length = self.keys.shape[2] + 1
        self.keys, self.values = (buffer[: len(keys), :, :length] for buffer in self.buffers)
        self.keys[:, :, -1:], self.values[:, :, -1:] = keys, values
        return self.keys, self.values


class Decoding:
    """`hidden` holds each unfinished row's latest vector."""

    def __init__(self, network: Any, model: Pretrained, prompts: Sequence["Prompt"]) -> None:
        self.network, device = network, network.device
        # transformers is renaming this argument, model by model.
        self.cache_argument = (
            "cache" if "cache" in signature(network.forward).parameters else "past_key_values"
        )
        longest: dict[tuple[int, ...], int] = {}
        for prompt in prompts:
            longest[prompt.tokens] = max(prompt.length, longest.get(prompt.tokens, 0))
        tokens, mask = model.padded(
            [list(text[:length]) for text, length in longest.items()], device
        )
        self.cache = Cache(layer_class_to_replicate=DynamicLayer)
        read = self._forward(tokens, attention_mask=mask)
        number = {text: row for row, text in enumerate(longest)}
        rows = torch.tensor([number[prompt.tokens] for prompt in prompts], device=device)
        room = max(prompt.new for prompt in prompts)
        self.cache = Cache([RoomyLayer(layer, rows, room) for layer in self.cache.layers])
        self.positions = torch.tensor([prompt.length for prompt in prompts], device=device)
        self.hidden = read[rows, self.positions - 1]
        # Each row sees its own prompt and its new tokens, but not the rest of the shared text.
        self.seen = tokens.shape[1]
        slots = torch.arange(self.seen + room, device=device)
        self.mask = (slots < self.positions[:, None]) | (slots >= self.seen)
        self.last_position = model.max_tokens - 1

    def advance(self, tokens: torch.Tensor) -> None:
        """Takes a token for each of the first rows, and drops the others."""
        self.seen += 1
        self.hidden = self._forward(
            tokens[:, None],
            attention_mask=self.mask[: len(tokens), : self.seen],
            position_ids=self.positions[: len(tokens), None].clamp(max=self.last_position),
        )[:, 0]
        self.positions += 1

    def _forward(self, tokens: torch.Tensor, **inputs: Any) -> torch.Tensor:
        inputs[self.cache_argument] = self.cache
        return self.network(tokens, use_cache=True, **inputs).last_hidden_state


def sample(
    logits: torch.Tensor, streams: Sequence[np.random.Generator], top_p: float, temperature: float
) -> torch.Tensor:
    """A token per row from its nucleus, by its own stream, without sorting.

    A token is in the nucleus if the likelier ones sum to less than `top_p`. So one is drawn
    from the whole distribution, and drawn again if it is outside.
    """
    if not temperature:
        return logits.argmax(1)
    probabilities = (logits if temperature == 1 else logits / temperature).softmax(1)
    tokens = torch.empty(len(logits), dtype=torch.long, device=logits.device)
    rows = torch.arange(len(logits), device=logits.device)
    while len(rows):
        totals = probabilities.cumsum(1)
        luck = totals.new_tensor([[streams[row].random()] for row in rows.tolist()])
        drawn = torch.searchsorted(totals, luck * totals[:, -1:]).clamp_(max=totals.shape[1] - 1)
        own = probabilities.gather(1, drawn)
        # Only likelier tokens are kept, which also leaves fewer to reject in the next draw.
        likelier = probabilities.mul_(probabilities > own)
        outside = likelier.sum(1) >= top_p
        tokens[rows] = drawn[:, 0]
        rows, probabilities = rows[outside], likelier[outside]
    return tokens
