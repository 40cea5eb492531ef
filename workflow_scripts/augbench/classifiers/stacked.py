"""Trains many small networks at once, with their weights stacked on a leading axis.

Each layer is one batched matrix product. Gradients are written out by hand into buffers that
are allocated once: at these sizes autograd's bookkeeping costs as much as the arithmetic, and
fixed buffers let a GPU replay the whole step as one CUDA graph.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch.nn.functional import softplus
from torch.optim.adam import adam

from augbench.classifiers.base import FitOutput, FitRequest
from augbench.classifiers.sequences import PADDING
from augbench.classifiers.weights import Weights
from augbench.corpus.pool import RowPool
from augbench.engines.batching import run_batches
from augbench.engines.hardware import fits_on_gpu, gpu_holds

# Weights in one stack. A CPU is fastest while they fit its cache; a GPU wants many.
CPU_WEIGHTS, GPU_WEIGHTS = 720_000, 120_000_000
# A weight, its best value, its gradient, Adam's two moments, and about as much for activations.
BYTES_A_WEIGHT = 40
# A stack holds each model's whole order of rows, which for large data outweighs the models.
POSITIONS = 2**26
# Gathering validation rows for a whole stack takes at most this many numbers at a time.
GATHERED = {"cpu": 2**22, "cuda": 2**26}


def train_stacked(
    pool: RowPool,
    fits: Sequence[FitRequest],
    *,
    hidden: Sequence[int],
    learning_rate: float,
    checkpoints: int,
    device: str,
) -> Iterator[FitOutput]:
    """A fit with validation rows returns the checkpoint with the least loss on them.

    The pool's features end in one more row, for position `PADDING`, which gets no gradient.
    """
    if not fits:
        return
    if device == "cuda" and not fits_on_gpu(pool.features.nbytes):
        device = "cpu"
    table = torch.as_tensor(pool.features, device=device)
    wanted = torch.as_tensor(np.pad(pool.targets, ((0, 1), (0, 0))), device=device).float()
    sizes = (table.shape[1], *hidden, pool.classes)

    def run(members: list[int]) -> list[FitOutput]:
        group = [fits[member] for member in members]
        seeds = [fit.seed for fit in group]
        stack = Stack(table, wanted, pool.multi_label, seeds, sizes, learning_rate)
        # The moments of dead units decay into denormal numbers, which are very slow.
        torch.set_flush_denormal(True)
        try:
            return list(stack.results(group, stack.train(group, checkpoints)))
        finally:
            torch.set_flush_denormal(False)

    # Very small models are bounded by their batches' activations instead.
    weights = max(sum(inputs * outputs for inputs, outputs in pairwise(sizes)), 20_000)
    room = gpu_holds(GPU_WEIGHTS, BYTES_A_WEIGHT) if device == "cuda" else CPU_WEIGHTS
    positions = checkpoints * max(len(fit.rows) for fit in fits)
    stacks = math.ceil(len(fits) / max(1, min(room // weights, POSITIONS // positions)))
    groups = (members.tolist() for members in np.array_split(np.arange(len(fits)), stacks))
    for _, results in run_batches(run, groups):
        yield from results


@lru_cache(maxsize=64)
def initial_weights(seed: int, sizes: tuple[int, ...]) -> list[np.ndarray]:
    """Each layer's weight (Glorot uniform) and bias (zero)."""
    rng = np.random.default_rng(seed)
    arrays = []
    for inputs, outputs in pairwise(sizes):
        bound = math.sqrt(6 / (inputs + outputs))
        arrays += [rng.uniform(-bound, bound, (inputs, outputs)), np.zeros((1, outputs))]
    return [array.astype(np.float32) for array in arrays]


def _padded(rows: Sequence[np.ndarray], padding: int, device: torch.device) -> torch.Tensor:
    """The arrays on a new leading axis, filled up to the longest."""
    stacked = np.full((len(rows), max(map(len, rows)), *rows[0].shape[1:]), padding, np.int32)
    for target, row in zip(stacked, rows, strict=True):
        target[: len(row)] = row
    return torch.as_tensor(stacked, device=device)


