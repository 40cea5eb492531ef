"""Kim's (2014) TextCNN in torch, computing only what its result depends on.

A filter's response is a sum over the words in its window, so each distinct word of a batch is
multiplied once. After the maximum over time, only one window per text and filter has a gradient.
Adadelta touches only the batch's words. The result is the plain network's, step for step.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import dropout, embedding_bag
from torch.optim.adadelta import adadelta

from augbench.classifiers.training import Network
from augbench.classifiers.vocabulary import UNKNOWN

ADADELTA = {"lr": 1.0, "rho": 0.95, "eps": 1e-6, "weight_decay": 0.0, "maximize": False}
OUTPUT_NORM = 3
MAXIMUM = 2


class Convolutional(Network):
    table: torch.Tensor
    offsets: torch.Tensor
    owners: torch.Tensor

    def __init__(
        self,
        table: np.ndarray,
        classes: int,
        multi_label: bool,
        *,
        frozen: bool,
        widths: Sequence[int],
        filters: int,
        dropout: float,
    ) -> None:
        """`table` has a vector per word. That of `UNKNOWN` is zero and is the padding too."""
        super().__init__(multi_label)
        self.frozen, self.dropout = frozen, dropout
        self.register_buffer("table", torch.tensor(table))
        spans = torch.tensor(sorted(widths)).repeat_interleave(filters)
        # A row of weights for each place in each filter's window, all first places first.
        offsets, owners = (torch.arange(max(widths))[:, None] < spans).nonzero().T
        self.register_buffer("offsets", offsets, persistent=False)
        self.register_buffer("owners", owners, persistent=False)
        self.reaching = offsets.bincount().tolist()
        bound = (spans[owners, None] * table.shape[1]) ** -0.5
        self.filters = nn.Parameter(
            torch.empty(len(owners), table.shape[1]).uniform_(-1, 1) * bound
        )
        self.bias = nn.Parameter(torch.zeros(len(spans)))
        self.output = nn.Linear(len(spans), classes)
        #: The latest batch's distinct words, and their vectors, which take the gradient.
        self.touched: tuple[torch.Tensor, ...] = ()

    def features(self, texts: np.ndarray) -> torch.Tensor:
        gap = [UNKNOWN] * (len(self.reaching) - 1)
        line = np.array([word for text in texts for word in (*gap, *text)] + gap)
        lengths = np.array([len(text) + len(gap) for text in texts])
        words, line, starts = (
            torch.as_tensor(array, device=self.device)
            for array in (*np.unique(line, return_inverse=True), lengths.cumsum() - lengths)
        )
        vectors = self.table.index_select(0, words)
        if self.training and not self.frozen:
            self.touched = (words, vectors.requires_grad_())
        with torch.no_grad():
            products, windows = vectors @ self.filters.T, int(lengths.sum())
            first, *others = products.split(self.reaching, 1)
            responses = first.index_select(0, line[:windows])
            for offset, part in enumerate(others, 1):
                responses[:, -part.shape[1] :] += part.index_select(0, line[offset:][:windows])
            each = torch.arange(windows, device=self.device)
            # Unlike its public wrapper, this also gives the place of each maximum.
            best = torch.embedding_bag(responses, each, starts, mode=MAXIMUM)[3]
            picked = line.take(best.index_select(1, self.owners) + self.offsets)
        terms = _Picked.apply(vectors, self.filters, products, picked)
        peaks = terms.new_zeros(len(texts), len(self.bias)).index_add(1, self.owners, terms)
        # Padded to a longer text, there would also be a window of padding alone.
        return (peaks.relu() + self.bias).relu()

    def logits(self, features: torch.Tensor) -> torch.Tensor:
        return self.output(dropout(features, self.dropout, self.training))

    def forward(self, texts: np.ndarray) -> torch.Tensor:
        return self.logits(self.features(texts))

    def updater(self, updates: int) -> Callable[[], None]:
        update_weights = torch.optim.Adadelta(self.parameters(), **ADADELTA).step
        states = [] if self.frozen else [torch.zeros_like(self.table) for _ in range(2)]
        idle = self.table.new_zeros(len(self.table))

        @torch.no_grad()
        def update() -> None:
            update_weights()
            self.output.weight.renorm_(2, 0, OUTPUT_NORM)
            if self.frozen:
                return
            words, vectors = self.touched
            # Without a gradient a word stays put, and its two running means only decay.
            decay = ADADELTA["rho"] ** idle[words, None]
            means = [state.index_select(0, words).mul_(decay) for state in states]
            adadelta([vectors], [vectors.grad], means[:1], means[1:], [torch.zeros(())], **ADADELTA)
            for whole, part in zip((self.table, *states), (vectors, *means), strict=True):
                whole.index_copy_(0, words, part)
            self.table[UNKNOWN] = 0
            idle.add_(1).index_fill_(0, words, 0)

        return update


class _Picked(torch.autograd.Function):
    """`products[picked[i, j], j]`, where `products` is `vectors @ filters.T`.

    Autograd would multiply by a gradient that is nearly all zeros, above all for long texts.
    """

    @staticmethod
    def forward(ctx: Any, vectors: Any, filters: Any, products: Any, picked: Any) -> torch.Tensor:
        ctx.save_for_backward(vectors, filters, picked)
        return products.gather(0, picked)

    @staticmethod
    def backward(ctx: Any, by_term: torch.Tensor) -> tuple[Any, ...]:
        vectors, filters, picked = (tensor.detach() for tensor in ctx.saved_tensors)
        by_filters = embedding_bag(
            picked.T.contiguous(), vectors, mode="sum", per_sample_weights=by_term.T.contiguous()
        )
        if not ctx.needs_input_grad[0]:
            return None, by_filters, None, None
        live = by_term.flatten().nonzero()[:, 0]
        words, order = picked.take(live).int().sort(stable=True)
        live, counts = live[order], words.bincount(minlength=len(vectors))
        by_vectors = embedding_bag(
            live % len(filters),
            filters,
            counts.cumsum(0) - counts,
            mode="sum",
            per_sample_weights=by_term.take(live),
        )
        return by_vectors, by_filters, None, None
