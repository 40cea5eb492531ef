"""Classifiers' weights as one safetensors file, with vocabularies as arrays of JSON bytes."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from augbench.classifiers.weights import MULTI_LABEL, VOCABULARY, Weights
from augbench.storage import atomic


def save_weights(models: Sequence[Weights], path: Path) -> None:
    tensors = {}
    for number, weights in enumerate(models):
        vocabulary = np.frombuffer(json.dumps(weights.vocabulary).encode(), np.uint8)
        own = {VOCABULARY: vocabulary, MULTI_LABEL: np.array([weights.multi_label])}
        for name, array in (weights.arrays | own).items():
            tensors[f"{number}.{name}"] = np.ascontiguousarray(array)
    with atomic.replacing(path) as draft:
        draft.write_bytes(save(tensors))
