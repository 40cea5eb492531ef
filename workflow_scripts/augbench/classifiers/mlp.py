from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from augbench.classifiers.base import FitOutput, FitRequest, SteppedClassifier
from augbench.classifiers.heads import mlp_head, mlp_scales
from augbench.classifiers.weights import Weights
from augbench.corpus.pool import RowPool
from augbench.engines.hardware import Device, choose_device


class Mlp(SteppedClassifier):
    """A small neural network on the encoder's vectors (Kesgin and Amasyali 2024)."""

    name: str = "mlp"
    hidden: tuple[PositiveInt, ...] = Field((64, 64), min_length=1)
    learning_rate: PositiveFloat = 0.001
    #: Each vector is scaled to this length, so that one learning rate suits any encoder.
    #: Null leaves vectors as they are.
    input_length: PositiveFloat | None = 4.0
    reads = "vectors"

    def fit(self, pool: RowPool, fits: Sequence[FitRequest], device: Device) -> Iterator[FitOutput]:
        from augbench.classifiers.stacked import train_stacked

        # The vectors may take gigabytes, so they are scaled and padded in one copy.
        table = np.zeros((len(pool.features) + 1, pool.features.shape[1]), np.float32)
        np.multiply(pool.features, mlp_scales(pool.features, self.input_length), out=table[:-1])
        return train_stacked(
            replace(pool, features=table),
            fits,
            hidden=self.hidden,
            learning_rate=self.learning_rate,
            checkpoints=self.checkpoints,
            device=choose_device(device),
        )

    def probabilities(self, weights: Weights, features: np.ndarray) -> np.ndarray:
        return mlp_head(weights.arrays, features, weights.multi_label, self.input_length)
