from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, PositiveFloat

from augbench.classifiers import kernel
from augbench.classifiers.base import Classifier, FitOutput, FitRequest, Portable
from augbench.classifiers.heads import activated, blend_head, blend_logits, ngram_part
from augbench.classifiers.logistic import constant_logits, learnable, shared_weights
from augbench.classifiers.ngrams import among, ngram_counts
from augbench.classifiers.weights import Weights
from augbench.corpus.pool import Encoded, RowPool
from augbench.engines.hardware import Device
from augbench.engines.settings import EncoderSettings, partners_of

# Each kind's rarest n-grams are left out where its weights would be more than this many.
MOST_WEIGHTS = 20_000_000


class Blend(Classifier):
    """A quick model that goes by a text's meaning, its words and its spelling.

    It is one logistic regression on several frozen encoders and on n-grams.
    """

    name: str = "blend"
    #: By default all-MiniLM-L6-v2 and e5-small-v2, or a multilingual one for another language. If
    #: the study names any other `encoder`, that one.
    encoders: tuple[EncoderSettings, ...] | None = Field(None, min_length=1)
    #: The inverse strength of regularisation.
    c: PositiveFloat = 10
    reads = "both"
    standing = 1
    validates = False

    def with_encoder(self, encoder: EncoderSettings, language: str) -> Self:
        return self.model_copy(update={"encoders": self.encoders or partners_of(encoder, language)})

    def frozen_encoders(self) -> tuple[EncoderSettings, ...]:
        return self.encoders or ()

    def fit(self, pool: RowPool, fits: Sequence[FitRequest], device: Device) -> Iterator[FitOutput]:
        columns, counts = _counted(pool.features)
        for fit in fits:
            arrays = self._solved(pool, fit, counts)
            vectors = pool.features[fit.scored].vectors
            logits = blend_logits(arrays, vectors, [own[fit.scored] for own in counts])
            for kind, own in enumerate(columns):
                arrays[f"columns{kind}"] = own[arrays[f"columns{kind}"]]
            found = activated(logits, pool.multi_label)
            yield FitOutput(found, self.c, Weights(arrays, multi_label=pool.multi_label))

    def probabilities(self, weights: Weights, features: Encoded) -> np.ndarray:
        return blend_head(weights.arrays, features.texts, features.vectors, weights.multi_label)

    def portable(self, weights: Weights, scratch: Path) -> Portable:
        alone = self.model_copy(update={"encoders": None})
        return Portable(alone, weights, encoders=self.frozen_encoders())

    def _solved(self, pool: RowPool, fit: FitRequest, counts: list[Any]) -> dict[str, np.ndarray]:
        """Centres, scales, n-grams and their rarity all come from the fit's own rows."""
        (rows, shares), present = shared_weights(pool, fit), learnable(pool, fit)
        dense, centre, scale = centred(pool.features[rows], pool.copy[rows] == 0)
        arrays, blocks = {"bias": constant_logits(pool, fit)}, [dense]
        for kind, own in enumerate(part[rows] for part in counts):
            uses = np.bincount(own.indices, shares.repeat(np.diff(own.indptr)), own.shape[1])
            known = np.flatnonzero(uses) if uses.any() else np.array([0])
            if len(known) > (most := MOST_WEIGHTS // pool.classes):
                known = np.sort(np.argsort(-uses, kind="stable")[:most])
            idf = (np.log((1 + shares.sum()) / (1 + uses[known])) + 1).astype(np.float32)
            arrays |= {f"columns{kind}": known, f"idf{kind}": idf}
            blocks.append(ngram_part(arrays, kind, own))
        found = [np.zeros((block.shape[1], pool.classes), np.float32) for block in blocks]
        if present.any():
            targets = pool.targets[rows][:, present]
            solved, bias = kernel.solve(blocks, targets, shares, self.c, pool.multi_label)
            arrays["bias"][present] = bias
            for weight, own in zip(found, solved, strict=True):
                weight[:, present] = own
        weight = found[0] / scale[:, None]
        arrays |= {"weight": weight, "bias": arrays["bias"] - centre @ weight}
        return arrays | {f"weight{kind}": own for kind, own in enumerate(found[1:])}


def centred(features: Encoded, real: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The vectors side by side, and the centre and scale of each column.

    Each encoder's real rows get mean 0 and a mean squared length of 1. Those of e5 all point
    nearly one way, and would otherwise count for little.
    """
    dense = np.hstack(features.vectors)
    dense -= (centre := dense.mean(axis=0, where=real[:, None]))
    widths = [own.shape[1] for own in features.vectors]
    squares = np.einsum("rd,rd,r->d", dense, dense, real) / real.sum()
    lengths = np.sqrt(np.add.reduceat(squares, np.cumsum([0, *widths[:-1]])))
    dense /= (scale := np.where(lengths > 1e-6, lengths, 1).astype(np.float32).repeat(widths))
    return dense, centre, scale


@lru_cache(maxsize=1)
def _counted(features: Encoded) -> tuple[list[np.ndarray], list[Any]]:
    """For each kind, the columns that occur and their counts. Counting reads no other row."""
    every = ngram_counts(features.texts)
    columns = [np.union1d(own.indices, [0]) for own in every]
    return columns, list(map(among, every, columns))
