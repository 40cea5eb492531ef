"""From fitted arrays to probabilities, for the classifiers that predict without torch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from augbench.classifiers.ngrams import among, ngram_counts, term_counts, weighted

Arrays = Mapping[str, np.ndarray]
# The length of each kind of n-gram's part of a blend's row. Each encoder's has about 1.
NGRAM_LENGTH = np.float32(0.5**0.5)
#: Before the names of its blend's arrays, in `tuned_blend`.
BLEND = "blend."


def activated(logits: np.ndarray, multi_label: bool) -> np.ndarray:
    if multi_label:
        return np.exp(-np.logaddexp(0, -logits))
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def logits_of(probabilities: np.ndarray, multi_label: bool) -> np.ndarray:
    """The inverse of `activated`, as far as single precision holds it."""
    logs = np.log(probabilities.clip(1e-12))
    return logs - np.log((1 - probabilities).clip(1e-7)) if multi_label else logs


def linear_head(arrays: Arrays, features: Any, multi_label: bool) -> np.ndarray:
    return activated(features @ arrays["weight"] + arrays["bias"], multi_label)


def tfidf_head(
    arrays: Arrays, texts: Sequence[str], multi_label: bool, longest: int, terms: Mapping[str, int]
) -> np.ndarray:
    features = weighted(term_counts(texts, longest, terms), arrays["idf"])
    return linear_head(arrays, features, multi_label)


def mlp_scales(vectors: np.ndarray, length: float | None) -> np.ndarray | float:
    if length is None:
        return 1.0
    return length / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None], 1e-12)


def mlp_head(
    arrays: Arrays, vectors: np.ndarray, multi_label: bool, length: float | None
) -> np.ndarray:
    signal = vectors * mlp_scales(vectors, length)
    for layer in range(sum(name.startswith("weight") for name in arrays)):
        signal = np.maximum(signal, 0) if layer else signal
        signal = signal @ arrays[f"weight{layer}"] + arrays[f"bias{layer}"]
    return activated(signal, multi_label)


def ngram_part(arrays: Arrays, kind: int, counts: Any) -> Any:
    part = weighted(among(counts, arrays[f"columns{kind}"]), arrays[f"idf{kind}"])
    part.data *= NGRAM_LENGTH
    return part


def blend_logits(
    arrays: Arrays, vectors: Sequence[np.ndarray], counts: Sequence[Any]
) -> np.ndarray:
    spelt = (ngram_part(arrays, n, own) @ arrays[f"weight{n}"] for n, own in enumerate(counts))
    return np.hstack(vectors) @ arrays["weight"] + arrays["bias"] + sum(spelt)


def blend_head(
    arrays: Arrays, texts: Sequence[str], vectors: Sequence[np.ndarray], multi_label: bool
) -> np.ndarray:
    # Models of format 3 carry a factor of their own.
    factor = arrays.get("sharpness", 1)
    return activated(factor * blend_logits(arrays, vectors, ngram_counts(texts)), multi_label)


def tuned_blend_head(
    arrays: Arrays, texts: Sequence[str], vectors: Sequence[np.ndarray], multi_label: bool
) -> np.ndarray:
    """The last vectors are the tuned encoder's."""
    own = {name.removeprefix(BLEND): one for name, one in arrays.items() if name.startswith(BLEND)}
    blended = blend_head(own, texts, vectors[:-1], multi_label)
    return (linear_head(arrays, vectors[-1], multi_label) + blended) / 2
