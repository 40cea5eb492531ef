"""The BiLSTM in torch.

On a CPU, torch's LSTM is fast only on padded batches, but a bidirectional one would read the
padding first on its way back. So each direction is an LSTM of its own, and the backward one is
given each text reversed, with the padding still at the end.
"""

import re
from collections.abc import Callable, Mapping
from typing import Self

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from augbench.classifiers.training import Network
from augbench.engines.batching import token_batches

# A batch is run in parts of similar length, of this many words, to spare padding.
PART_WORDS = {"cpu": 640, "cuda": 65_536}


class Recurrent(Network):
    def __init__(
        self,
        words: int,
        classes: int,
        multi_label: bool,
        dropout: float,
        learning_rate: float,
        *,
        width: int,
        hidden: int,
        layers: int,
    ) -> None:
        super().__init__(multi_label)
        self.dropout, self.learning_rate = dropout, learning_rate
        self.embedding = nn.Embedding(words, width)
        self.layers = nn.ModuleList(
            nn.ModuleList(nn.LSTM(inputs, hidden, batch_first=True) for _ in range(2))
            for inputs in [width] + [2 * hidden] * (layers - 1)
        )
        self.output = nn.Linear(4 * hidden, classes)
        # torch's own range of 1 would drown what ten epochs can teach a word.
        nn.init.uniform_(self.embedding.weight, -0.05, 0.05)

    def updater(self, updates: int) -> Callable[[], None]:
        return torch.optim.Adam(self.parameters(), self.learning_rate, eps=1e-7, fused=True).step

    def forward(self, texts: np.ndarray) -> torch.Tensor:
        lengths = np.array([len(text) for text in texts])
        parts = token_batches(lengths.tolist(), PART_WORDS[self.device.type])
        padded = [
            [text + [0] * (lengths[rows[0]] - len(text)) for text in texts[rows]] for rows in parts
        ]
        # One look-up for all parts, as each has a gradient of the whole table's size.
        words = torch.as_tensor(np.concatenate(padded, axis=None), device=self.device)
        vectors = self.embedding(words).split([len(own) * len(own[0]) for own in padded])
        channels = vectors[0].new_ones(len(texts), 1, self.embedding.embedding_dim)
        channels = functional.dropout(channels, self.dropout, self.training)
        pooled = [
            self._pooled(own.unflatten(0, (len(rows), -1)) * channels[rows], lengths[rows])
            for own, rows in zip(vectors, parts, strict=True)
        ]
        return self.output(torch.cat(pooled)[np.argsort(np.concatenate(parts))])

    def _pooled(self, signal: torch.Tensor, lengths: np.ndarray) -> torch.Tensor:
        """The mean and the maximum of the last layer over each text's own words."""
        count, steps = signal.shape[:2]
        sizes = torch.as_tensor(lengths, device=self.device)[:, None]
        places = torch.arange(count * steps, device=self.device).view(count, steps)
        mirror = (places[:, :1] + (sizes - 1 - places[0]) % steps).flatten()

        def mirrored(values: torch.Tensor) -> torch.Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view(values.shape)

        for forward, backward in self.layers:
            signal = torch.cat([forward(signal)[0], mirrored(backward(mirrored(signal))[0])], 2)
        real = (places[0] < sizes)[..., None]
        # An LSTM's outputs lie above -1.
        return torch.cat([(signal * real).sum(1) / sizes, signal.where(real, -1).amax(1)], 1)

    def arrays(self) -> dict[str, np.ndarray]:
        return {_saved_name(name): array for name, array in super().arrays().items()}

    def loaded(self, arrays: Mapping[str, np.ndarray]) -> Self:
        return super().loaded({name: arrays[_saved_name(name)] for name in self.state_dict()})


def _saved_name(name: str) -> str:
    """Models are saved with the names of one bidirectional LSTM."""
    found = re.fullmatch(r"layers\.(\d+)\.(\d)\.(\w+)_l0", name)
    return f"lstm.{found[3]}_l{found[1]}{'_reverse' * int(found[2])}" if found else name
