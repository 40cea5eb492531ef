"""A decoding loop's state: a cache that grows in place, filled once for each distinct text.

This is the only module that builds on transformers' cache classes.
"""

from collections.abc import Sequence
from inspect import signature
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer

from augbench.engines.batching import token_batches
from augbench.engines.pretrained import Pretrained
from augbench.engines.prompts import Prompt

# Prompts are read in groups of similar length, of this many tokens, to spare padding.
READ_AT_ONCE = {"cpu": 256, "cuda": 16_384}


class RoomyLayer(DynamicLayer):
    """Keys and values in buffers with room for all later tokens. The batch may shrink."""

    def __init__(self, like: DynamicLayer, rows: int, filled: int, room: int) -> None:
        super().__init__()
        self.lazy_initialization(like.keys, like.values)
        self.buffers = [
            states.new_zeros(rows, states.shape[1], filled + room, states.shape[3])
            for states in (like.keys, like.values)
        ]
        self.keys, self.values = (buffer[:, :, :filled] for buffer in self.buffers)

    def take(self, read: DynamicLayer, sources: torch.Tensor, rows: torch.Tensor) -> None:
        for buffer, states in zip(self.buffers, (read.keys, read.values), strict=True):
            buffer[rows, :, : states.shape[2]] = states[sources]

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> tuple:
        length = self.keys.shape[2] + 1
        self.keys, self.values = (buffer[: len(keys), :, :length] for buffer in self.buffers)
        self.keys[:, :, -1:], self.values[:, :, -1:] = keys, values
        return self.keys, self.values


class Decoding:
    """`hidden` holds each unfinished row's latest vector."""

    def __init__(self, network: Any, model: Pretrained, prompts: Sequence[Prompt]) -> None:
        self.network, device = network, network.device
        # transformers is renaming this argument, model by model.
        self.cache_argument = (
            "cache" if "cache" in signature(network.forward).parameters else "past_key_values"
        )
        longest: dict[tuple[int, ...], int] = {}
        for prompt in prompts:
            longest[prompt.tokens] = max(prompt.length, longest.get(prompt.tokens, 0))
        self.seen, room = max(longest.values()), max(prompt.new for prompt in prompts)
        self.positions = torch.tensor([prompt.length for prompt in prompts], device=device)
        self.hidden = torch.empty(len(prompts), network.config.hidden_size, device=device)
        layers: list[RoomyLayer] = []
        texts = list(longest)
        for batch in token_batches(list(longest.values()), READ_AT_ONCE[device.type]):
            number = {texts[text]: place for place, text in enumerate(batch)}
            tokens, mask = model.padded([list(text[: longest[text]]) for text in number], device)
            self.cache = Cache(layer_class_to_replicate=DynamicLayer)
            read = self._forward(tokens, attention_mask=mask)
            pairs = [(number[p.tokens], row) for row, p in enumerate(prompts) if p.tokens in number]
            sources, rows = torch.tensor(pairs, device=device).T
            self.hidden[rows] = read[sources, self.positions[rows] - 1].float()
            layers = layers or [
                RoomyLayer(own, len(prompts), self.seen, room) for own in self.cache.layers
            ]
            for layer, own in zip(layers, self.cache.layers, strict=True):
                layer.take(own, sources, rows)
        self.cache = Cache(layers)
        # Each row sees its own prompt and its new tokens, but not the rest of the shared text.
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
