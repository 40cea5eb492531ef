"""Trains one torch network along a fit's batches, and keeps its best checkpoint."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

import numpy as np
import torch
from torch.nn import functional

from augbench.classifiers.base import FitRequest, Stopping, cross_entropy
from augbench.classifiers.sequences import PADDING
from augbench.corpus.labels import decided
from augbench.corpus.pool import RowPool
from augbench.engines.batching import in_order, run_batches, token_batches

TOKEN_BUDGET = {"cpu": 4096, "cuda": 131_072}


class Network(torch.nn.Module):
    """Its `forward` takes an array with a list of numbers per row, and gives logits."""

    def __init__(self, multi_label: bool) -> None:
        super().__init__()
        self.multi_label = multi_label

    def updater(self, updates: int) -> Callable[[], None]:
        """A new optimiser, as a function that applies the gradients."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def cross_entropy(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        if self.multi_label:
            each = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
            return each / len(targets)
        return functional.cross_entropy(logits, targets)

    def activated(self, logits: torch.Tensor) -> torch.Tensor:
        return logits.sigmoid() if self.multi_label else logits.softmax(1)

    def loss(self, inputs: np.ndarray, targets: torch.Tensor) -> torch.Tensor:
        return self.cross_entropy(self(inputs), targets)

    def learn(self, inputs: np.ndarray, targets: torch.Tensor) -> None:
        """Takes the loss's gradients."""
        self.loss(inputs, targets).backward()

    def chances(self, inputs: np.ndarray) -> torch.Tensor:
        return self.activated(self(inputs))

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return self.each(self.chances, inputs)

    def each(self, compute: Callable[[np.ndarray], torch.Tensor], inputs: np.ndarray) -> np.ndarray:
        """For any number of rows, without dropout."""
        self.eval()
        if not len(inputs):
            return np.empty((0, 1), np.float32)
        lengths = [sum(map(len, row)) for row in inputs.reshape(len(inputs), -1)]
        batches = token_batches(lengths, TOKEN_BUDGET[self.device.type])
        with torch.inference_mode():
            return in_order(run_batches(lambda rows: compute(inputs[rows]).cpu().numpy(), batches))

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def loaded(self, arrays: Mapping[str, np.ndarray]) -> Self:
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return self


@contextmanager
def seeded(seed: int = 0, device: str = "cpu") -> Iterator[None]:
    """Initial weights and dropout follow from the seed, and the caller's streams are left alone."""
    with torch.random.fork_rng(devices=[torch.cuda.current_device()] if device == "cuda" else []):
        torch.manual_seed(seed)
        # The moments of rare words decay into denormal numbers, which are very slow.
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


def train(
    network: Network, inputs: np.ndarray, pool: RowPool, fit: FitRequest, stopping: Stopping
) -> int:
    """Leaves the chosen weights in the network, and returns their number of updates."""
    assert fit.batches is not None
    order = fit.batches()
    update = network.updater(len(order))
    order = order[: int(fit.fixed) if fit.fixed else None]
    validates = len(fit.validation) > 0 and not fit.fixed
    interval = -(-len(order) // stopping.checkpoints)
    least, chosen, best = (np.inf, np.inf), len(order), None
    for step, positions in enumerate(order, 1):
        rows = fit.rows[positions[positions != PADDING]]
        network.train()
        network.zero_grad()
        targets = torch.as_tensor(pool.targets[rows], device=network.device)
        network.learn(inputs[rows], targets)
        update()
        if validates and (step % interval == 0 or step == len(order)):
            found = network.probabilities(inputs[fit.validation])
            if (error := _error(found, pool, fit.validation, stopping)) < least:
                least, chosen = error, step
                best = {name: value.clone() for name, value in network.state_dict().items()}
            elif fit.may_stop and step - chosen >= (stopping.patience or np.inf) * interval:
                break
    if best:
        network.load_state_dict(best)
    return chosen


def _error(
    probabilities: np.ndarray, pool: RowPool, rows: np.ndarray, stopping: Stopping
) -> tuple[float, float]:
    """The loss breaks ties in accuracy."""
    loss = float(cross_entropy(probabilities, pool.targets[rows], pool.multi_label).sum())
    wrong = decided(probabilities, 0.5 if pool.multi_label else None) != pool.labels(rows)
    return float(wrong.sum()) if stopping.monitor == "accuracy" else 0.0, loss
