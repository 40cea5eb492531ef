"""Classifiers' weights as one safetensors file, with vocabularies as arrays of JSON bytes."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from augbench.classifiers.base import Weights
from augbench.storage import atomic

VOCABULARY, MULTI_LABEL = "vocabulary", "multi_label"


def save_weights(models: Sequence[Weights], path: Path) -> None:
    tensors = {}
    for number, weights in enumerate(models):
        vocabulary = np.frombuffer(json.dumps(weights.vocabulary).encode(), np.uint8)
        own = {VOCABULARY: vocabulary, MULTI_LABEL: np.array([weights.multi_label])}
        for name, array in (weights.arrays | own).items():
            tensors[f"{number}.{name}"] = np.ascontiguousarray(array)
    with atomic.replacing(path) as draft:
        draft.write_bytes(save(tensors))


def load_weights(path: Path) -> list[Weights]:
    models: dict[int, dict[str, np.ndarray]] = {}
    for key, array in load_file(path).items():
        number, _, name = key.partition(".")
        models.setdefault(int(number), {})[name] = array
    return [
        Weights(own, json.loads(own.pop(VOCABULARY).tobytes()), bool(own.pop(MULTI_LABEL, False)))
        for _, own in sorted(models.items())
    ]
