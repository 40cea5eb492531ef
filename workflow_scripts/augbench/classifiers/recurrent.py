"""The BiLSTM in torch. It computes only real words, never padding."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from augbench.classifiers.training import Network


class Packing:
    """A batch's words in the order of torch's PackedSequence: all first words, all second, ..."""

    def __init__(self, texts: np.ndarray, device: torch.device) -> None:
        lengths = np.array([len(text) for text in texts])
        rank = np.argsort(np.argsort(-lengths, kind="stable"))
        #: How many texts reach each step.
        self.sizes = (lengths > np.arange(lengths.max())[:, None]).sum(axis=1)
        step_starts, text_starts = (np.cumsum(n) - n for n in (self.sizes, lengths))
        text = np.repeat(np.arange(len(texts)), lengths)
        step = np.arange(len(text)) - text_starts[text]
        place = step_starts[step] + rank[text]
        packed = np.argsort(place)
        mirror = step_starts[lengths[text] - 1 - step] + rank[text]
        found = (np.concatenate(list(texts))[packed], text[packed], mirror[packed], place)
        #: By packed place: the word, its text, and where it stands if that text is reversed.
        #: Then the texts' places, one text after another, and where each text's begin.
        self.words, self.texts, self.mirror, self.places, self.starts = (
            torch.as_tensor(array, device=device) for array in (*found, text_starts)
        )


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
        self.lstm = nn.LSTM(width, hidden, layers, bidirectional=True)
        self.output = nn.Linear(4 * hidden, classes)
        # torch's own range of 1 would drown what ten epochs can teach a word.
        nn.init.uniform_(self.embedding.weight, -0.05, 0.05)

    def updater(self, updates: int) -> Callable[[], None]:
        return torch.optim.Adam(self.parameters(), self.learning_rate, eps=1e-7, fused=True).step

    def forward(self, texts: np.ndarray) -> torch.Tensor:
        batch = Packing(texts, self.device)
        signal = self.embedding(batch.words)
        if self.training:
            channels = signal.new_ones(len(texts), signal.shape[1])
            signal = signal * functional.dropout(channels, self.dropout)[batch.texts]
        if signal.is_cuda:
            signal = self.lstm(PackedSequence(signal, torch.as_tensor(batch.sizes)))[0].data
        else:
            for pair in zip(self.lstm.all_weights[::2], self.lstm.all_weights[1::2], strict=True):
                signal = _layer(signal, batch, *map(torch.stack, zip(*pair, strict=True)))
        pooled = [
            functional.embedding_bag(batch.places, signal, batch.starts, mode=mode)
            for mode in ("mean", "max")
        ]
        return self.output(torch.cat(pooled, 1))


def _layer(
    signal: torch.Tensor,
    batch: Packing,
    inward: torch.Tensor,
    recurrent: torch.Tensor,
    *biases: torch.Tensor,
) -> torch.Tensor:
    """Both directions at once: the backward one reads the mirrored texts forwards."""
    both = torch.stack([signal, signal.index_select(0, batch.mirror)])
    gates = torch.baddbmm((biases[0] + biases[1])[:, None], both, inward.mT)
    forward, backward = _Steps.apply(gates, recurrent, batch.sizes.tolist())
    return torch.cat([forward, backward.index_select(0, batch.mirror)], 1)


class _Steps(torch.autograd.Function):
    """The recurrence, with its gradient written out.

    On a CPU, torch's LSTM is fast only on padded batches. On packed ones, every step's gradient
    is as large as the whole batch's, so that time grows with the square of the texts' length.
    """

    @staticmethod
    def forward(ctx: Any, gates: torch.Tensor, weight: torch.Tensor, sizes: list[int]) -> Any:
        """`gates` is directions x words x 4 gates' inputs, and is overwritten."""
        hidden, turned = weight.shape[2], weight.mT.contiguous()
        gates = gates.detach()
        cells, squashed, outputs = gates.new_empty(3, *gates.shape[:2], hidden)
        steps = list(pairwise(accumulate(sizes, initial=0)))
        for (start, end), (before, _) in zip(steps, [(0, 0), *steps], strict=False):
            now, last = slice(start, end), slice(before, before + end - start)
            own = gates[:, now]
            if start:
                own.add_(torch.bmm(outputs[:, last], turned))
            # tanh(x) is 2 sigmoid(2x) - 1, so one pass serves all four gates.
            opening, keeping, new, showing = own.chunk(4, 2)
            new.mul_(2)
            own.sigmoid_()
            torch.mul(opening, new.mul_(2).sub_(1), out=cells[:, now])
            if start:
                cells[:, now].addcmul_(keeping, cells[:, last])
            torch.mul(cells[:, now], 2, out=squashed[:, now]).sigmoid_().mul_(2).sub_(1)
            torch.mul(showing, squashed[:, now], out=outputs[:, now])
        ctx.kept = (gates, cells, squashed, outputs.detach(), weight.detach(), steps)
        return outputs.clone()

    @staticmethod
    def backward(ctx: Any, by_output: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        gates, cells, squashed, outputs, weight, steps = ctx.kept
        del ctx.kept
        first = steps[0][1]
        earlier = torch.as_tensor(
            [p for (a, _), (b, c) in pairwise(steps) for p in range(a, a + c - b)], dtype=torch.long
        )
        opening, keeping, new, showing = gates.chunk(4, 2)
        # Each gate's own slope; the loop multiplies in what reaches its cell or output.
        by_gates = torch.addcmul(gates, gates, gates, value=-1)
        by_opening, by_keeping, by_new, by_showing = by_gates.chunk(4, 2)
        by_opening.mul_(new)
        by_keeping[:, :first].zero_()
        by_keeping[:, first:].mul_(cells.index_select(1, earlier))
        torch.addcmul(opening, opening, new * new, value=-1, out=by_new)
        by_showing.mul_(squashed)
        to_cell = torch.addcmul(showing, outputs, squashed, value=-1)
        by_output, by_cell = by_output.clone(), torch.zeros_like(cells)
        for (start, end), (before, _) in reversed(list(zip(steps, [(0, 0), *steps], strict=False))):
            now, last = slice(start, end), slice(before, before + end - start)
            by_cell[:, now].addcmul_(by_output[:, now], to_cell[:, now])
            by_gates[:, now].unflatten(2, (4, -1))[:, :, :3].mul_(by_cell[:, now, None])
            by_showing[:, now].mul_(by_output[:, now])
            if start:
                torch.mul(by_cell[:, now], keeping[:, now], out=by_cell[:, last])
                by_output[:, last].add_(torch.bmm(by_gates[:, now], weight))
        return by_gates, by_gates[:, first:].mT @ outputs.index_select(1, earlier), None
