from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from augbench.classifiers.base import FitOutput, FitRequest
from augbench.classifiers.textcnn import Branch, TextCnn
from augbench.common.settings import LanguageCode
from augbench.corpus.pool import RowPool
from augbench.engines.hardware import Device, choose_device
from augbench.engines.settings import Vectors
from augbench.storage.hashing import seed_from

if TYPE_CHECKING:
    from augbench.classifiers.convolution import Convolutional
    from augbench.classifiers.fusion import Fused

SOURCE, TRANSLATION, AVERAGE = "source_only", "translation_only", "average"
NO_CONSENSUS, TWO_SOURCES = "no_consensus", "two_sources"
ABLATIONS = {
    SOURCE: "the source branch alone",
    TRANSLATION: "the translated branch alone",
    AVERAGE: "the plain average of the two branches",
    NO_CONSENSUS: "no consensus term (λ = 0)",
    TWO_SOURCES: "two source-language branches",
}
CAUSES = {
    "everything": (None, SOURCE),
    "translation": (None, TWO_SOURCES),
    "ensemble": (TWO_SOURCES, SOURCE),
    "joint training": (None, AVERAGE),
    "consensus term": (None, NO_CONSENSUS),
}


class Consensus(TextCnn):
    """TextCNNs on a text and its translation, taught by a shared head (Wang et al. 2020)."""

    name: str = "consensus"
    view: LanguageCode
    #: As `vectors`, for the translation.
    view_vectors: Vectors | None = None
    #: λ, the weight of the consensus term.
    consensus: NonNegativeFloat = 1.0
    #: The fusion head's units.
    hidden: PositiveInt = 300
    #: Whether the baseline also fits λ = 0 and two source branches, which takes twice as long.
    controls: bool = True
    reads = "pairs"
    ablations = ABLATIONS
    causes = CAUSES

    def sides(self) -> dict[str, Vectors | None]:
        return {"vectors": self.vectors, "view_vectors": self.view_vectors}

    def assembled(self, branches: Sequence["Convolutional"]) -> "Fused":
        from augbench.classifiers.fusion import Fused

        return Fused(branches, self.hidden, self.consensus)

    def fit(self, pool: RowPool, fits: Sequence[FitRequest], device: Device) -> Iterator[FitOutput]:
        """What a fit chooses is the updates of the source branch, the other, and both together."""
        words, place = list(map(self.tokenised, pool.features.T)), choose_device(device)
        for fit in fits:
            fixed = fit.fixed if isinstance(fit.fixed, list) else [fit.fixed] * 3
            # The first branch has the fit's own seed, so it is the `textcnn` of the same study.
            first, second, joint = (
                replace(fit, seed=seed_from(fit.seed, stage) if stage else fit.seed, fixed=own)
                for stage, own in enumerate(fixed)
            )
            source = self.branch(words[0], self.vectors, pool, first, place)
            other = self.branch(words[1], self.view_vectors, pool, second, place)
            network, chosen, found = self._joined([source, other], pool, joint)
            controls = {}
            if fit.controls:
                alone = [b.network.probabilities(b.inputs[fit.scored]) for b in (source, other)]
                controls = {SOURCE: alone[0], TRANSLATION: alone[1], AVERAGE: np.mean(alone, 0)}
            if fit.controls and self.controls:
                twin = self.branch(words[0], self.vectors, pool, second, place)
                unguided = self.model_copy(update={"consensus": 0.0})
                controls |= {
                    NO_CONSENSUS: unguided._joined([source, other], pool, joint)[2],
                    TWO_SOURCES: self._joined([source, twin], pool, joint)[2],
                }
            weights = self.weights_of(network, [source, other])
            yield FitOutput(found, [source.chosen, other.chosen, chosen], weights, controls)

    def _joined(
        self, branches: list[Branch], pool: RowPool, fit: FitRequest
    ) -> tuple["Fused", int, np.ndarray]:
        """The second stage, on copies of the branches."""
        from augbench.classifiers.training import seeded, train

        inputs = np.column_stack([branch.inputs for branch in branches])
        with seeded(fit.seed, branches[0].network.device.type):
            network = self.assembled([deepcopy(branch.network) for branch in branches])
            chosen = train(network, inputs, pool, fit, self.stopping)
        return network, chosen, network.probabilities(inputs[fit.scored])
