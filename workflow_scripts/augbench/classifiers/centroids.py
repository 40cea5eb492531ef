"""A sentence encoder under a head of one vector per class, in torch."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn.functional import normalize

from augbench.classifiers.halves import Halves
from augbench.classifiers.logistic import CERTAIN
from augbench.classifiers.training import Network
from augbench.engines.batching import is_out_of_memory
from augbench.engines.encoder import Encoder

WARM_UP, HEAD_RATE, WEIGHT_DECAY = 0.1, 10, 0.01


class Centroids(Network):
    def __init__(
        self,
        encoder: Encoder,
        classes: int,
        multi_label: bool,
        learning_rate: float,
        frozen: float,
        halved: bool,
    ) -> None:
        """If `halved`, products are taken in bfloat16. The weights stay in float32."""
        super().__init__(multi_label)
        self.learning_rate, self.halves = learning_rate, Halves(encoder.model, frozen)
        self.pooling, self.pieces, self.halved = encoder.pooling, 1, halved
        width = self.pooling(np.ones((1, 1, self.body.config.hidden_size), np.float32), [1]).size
        self.vectors = nn.Parameter(torch.zeros(classes, width))
        self.bias = nn.Parameter(torch.zeros(classes), requires_grad=multi_label)
        self.scale = 20 if classes >= 20 else 10 if classes >= 8 or multi_label else 5

    @property
    def body(self) -> nn.Module:
        return self.halves.body

    def embedded(self, texts: np.ndarray) -> torch.Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, self.halved):
            parts = self.halves(texts)
        # Dense modules are not trained, and go into the export as they are.
        pooled = [self.pooling(own.float(), list(map(len, texts[rows]))) for rows, own in parts]
        return normalize(torch.cat(pooled))[np.argsort(np.concatenate([own[0] for own in parts]))]

    def learn(self, inputs: np.ndarray, targets: torch.Tensor) -> None:
        """After running out of memory, a batch's gradient is summed over ever more pieces."""
        while True:
            try:
                for rows in np.array_split(np.arange(len(inputs)), min(self.pieces, len(inputs))):
                    (self.loss(inputs[rows], targets[rows]) * (len(rows) / len(inputs))).backward()
                return
            except RuntimeError as error:
                if self.pieces >= len(inputs) or not is_out_of_memory(error):
                    raise
            self.pieces *= 2
            self.zero_grad()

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
        own = {"params": head, "lr": HEAD_RATE * self.learning_rate, "weight_decay": 0.0}
        optimiser = torch.optim.AdamW(
            [{"params": body}, own], self.learning_rate, weight_decay=WEIGHT_DECAY, fused=True
        )
        warm = max(round(WARM_UP * updates), 1)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda done: min((done + 1) / warm, (updates - done) / (updates + 1 - warm))
        )

        def update() -> None:
            nn.utils.clip_grad_norm_(body + head, 1.0, foreach=True)
            optimiser.step()
            schedule.step()

        return update
