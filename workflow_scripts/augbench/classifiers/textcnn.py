from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveInt

from augbench.classifiers.base import FitOutput, FitRequest, Portable, Stopping
from augbench.classifiers.vocabulary import WordClassifier, numbered, vocabulary_of
from augbench.classifiers.weights import Weights
from augbench.common.settings import Asset
from augbench.corpus.pool import RowPool
from augbench.engines.hardware import Device, choose_device
from augbench.engines.settings import Vectors

if TYPE_CHECKING:
    from augbench.classifiers.convolution import Convolutional
    from augbench.classifiers.training import Network

Variant = Literal["rand", "static", "non-static", "multichannel"]


class Branch(NamedTuple):
    """A trained network, with the pool's texts as it reads them."""

    network: "Convolutional"
    inputs: np.ndarray
    #: The training rows' words. The network's table may have spare ones after them.
    vocabulary: list[str]
    chosen: int


class TextCnn(WordClassifier):
    """Convolutions over word vectors, and each filter's strongest response (Kim 2014)."""

    name: str = "textcnn"
    #: By default `multichannel` if there are vectors, else `rand`.
    variant: Variant | None = None
    #: By default those that the study's `languages` names, else trained on the training rows.
    vectors: Vectors | None = None
    #: Of a word's vector, unless it is pretrained.
    width: PositiveInt = 300
    windows: tuple[PositiveInt, ...] = Field((3, 4, 5), min_length=1)
    #: For each size of window.
    filters: PositiveInt = 100
    dropout: float = Field(0.5, ge=0, lt=1)
    epochs: PositiveInt = 25
    batch: PositiveInt = 50
    #: Training stops after this many epochs without better validation accuracy.
    patience: PositiveInt | None = 5

    def sides(self) -> dict[str, Vectors | None]:
        """The key that holds each branch's vectors, with those vectors."""
        return {"vectors": self.vectors}

    def variant_with(self, vectors: Vectors | None) -> Variant:
        return self.variant or ("multichannel" if vectors else "rand")

    def in_languages(self, vectors: Sequence[Vectors | None]) -> Self:
        pairs = zip(self.sides().items(), vectors, strict=True)
        found = {key: own or usual for (key, own), usual in pairs}
        return self.model_copy(update=dict.fromkeys(found) if self.variant == "rand" else found)

    def assets(self) -> list[Asset]:
        used = (own for own in self.sides().values() if own or self.variant_with(own) != "rand")
        return [vectors.asset if vectors else Asset("gensim", "program") for vectors in used]

    def notes(self, languages: Sequence[str]) -> list[str]:
        def origin(vectors: Vectors | None) -> str:
            if vectors is None:
                return "are trained on each fit's training rows"
            return f"are {'trained on ' * bool(vectors.corpus)}{Path(vectors.asset.name).name}"

        return [
            f"The word vectors for {language!r} {origin(vectors)}."
            for language, vectors in zip(languages, self.sides().values(), strict=True)
            if self.variant_with(vectors) != "rand"
        ]

    @property
    def stopping(self) -> Stopping:
        return Stopping(self.checkpoints, "accuracy", self.patience)

    def fit(self, pool: RowPool, fits: Sequence[FitRequest], device: Device) -> Iterator[FitOutput]:
        words = self.tokenised(pool.features)
        for fit in fits:
            branch = self.branch(words, self.vectors, pool, fit, choose_device(device))
            found = branch.network.probabilities(branch.inputs[fit.scored])
            yield FitOutput(found, branch.chosen, self.weights_of(branch.network, [branch]))

    def branch(
        self,
        words: np.ndarray,
        vectors: Vectors | None,
        pool: RowPool,
        fit: FitRequest,
        device: str,
    ) -> Branch:
        from augbench.classifiers.training import seeded, train

        known = vocabulary_of(words[fit.rows])
        table = self._table(known, words[fit.rows[pool.copy[fit.rows] == 0]], vectors, fit.seed)
        unseen = set(vocabulary_of(words[fit.validation]) + vocabulary_of(words[fit.scored]))
        vocabulary, table = self._with_spare(known, table, vectors, unseen)
        inputs = numbered(words, vocabulary)
        with seeded(fit.seed, device):
            network = self.convolutional(table, pool.classes, pool.multi_label).to(device)
            return Branch(network, inputs, known, train(network, inputs, pool, fit, self.stopping))

    def convolutional(self, table: np.ndarray, classes: int, multi_label: bool) -> "Convolutional":
        from augbench.classifiers.convolution import Convolutional

        return Convolutional(
            table,
            classes,
            multi_label,
            frozen=self.variant == "static",
            widths=self.windows,
            filters=self.filters,
            dropout=self.dropout,
        )

    def assembled(self, branches: Sequence["Convolutional"]) -> "Network":
        return branches[0]

    def weights_of(self, network: "Network", branches: Sequence[Branch]) -> Weights:
        """The branches' vocabularies follow each other. Test rows' spare words are dropped."""
        arrays = network.arrays()
        for key, branch in zip(_tables(arrays), branches, strict=True):
            arrays[key] = arrays[key][: len(branch.vocabulary) + 1]
        words = [word for branch in branches for word in branch.vocabulary]
        return Weights(arrays, words, network.multi_label)

    def probabilities(self, weights: Weights, features: np.ndarray) -> np.ndarray:
        from augbench.classifiers.training import seeded

        words = list(map(self.tokenised, features.reshape(len(features), -1).T))
        arrays, vocabularies = self._extended(weights, [set(vocabulary_of(own)) for own in words])
        classes = len(next(array for key, array in arrays.items() if key.endswith("output.bias")))
        with seeded():
            tables = [arrays[key] for key in _tables(arrays)]
            network = self.assembled(
                [self.convolutional(table, classes, weights.multi_label) for table in tables]
            )
        inputs = np.column_stack(list(map(numbered, words, vocabularies)))
        return network.loaded(arrays).probabilities(inputs.reshape(features.shape))

    def portable(self, weights: Weights, scratch: Path) -> Portable:
        arrays, vocabularies = self._extended(weights, [None] * len(self.sides()))
        words = [word for vocabulary in vocabularies for word in vocabulary]
        alone = self.model_copy(update=dict.fromkeys(self.sides()))
        return Portable(alone, replace(weights, arrays=arrays, vocabulary=words))

    def _extended(
        self, weights: Weights, wanted: Sequence[set[str] | None]
    ) -> tuple[dict[str, np.ndarray], list[list[str]]]:
        arrays, vocabularies, start = dict(weights.arrays), [], 0
        for key, vectors, own in zip(_tables(arrays), self.sides().values(), wanted, strict=True):
            known = weights.vocabulary[start : (start := start + len(arrays[key]) - 1)]
            vocabulary, arrays[key] = self._with_spare(known, arrays[key], vectors, own)
            vocabularies.append(vocabulary)
        return arrays, vocabularies

    def _table(
        self, known: list[str], real: np.ndarray, vectors: Vectors | None, seed: int
    ) -> np.ndarray:
        from augbench.classifiers.embeddings import looked_up, scale_for, started
        from augbench.engines.word2vec import load_vectors, trained_on_rows

        width, found = self.width, dict[str, np.ndarray]()
        if self.variant_with(vectors) == "rand":
            pass
        elif vectors:
            pretrained = load_vectors(vectors)
            width, found = pretrained.table.shape[1], looked_up(pretrained, known)
        elif own := trained_on_rows(real.tolist(), width, seed):
            scale = scale_for(np.linalg.norm(list(own.values()), axis=1), width)
            found = {word: scale * vector for word, vector in own.items()}
        return self._channels(vectors) * started(known, found, width, seed)

    def _with_spare(
        self, known: list[str], table: np.ndarray, vectors: Vectors | None, wanted: set[str] | None
    ) -> tuple[list[str], np.ndarray]:
        if not vectors or self.variant == "rand":
            return known, table
        from augbench.classifiers.embeddings import spare
        from augbench.engines.word2vec import load_vectors

        words, rows = spare(load_vectors(vectors), self.lower, known, wanted)
        return known + words, np.concatenate([table, self._channels(vectors) * rows])

    def _channels(self, vectors: Vectors | None) -> int:
        """The sum of a filter's responses to a frozen and a trained copy is its response to
        their sum. So two channels are one that starts twice as large."""
        return 2 if self.variant_with(vectors) == "multichannel" else 1


def _tables(arrays: dict[str, np.ndarray]) -> list[str]:
    return sorted(key for key in arrays if key.endswith("table"))
