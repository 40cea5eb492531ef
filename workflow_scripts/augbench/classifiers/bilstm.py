from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from augbench.classifiers.base import FitOutput, FitRequest, Stopping
from augbench.classifiers.vocabulary import WordClassifier, numbered, vocabulary_of
from augbench.classifiers.weights import Weights
from augbench.corpus.pool import RowPool
from augbench.engines.hardware import Device, choose_device

if TYPE_CHECKING:
    from augbench.classifiers.recurrent import Recurrent


class BiLstm(WordClassifier):
    """Bidirectional LSTMs on word vectors learnt from scratch (Haralabopoulos et al. 2021)."""

    name: str = "bilstm"
    #: Of a word's vector.
    width: PositiveInt = 128
    #: Units in each direction of each layer.
    hidden: PositiveInt = 128
    layers: PositiveInt = 2
    #: Zeroes whole channels of a text's word vectors.
    dropout: float = Field(0.2, ge=0, lt=1)
    learning_rate: PositiveFloat = 0.001
    epochs: PositiveInt = 10
    batch: PositiveInt = 128
    least_updates: NonNegativeInt = 150

    def fit(self, pool: RowPool, fits: Sequence[FitRequest], device: Device) -> Iterator[FitOutput]:
        from augbench.classifiers.training import seeded, train

        words, place = self.tokenised(pool.features), choose_device(device)
        for fit in fits:
            vocabulary = vocabulary_of(words[fit.rows])
            inputs = numbered(words, vocabulary)
            with seeded(fit.seed, place):
                network = self.network(len(vocabulary), pool.classes, pool.multi_label).to(place)
                chosen = train(network, inputs, pool, fit, Stopping(self.checkpoints))
            weights = Weights(network.arrays(), vocabulary, pool.multi_label)
            yield FitOutput(network.probabilities(inputs[fit.scored]), chosen, weights)

    def probabilities(self, weights: Weights, features: np.ndarray) -> np.ndarray:
        from augbench.classifiers.training import seeded

        classes = len(weights.arrays["output.bias"])
        with seeded():
            network = self.network(len(weights.vocabulary), classes, weights.multi_label)
        inputs = numbered(self.tokenised(features), weights.vocabulary)
        return network.loaded(weights.arrays).probabilities(inputs)

    def network(self, words: int, classes: int, multi_label: bool) -> "Recurrent":
        from augbench.classifiers.recurrent import Recurrent

        sizes = {"width": self.width, "hidden": self.hidden, "layers": self.layers}
        return Recurrent(words + 1, classes, multi_label, self.dropout, self.learning_rate, **sizes)
