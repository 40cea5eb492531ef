"""A sentence encoder under a head of one vector per class, in torch."""

from collections.abc import Callable
from itertools import count

import numpy as np
import torch
from torch import nn
from torch.nn.functional import normalize

from augbench.classifiers.logistic import CERTAIN
from augbench.classifiers.training import Network, adam_for
from augbench.engines.batching import token_batches
from augbench.engines.encoder import Encoder
from augbench.engines.pooling import Dense

# A batch is run in parts of similar length, of this many tokens, to spare padding.
PART_TOKENS = {"cpu": 320, "cuda": 16_384}
WARM_UP, HEAD_RATE, WEIGHT_DECAY = 0.1, 10, 0.01
#: The encoder's poolings, with gradients. Texts are padded at the right.
POOLINGS: dict[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    "mean": lambda hidden, mask: (hidden * mask).sum(1) / mask.sum(1),
    "cls": lambda hidden, mask: hidden[:, 0],
    "max": lambda hidden, mask: hidden.masked_fill(mask == 0, -torch.inf).amax(1),
    "lasttoken": lambda hidden, mask: hidden.take_along_dim(mask.sum(1, True) - 1, 1)[:, 0],
}


class Centroids(Network):
    def __init__(
        self, encoder: Encoder, classes: int, multi_label: bool, learning_rate: float
    ) -> None:
        super().__init__(multi_label)
        self.padded, self.learning_rate = encoder.model.padded, learning_rate
        self.pooling = encoder.pooling
        self.body = encoder.model.load_torch("AutoModel", "cpu", "float32")
        # They are half of a small encoder, and a few hundred rows would move only a few of them.
        self.body.get_input_embeddings().requires_grad_(False)
        for name, weight in self.body.named_parameters():
            weight.requires_grad_(weight.requires_grad and "pooler" not in name)
        width = self.pooling(np.ones((1, 1, self.body.config.hidden_size), np.float32), [1]).size
        self.vectors = nn.Parameter(torch.zeros(classes, width))
        self.bias = nn.Parameter(torch.zeros(classes), requires_grad=multi_label)
        self.scale = 20 if classes >= 20 else 10 if classes >= 8 or multi_label else 5

    def embedded(self, texts: np.ndarray) -> torch.Tensor:
        parts, pooled = token_batches(list(map(len, texts)), PART_TOKENS[self.device.type]), []
        for rows in parts:
            tokens, mask = self.padded(texts[rows].tolist(), self.device)
            hidden = self.body(tokens, attention_mask=mask).last_hidden_state
            pooled.append(POOLINGS[self.pooling.mode](hidden, mask[..., None]))
        vectors = torch.cat(pooled)
        for layer in self.pooling.layers:
            vectors = _dense(layer, vectors) if isinstance(layer, Dense) else normalize(vectors)
        return normalize(vectors)[np.argsort(np.concatenate(parts))]

    def forward(self, texts: np.ndarray) -> torch.Tensor:
        return self.embedded(texts) @ self.head() + self.bias

    def head(self) -> torch.Tensor:
        return self.scale * normalize(self.vectors).T

    @torch.no_grad()
    def start_from(self, vectors: np.ndarray, targets: np.ndarray) -> None:
        """Each class starts at its rows' mean, seen from the mean of all rows."""
        units, marks = (torch.tensor(a, device=self.device) for a in (vectors, targets))
        sizes = marks.sum(0)
        self.vectors.copy_(normalize(marks.T @ (units - units.mean(0))))
        if self.multi_label:
            prior = ((sizes + 0.5) / (len(marks) + 1)).logit()
            self.bias.copy_(prior - (units @ self.head()).mean(0))
        self.vectors[(sizes == 0) | (sizes == len(marks))] = self.vectors.shape[1] ** -0.5
        self.bias[sizes == 0], self.bias[sizes == len(marks)] = -CERTAIN, CERTAIN

    def trained(self) -> dict[str, torch.Tensor]:
        return {name: w for name, w in self.body.named_parameters() if w.requires_grad}

    def updater(self, updates: int) -> Callable[[], None]:
        body, head = list(self.trained().values()), [self.vectors] + [self.bias] * self.multi_label
        step_body, step_head, steps = adam_for(body, decay=WEIGHT_DECAY), adam_for(head), count(1)
        warm = max(round(WARM_UP * updates), 1)

        def update() -> None:
            step = next(steps)
            rate = self.learning_rate * min(
                step / warm, (updates + 1 - step) / (updates + 1 - warm)
            )
            nn.utils.clip_grad_norm_(body + head, 1.0, foreach=True)
            step_body(rate)
            step_head(HEAD_RATE * rate)

        return update


def _dense(layer: Dense, vectors: torch.Tensor) -> torch.Tensor:
    """It is not trained, and goes into the export as it is."""
    weights = {name: vectors.new_tensor(array) for name, array in layer.weights.items()}
    linear = vectors @ weights["linear.weight"].T + weights.get("linear.bias", 0)
    return getattr(nn, layer.activation)()(linear)
