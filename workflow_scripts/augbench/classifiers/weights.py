"""A fitted classifier's arrays, and how they are read from a file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

VOCABULARY, MULTI_LABEL = "vocabulary", "multi_label"


@dataclass(frozen=True)
class Weights:
    arrays: dict[str, np.ndarray]
    vocabulary: list[str] = field(default_factory=list)
    multi_label: bool = False


def load_weights(path: Path) -> list[Weights]:
    models: dict[int, dict[str, np.ndarray]] = {}
    for key, array in load_file(path).items():
        number, _, name = key.partition(".")
        models.setdefault(int(number), {})[name] = array
    return [
        Weights(own, json.loads(own.pop(VOCABULARY).tobytes()), bool(own.pop(MULTI_LABEL, False)))
        for _, own in sorted(models.items())
    ]
