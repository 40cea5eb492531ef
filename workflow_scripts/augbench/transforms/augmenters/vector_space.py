"""Augmenters that make vectors and no text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import PositiveFloat

from augbench.transforms.augmenters.base import Blend, BlendAugmenter, Request, VectorAugmenter

if TYPE_CHECKING:
    from augbench.engines.encoder import Encoder

# Among this many, enough texts have one length to fill batches. A killed job loses them.
REQUESTS_AT_ONCE = 768


class Noise(VectorAugmenter):
    """Adds Gaussian noise to a row's vector."""

    name: str = "noise"
    #: The noise's length as a share of the vector's.
    scale: PositiveFloat = 0.3
    #: A fixed standard deviation instead. The paper's 1 would drown a vector of length 1.
    sd: PositiveFloat | None = None
    citation = "Kesgin and Amasyali 2024"

    def vectors(self, requests: Sequence[Request], encoder: "Encoder") -> Iterator[np.ndarray]:
        real = encoder.stored([request.text for request in requests])
        for request, vector in zip(requests, real, strict=True):
            sd = self.sd or self.scale * np.sqrt(np.mean(vector**2))
            yield vector + np.random.default_rng(request.copy_seed).normal(0, sd, len(vector))


class Dropout(VectorAugmenter):
    """Encodes the text again with the encoder's own dropout switched on."""

    name: str = "dropout"
    citation = "Kesgin and Amasyali 2024"

    def vectors(self, requests: Sequence[Request], encoder: "Encoder") -> Iterator[np.ndarray]:
        for start in range(0, len(requests), REQUESTS_AT_ONCE):
            own = requests[start : start + REQUESTS_AT_ONCE]
            yield from encoder.with_dropout([r.text for r in own], [r.copy_seed for r in own])


class Mixup(BlendAugmenter):
    """Blends a row's vector and label with those of another training row."""

    name: str = "mixup"
    #: A row's own share is drawn from Beta(alpha, alpha).
    alpha: PositiveFloat = 0.4
    citation = "Zhang et al. 2018"

    def blend(self, rows: int, rng: np.random.Generator) -> Blend:
        own, share = np.arange(rows), rng.beta(self.alpha, self.alpha, rows)
        partners = (own + rng.integers(1, rows, rows)) % rows
        return Blend(np.column_stack([own, partners]), np.column_stack([share, 1 - share]))
