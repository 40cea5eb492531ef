from collections.abc import Iterator, Sequence

import numpy as np

from augbench.classifiers.base import Fit, Fitted, Pool, Weights
from augbench.classifiers.logistic import Logistic, predict, shared_weights
from augbench.engines.hardware import Device, choose_device

# Below this many multiplications a step, copying to a GPU costs more than it saves.
GPU_WORK = 50_000_000


class Linear(Logistic):
    """Logistic regression on the encoder's vectors."""

    name: str = "linear"
    reads = "vectors"

    def fit(self, pool: Pool, fits: Sequence[Fit], device: Device) -> Iterator[Fitted]:
        for fit in fits:
            rows, shares = shared_weights(pool, fit)
            # The real rows get mean 0 and length 1, so that one range of c suits any encoder.
            real = pool.features[rows[pool.copy[rows] == 0]]
            centre = real.mean(axis=0)
            scale = np.float32(np.sqrt(real.var(axis=0).sum()) or 1)
            large = len(rows) * len(centre) * pool.targets.shape[1] > GPU_WORK
            arrays, chosen = self.solve(
                (pool.features[rows] - centre) / scale,
                pool.targets[rows],
                shares,
                ((pool.features[fit.validation] - centre) / scale, pool.targets[fit.validation]),
                fit.fixed,
                choose_device(device) if large or device == "cuda" else "cpu",
            )
            weight = arrays["weight"] / scale
            weights = Weights({"weight": weight, "bias": arrays["bias"] - centre @ weight})
            yield Fitted(self.probabilities(weights, pool.features[fit.scored]), chosen, weights)

    def probabilities(self, weights: Weights, features: np.ndarray) -> np.ndarray:
        return predict(weights.arrays, features)
