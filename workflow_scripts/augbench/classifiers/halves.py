"""Runs an encoder whose lower layers are frozen, for fine-tuning."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from augbench.engines.batching import token_batches
from augbench.engines.pretrained import Pretrained

#: Their layers know nothing of positions, so several texts can pass as one under a mask.
PACKED_TYPES = ("bert", "roberta", "xlm-roberta", "camembert")
# A batch is run in parts of this many tokens. Attention costs the square of a packed part's.
PART_TOKENS = {"cpu": 320, "cuda": 4096}
KEPT_BYTES = 500_000_000

Ids = Sequence[int]


class Halves(nn.Module):
    def __init__(self, model: Pretrained, frozen: float) -> None:
        """`frozen` is the share of the layers that are not trained."""
        super().__init__()
        self.padded, self.body = model.padded, model.load_torch("AutoModel", "cpu", "float32")
        depth = self.body.config.num_hidden_layers
        stacks = (own for own in self.body.modules() if isinstance(own, nn.ModuleList))
        layers, split = list(next((s for s in stacks if len(s) == depth), [])), int(frozen * depth)
        self.lower, self.upper = layers[:split], layers[split:]
        # A model that shares one layer among all depths trains all but its word vectors.
        self.body.requires_grad_(not layers).get_input_embeddings().requires_grad_(False)
        for layer in self.upper:
            layer.requires_grad_(True)
        for name, weight in self.body.named_parameters():
            weight.requires_grad_(weight.requires_grad and "pooler" not in name)
        self.packs = model.config.get("model_type") in PACKED_TYPES
        for layer in self.upper if self.packs else ():
            # It would draw a number for every pair of tokens in a part.
            layer.attention.self.dropout.p = 0.0
        self.identity = (model.fingerprint, split)

    def train(self, mode: bool = True) -> "Halves":
        super().train(mode)
        for module in (self.body.embeddings, *self.lower) if self.packs else self.lower:
            module.eval()
        return self

    def forward(self, texts: Sequence[Ids]) -> list[tuple[list[int], torch.Tensor]]:
        """Parts of the batch: positions in `texts`, and their texts x tokens x width."""
        lengths, device = list(map(len, texts)), self.body.device
        if not self.packs:
            parts = token_batches(lengths, PART_TOKENS[device.type])
            padded = (self.padded([list(texts[row]) for row in rows], device) for rows in parts)
            found = (self.body(ids, attention_mask=mask).last_hidden_state for ids, mask in padded)
            return list(zip(parts, found, strict=True))
        states = _packed(self.upper, self._below(texts))
        return [(list(range(len(texts))), pad_sequence(states, batch_first=True))]

    def _below(self, texts: Sequence[Ids]) -> list[torch.Tensor]:
        """What the frozen layers make of each text. It reads no label, so all folds share it."""
        device = self.body.device
        kept = _kept(self.identity, device, torch.is_autocast_enabled(device.type))
        new = list({tuple(ids): None for ids in texts if tuple(ids) not in kept})
        with torch.inference_mode(False), torch.no_grad():
            words = [self.body.embeddings(torch.tensor([ids], device=device))[0] for ids in new]
            found = dict(zip(new, _packed(self.lower, words), strict=True))
        states = [found[ids] if ids in found else kept[ids] for ids in map(tuple, texts)]
        if kept.size < KEPT_BYTES:
            kept.update(found)
            kept.size += sum(own.nbytes for own in found.values())
        return states


class _Kept(dict[tuple[int, ...], torch.Tensor]):
    size = 0


@lru_cache(maxsize=1)
def _kept(*identity: Any) -> _Kept:
    return _Kept()


def _packed(layers: Sequence[nn.Module], states: list[torch.Tensor]) -> list[torch.Tensor]:
    """Passes texts of any lengths through the layers, without padding."""
    if not states:
        return []
    device, lengths, found = states[0].device, np.array(list(map(len, states))), []
    count = -(-lengths.sum() // PART_TOKENS[device.type])
    part_of = (lengths.cumsum() - lengths / 2) * count // lengths.sum()
    for part in np.unique(part_of):
        rows = np.flatnonzero(part_of == part)
        owners = torch.as_tensor(rows.repeat(lengths[rows]), device=device)
        hidden = torch.cat([states[row] for row in rows])[None]
        mask = torch.where(owners == owners[:, None], 0.0, -torch.inf).to(hidden.dtype)
        for layer in layers:
            hidden = layer(hidden, mask[None, None])
        found += hidden[0].split(lengths[rows].tolist())
    return found
