"""Two TextCNN branches under a fusion head that teaches them both (Wang et al. 2020)."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn

from augbench.classifiers.convolution import ADADELTA, Convolutional
from augbench.classifiers.training import Network

LEAST = 1e-7


def disagreement(branch: torch.Tensor, fused: torch.Tensor) -> torch.Tensor:
    """The paper's H: binary cross-entropy on probabilities, with the head's as a soft label."""
    return nn.functional.binary_cross_entropy(branch.clamp(LEAST, 1 - LEAST), fused.detach())


class Fused(Network):
    """Its inputs have a column per branch."""

    def __init__(self, branches: Sequence[Convolutional], hidden: int, weight: float) -> None:
        first = branches[0]
        super().__init__(first.multi_label)
        self.branches, self.weight = nn.ModuleList(branches), weight
        self.head = nn.Sequential(
            nn.Linear(first.output.in_features * len(branches), hidden),
            nn.ReLU(),
            nn.Dropout(first.dropout),
            nn.Linear(hidden, first.output.out_features),
        ).to(first.device)

    def forward(self, inputs: np.ndarray) -> list[torch.Tensor]:
        """Each branch's logits, then the head's."""
        features = [own.features(texts) for own, texts in zip(self.branches, inputs.T, strict=True)]
        logits = [own.logits(found) for own, found in zip(self.branches, features, strict=True)]
        return [*logits, self.head(torch.cat(features, 1))]

    def terms(self, inputs: np.ndarray, targets: torch.Tensor) -> list[torch.Tensor]:
        """The cross-entropies of the branches and the head, then each branch's weighted H."""
        logits = self(inputs)
        *own, fused = map(self.activated, logits)
        entropies = [self.cross_entropy(one, targets) for one in logits]
        return entropies + [self.weight * disagreement(one, fused) for one in own]

    def loss(self, inputs: np.ndarray, targets: torch.Tensor) -> torch.Tensor:
        return torch.stack(self.terms(inputs, targets)).sum()

    def chances(self, inputs: np.ndarray) -> torch.Tensor:
        return torch.stack([self.activated(logits) for logits in self(inputs)]).mean(0)

    def updater(self, updates: int) -> Callable[[], None]:
        parts = [own.updater(updates) for own in self.branches]
        parts.append(torch.optim.Adadelta(self.head.parameters(), **ADADELTA).step)

        def update() -> None:
            for part in parts:
                part()

        return update
