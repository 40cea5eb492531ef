from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field

from augbench.classifiers.base import Classifier, FitOutput, FitRequest, Portable
from augbench.classifiers.blend import Blend
from augbench.classifiers.heads import BLEND, tuned_blend_head
from augbench.classifiers.tuned import Tuned
from augbench.classifiers.weights import Weights
from augbench.corpus.pool import Encoded, RowPool
from augbench.engines.hardware import Device
from augbench.engines.settings import EncoderSettings


class TunedBlend(Tuned):
    """Averages a language model that is trained further on your rows with a quicker model.

    It is the mean of `tuned`'s and `blend`'s probabilities.
    """

    name: str = "tuned_blend"
    #: The other half's settings.
    blend: Blend = Field(default_factory=Blend)
    reads = "both"
    standing = 2

    @classmethod
    def of(cls, tuned: Tuned, blend: Blend) -> Self:
        own = {key: value for key, value in tuned if key not in ("name", "id")}
        return cls(**own, id=f"{tuned.id}_{blend.id}", blend=blend)

    def with_encoder(self, encoder: EncoderSettings, language: str) -> Self:
        blend = self.blend.with_encoder(encoder, language)
        return super().with_encoder(encoder, language).model_copy(update={"blend": blend})

    def frozen_encoders(self) -> tuple[EncoderSettings, ...]:
        return self.blend.frozen_encoders()

    def fit(self, pool: RowPool, fits: Sequence[FitRequest], device: Device) -> Iterator[FitOutput]:
        of_texts = [replace(fit, further=fit.further and fit.further.texts) for fit in fits]
        tuned = super().fit(replace(pool, features=pool.features.texts), of_texts, device)
        for fit, one, other in zip(fits, tuned, self.blend.fit(pool, fits, device), strict=True):
            arrays = {BLEND + name: array for name, array in other.weights.arrays.items()}
            weights = replace(one.weights, arrays=one.weights.arrays | arrays)
            mean = (one.probabilities + other.probabilities) / 2
            further = None
            if fit.further and one.further is not None:
                further = (one.further + self.blend.probabilities(other.weights, fit.further)) / 2
            yield FitOutput(mean, one.chosen, weights, first_half=one, further=further)

    def probabilities(self, weights: Weights, features: Encoded) -> np.ndarray:
        vectors = (*features.vectors, self._vectors(weights, features.texts))
        return tuned_blend_head(weights.arrays, features.texts, vectors, weights.multi_label)

    def portable(self, weights: Weights, scratch: Path) -> Portable:
        alone, weights, tuned, _ = super().portable(weights, scratch)
        assert tuned is not None
        blend = self.blend.portable(weights, scratch)
        alone = alone.model_copy(update={"blend": blend.classifier})
        return Portable(alone, weights, encoders=(*blend.encoders, tuned))


def averages(models: Sequence[Classifier]) -> dict[str, TunedBlend]:
    """By the id of each `tuned`: its mean with the first `blend`, which takes no further tuning."""
    blends = [own for own in models if isinstance(own, Blend) and not own.view]
    tuned = [own for own in models if type(own) is Tuned and not own.view and blends]
    found = {own.id: TunedBlend.of(own, blends[0]) for own in tuned}
    return {key: own for key, own in found.items() if own.id not in {one.id for one in models}}