def _product(first: torch.Tensor, second: torch.Tensor, out: torch.Tensor) -> torch.Tensor:
    """On AMD's CPUs with AVX-512, numpy's small products are over twice as fast as torch's."""
    if not out.is_cpu:
        return torch.bmm(first, second, out=out)
    np.matmul(first.numpy(), second.numpy(), out=out.numpy())
    return out


def _forward(weights: list[torch.Tensor], signal: torch.Tensor) -> torch.Tensor:
    """Models x rows x classes, from models x rows x width."""
    for layer, (weight, bias) in enumerate(zip(weights[::2], weights[1::2], strict=True)):
        out = signal.new_empty(*signal.shape[:2], weight.shape[2])
        signal = _product(signal.relu_() if layer else signal, weight, out).add_(bias)
    return signal


class Stack:
    def __init__(
        self,
        table: torch.Tensor,
        targets: torch.Tensor,
        multi_label: bool,
        seeds: Sequence[int],
        sizes: tuple[int, ...],
        learning_rate: float,
    ) -> None:
        self.table, self.targets, self.learning_rate = table, targets, learning_rate
        self.device, self.padding, self.multi_label = table.device, len(table) - 1, multi_label
        per_model = [initial_weights(seed, sizes) for seed in seeds]
        self.weights = [
            torch.as_tensor(np.stack(arrays), device=self.device)
            for arrays in zip(*per_model, strict=True)
        ]
        self.best = [weight.clone() for weight in self.weights]
        self.best_peeks: dict[int, float] = {}
        self._tested: tuple[np.ndarray, torch.Tensor, torch.Tensor] | None = None

    def train(self, fits: Sequence[FitRequest], checkpoints: int) -> np.ndarray:
        """Leaves each model's chosen weights in `best`, and returns their numbers of updates."""
        orders = [self._order(fit) for fit in fits]
        lengths = np.array([len(order) for order in orders])
        order = _padded(orders, self.padding, self.device).transpose(0, 1)
        validation = _padded([fit.validation for fit in fits], self.padding, self.device)
        validates = np.array([len(fit.validation) > 0 and not fit.fixed for fit in fits])
        intervals = np.where(validates, -(-lengths // checkpoints), lengths)
        stops = {s for n, i in zip(lengths, intervals, strict=True) for s in (*range(i, n, i), n)}
        peeks = {n: (fit.peeks[0], set(fit.peeks[1]())) for n, fit in enumerate(fits) if fit.peeks}

        batch = order[0].clone(memory_format=torch.contiguous_format)
        update = self._update(batch)
        least, chosen = np.full(len(fits), np.inf), lengths.copy()
        # A model that has had its last update runs on with the others, but is not read again.
        for step, rows in enumerate(order, 1):
            batch.copy_(rows)
            update()
            for model, (tested, steps) in peeks.items():
                if step in steps:
                    self._peek(model, tested)
            if step in stops:
                due = ((step % intervals == 0) & (step < lengths)) | (step == lengths)
                losses = self._losses(validation) if validates[due].any() else least
                better = due & (~validates | (losses < least))
                least[better], chosen[better] = losses[better], step
                models = torch.as_tensor(np.flatnonzero(better), device=self.device)
                for best, weight in zip(self.best, self.weights, strict=True):
                    best[models] = weight[models]
        return chosen

    def _peek(self, model: int, tested: np.ndarray) -> None:
        # On a fixed split, all models have the same test rows, which are gathered only once.
        if not self._tested or not np.array_equal(tested, self._tested[0]):
            self._tested = (tested, self.table[tested][None], self.targets[tested])
        _, inputs, wanted = self._tested
        [logits] = _forward([weight[model, None] for weight in self.weights], inputs)
        right = (logits > 0) == wanted if self.multi_label else logits.argmax(1) == wanted.argmax(1)
        accuracy = int(right.sum()) / right.numel()
        self.best_peeks[model] = max(accuracy, self.best_peeks.get(model, 0))

    def _order(self, fit: FitRequest) -> np.ndarray:
        assert fit.batches is not None
        positions = fit.batches()[: int(fit.fixed) if fit.fixed else None]
        return np.where(positions == PADDING, self.padding, fit.rows.astype(np.int32)[positions])

    def _update(self, batch: torch.Tensor) -> Callable[[], None]:
        """A function that takes one Adam step on whichever rows `batch` then holds."""
        models, size = batch.shape
        weights, biases = self.weights[::2], self.weights[1::2]
        gradients, means, squares = ([torch.zeros_like(w) for w in self.weights] for _ in range(3))
        steps = [torch.zeros((), device=self.device) for _ in self.weights]
        widths = [weights[0].shape[1], *(weight.shape[2] for weight in weights)]
        signals = [torch.empty(models, size, width, device=self.device) for width in widths]
        rows, inputs = batch.view(-1), signals[0].view(models * size, -1)
        on_gpu = self.device.type == "cuda"

        def update() -> None:
            torch.index_select(self.table, 0, rows, out=inputs)
            for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
                _product(signals[layer], weight, signals[layer + 1]).add_(bias)
                if layer < len(weights) - 1:
                    signals[layer + 1].relu_()
            present = (batch != self.padding).unsqueeze(2)
            wanted = self.targets.index_select(0, rows).view(models, size, -1)
            error = self._activated(signals[-1]).sub_(wanted)
            error.mul_(present / present.sum(1, keepdim=True).clamp_(min=1))
            for layer in reversed(range(len(weights))):
                _product(signals[layer].mT, error, gradients[2 * layer])
                torch.sum(error, 1, keepdim=True, out=gradients[2 * layer + 1])
                if layer:
                    error = torch.bmm(error, weights[layer].mT).mul_(signals[layer].sign_())
            adam(
                *(self.weights, gradients, means, squares, [], steps),
                fused=True,
                capturable=on_gpu,
                amsgrad=False,
                maximize=False,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                lr=self.learning_rate,
                weight_decay=0.0,
            )

        if not on_gpu:
            return update
        # Capture needs a warm-up on a side stream, and the warm-up's step must be undone.
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            update()
        torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            update()
        for weight, initial in zip(self.weights, self.best, strict=True):
            weight.copy_(initial)
        for state in (*means, *squares, *steps):
            state.zero_()
        # The graph holds addresses only, so the buffers must outlive this call.
        self._captured = update
        return graph.replay

    def _logits(self, weights: list[torch.Tensor], rows: torch.Tensor) -> torch.Tensor:
        """For each model's own rows."""
        at_once = max(1, GATHERED[self.device.type] // (len(rows) * self.table.shape[1]))
        parts = []
        for part in rows.split(at_once, dim=1):
            inputs = self.table.index_select(0, part.reshape(-1))
            parts.append(_forward(weights, inputs.view(*part.shape, self.table.shape[1])))
        return torch.cat(parts, dim=1)

    def _activated(self, logits: torch.Tensor) -> torch.Tensor:
        return logits.sigmoid() if self.multi_label else logits.softmax(2)

    def _losses(self, rows: torch.Tensor) -> np.ndarray:
        logits, targets = self._logits(self.weights, rows), self.targets[rows]
        if self.multi_label:
            losses = (softplus(logits) - targets * logits) * (rows != self.padding).unsqueeze(2)
        else:
            losses = -targets * logits.log_softmax(2)
        return losses.sum((1, 2), dtype=torch.float64).cpu().numpy()

    def results(self, fits: Sequence[FitRequest], chosen: np.ndarray) -> Iterator[FitOutput]:
        scored = _padded([fit.scored for fit in fits], self.padding, self.device)
        probabilities = self._activated(self._logits(self.best, scored)).cpu().numpy()
        names = [f"{kind}{n}" for n in range(len(self.best) // 2) for kind in ("weight", "bias")]
        best = [weight.cpu().numpy() for weight in self.best]
        for model, fit in enumerate(fits):
            arrays = {name: array[model] for name, array in zip(names, best, strict=True)}
            weights = Weights(arrays, multi_label=self.multi_label)
            own, peek = probabilities[model, : len(fit.scored)], self.best_peeks.get(model)
            yield FitOutput(own, int(chosen[model]), weights, best_peek=peek)
