"""Nucleus sampling with a random stream for each row, alone and inside `generate`."""

from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, LogitsProcessorList

from augbench.engines.prompts import Prompt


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


def generated(
    model: Any, prompts: Sequence[Prompt], ends: Collection[int], top_p: float, temperature: float
) -> list[list[int]]:
    """Each prompt's new tokens, from transformers' own loop, which suits every model."""
    streams = [np.random.default_rng(prompt.seed) for prompt in prompts]

    def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        tokens = sample(logits, streams, top_p, temperature)
        return torch.zeros_like(logits).scatter_(1, tokens[:, None], 1)

    width = max(prompt.length for prompt in prompts)
    rows = [(-1,) * (width - p.length) + p.tokens[: p.length] for p in prompts]
    padded = torch.tensor(rows, device=model.device)
    # A model's own settings may add penalties, which would make this differ from the other loop.
    model.generation_config = GenerationConfig(eos_token_id=list(ends) or None, pad_token_id=0)
    written = model.generate(
        padded.clamp(min=0),
        attention_mask=(padded >= 0).long(),
        max_new_tokens=max(prompt.new for prompt in prompts),
        logits_processor=LogitsProcessorList([choose]),
        use_cache=True,
    )
    pairs = zip(written[:, width:].tolist(), prompts, strict=True)
    return [list(takewhile(lambda token: token not in ends, new[: p.new])) for new, p in pairs]
