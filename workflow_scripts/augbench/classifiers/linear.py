from collections.abc import Callable, Iterator, Sequence

import numpy as np

from augbench.classifiers.base import FitOutput, FitRequest
from augbench.classifiers.heads import linear_head
from augbench.classifiers.logistic import Logistic, learnable, shared_weights
from augbench.classifiers.weights import Weights
from augbench.corpus.pool import RowPool
from augbench.engines.hardware import Device, choose_device, fits_on_gpu

# Below this many multiplications a step, copying to a GPU costs more than it saves.
GPU_WORK = 50_000_000
# Solving stops when a step gains less than this share of the loss.
TOLERANCE = 1e-5
# OpenBLAS multiplies small matrices without repacking them, three times as fast with AVX-512.
BLOCK_ROWS, FEW_CLASSES = 64, 16

#: From classes x width to classes x rows, and back. They are nearly all of the work.
Products = tuple[Callable, Callable]


class Linear(Logistic):
    """Logistic regression on the encoder's vectors."""

    name: str = "linear"
    reads = "vectors"

    def fit(self, pool: RowPool, fits: Sequence[FitRequest], device: Device) -> Iterator[FitOutput]:
        for fit in fits:
            rows, shares = shared_weights(pool, fit)
            # The real rows get mean 0 and length 1, so that one range of c suits any encoder.
            features, is_real = pool.features[rows], pool.copy[rows] == 0
            centre = features[is_real].mean(axis=0)
            features -= centre
            scale = np.float32(np.linalg.norm(features[is_real]) / np.sqrt(is_real.sum()) or 1)
            features /= scale
            large = features.size * pool.classes > GPU_WORK
            solver = PreconditionedSolver(
                features,
                pool.targets[rows][:, learnable(pool, fit)],
                shares,
                pool.multi_label,
                features[is_real],
                choose_device(device) if large or device == "cuda" else "cpu",
            )
            validation = (pool.features[fit.validation] - centre) / scale
            best = self.tuned(solver, pool, fit, validation)
            weight = best.arrays["weight"] / scale
            arrays = {"weight": weight, "bias": best.arrays["bias"] - centre @ weight}
            weights = Weights(arrays, multi_label=pool.multi_label)
            yield FitOutput(self.probabilities(weights, pool.features[fit.scored]), best.c, weights)

    def probabilities(self, weights: Weights, features: np.ndarray) -> np.ndarray:
        return linear_head(weights.arrays, features, weights.multi_label)


class PreconditionedSolver:
    """Minimises the weighted cross-entropy plus |weights|² / 2c, from the previous c's solution.

    Sentence vectors vary far more along some directions than others, which costs scikit-learn's
    L-BFGS hundreds of steps. Here it works in coordinates in which the curvature is about even.
    The minimum is the same.
    """

    def __init__(
        self,
        features: np.ndarray,
        targets: np.ndarray,
        shares: np.ndarray,
        multi_label: bool,
        real: np.ndarray,
        device: str,
    ) -> None:
        from scipy.linalg import eigh

        # Classes lie on the first axis, along which numpy reduces fastest.
        self.targets = np.ascontiguousarray(targets.T * shares, np.float32)
        self.shares, self.multi_label = shares.astype(np.float32), multi_label
        block = BLOCK_ROWS if len(self.targets) <= FEW_CLASSES else len(features)
        on_gpu = device == "cuda" and fits_on_gpu(features.nbytes)
        products = _on_gpu(features) if on_gpu else _in_blocks(features, block)
        self.forward, self.backward = products
        # numpy's would work in float64, at three times the cost.
        spread, self.axes = eigh(real.T @ real, driver="evd")
        self.inverse = np.ascontiguousarray(self.axes.T)
        # The last coordinate is the bias, which is not penalised.
        self.spread = np.append(spread.clip(0), np.float64(len(real)))
        self.penalised = np.arange(len(self.spread)) < len(spread)
        self.solution = np.zeros((len(self.targets), len(self.spread)))
        self.probabilities = np.full((len(self.targets), 1), 1 / max(len(self.targets), 2))

    def __call__(self, c: float) -> tuple[np.ndarray, np.ndarray]:
        from scipy.optimize import minimize

        uncertainty = max(float((self.probabilities * (1 - self.probabilities)).mean()), 1e-4)
        stretch = (uncertainty * self.spread + self.penalised / c) ** -0.5

        def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
            solution = point.reshape(self.solution.shape) * stretch
            weight, bias = self._unrotated(solution)
            logits = self.forward(weight) + bias[:, None]
            if self.multi_label:
                normalisers = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
                self.probabilities = np.exp(logits - normalisers)
            else:
                logits -= logits.max(axis=0)
                powers = np.exp(logits)
                totals = powers.sum(axis=0)
                self.probabilities, normalisers = powers / totals, np.log(totals)
            loss = (self.shares * normalisers).sum(dtype=float)
            loss -= (self.targets * logits).sum(dtype=float)
            errors = self.probabilities * self.shares - self.targets
            gradient = np.column_stack([self.backward(errors) @ self.axes, errors.sum(axis=1)])
            penalty = solution * self.penalised / c
            return loss + (penalty * solution).sum() / 2, ((gradient + penalty) * stretch).ravel()

        options = {"ftol": TOLERANCE, "maxcor": 5, "maxiter": 300}
        start = (self.solution / stretch).ravel()
        found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
        self.solution = found.x.reshape(self.solution.shape) * stretch
        weight, bias = self._unrotated(self.solution)
        return weight.T, bias

    def _unrotated(self, solution: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        single = solution.astype(np.float32)
        return single[:, :-1] @ self.inverse, single[:, -1]


def _in_blocks(features: np.ndarray, size: int) -> Products:
    whole = len(features) - len(features) % size
    blocks, rest = features[:whole].reshape(-1, size, features.shape[1]), features[whole:]

    def forward(weight: np.ndarray) -> np.ndarray:
        most = (weight @ blocks.mT).swapaxes(0, 1).reshape(len(weight), whole)
        return np.hstack([most, weight @ rest.T])

    def backward(errors: np.ndarray) -> np.ndarray:
        most = errors[:, :whole].reshape(len(errors), len(blocks), size).swapaxes(0, 1)
        return (most @ blocks).sum(axis=0) + errors[:, whole:] @ rest

    return forward, backward


def _on_gpu(features: np.ndarray) -> Products:
    import torch

    table = torch.as_tensor(features, device="cuda")

    def times(matrix: torch.Tensor) -> Callable:
        return lambda small: (torch.as_tensor(small, device="cuda") @ matrix).cpu().numpy()

    return times(table.T), times(table)
