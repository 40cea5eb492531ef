"""From token vectors to one vector per text, as a sentence-transformers folder prescribes.

It takes numpy's arrays, which CTranslate2 gives, and torch's, on any device and with gradients.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from augbench.common.errors import UserError
from augbench.storage.json_files import json_in

#: The modes that older folders switch on by a flag each, in the order in which they are joined.
FLAGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}
#: Each other mode is a weighted sum. From a token's place, counted from 1, and its text's length.
TOKEN_WEIGHTS: dict[str, Callable[[Any, Any], Any]] = {
    "cls": lambda place, length: place == 1,
    "mean": lambda place, length: 1 / length,
    "mean_sqrt_len_tokens": lambda place, length: length**-0.5,
    "weightedmean": lambda place, length: 2 * place / (length * (length + 1)),
    "lasttoken": lambda place, length: place == length,
}
ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "Identity": lambda values: values,
    "Tanh": lambda values: _library(values).tanh(values),
    "Sigmoid": lambda values: (1 + _library(values).tanh(values / 2)) / 2,
    "ReLU": lambda values: values.clip(min=0),
    "GELU": lambda values: values * (1 + _erf(values / 2**0.5)) / 2,
}


class Pooling:
    """A plain transformers model gets the mean of its last layer."""

    def __init__(self, name: str, model: Path) -> None:
        self.modes, self.with_prefix = ["mean"], True
        #: How many tokens at the start are left out.
        self.skipped = 0
        self.layers: list[Callable[[Any], Any]] = []
        for module in json_in(model / "modules.json"):
            kind, folder = module["type"].rpartition(".")[2], module["path"]
            settings = json_in(model / folder / "config.json") if folder else {}
            activation = settings.get("activation_function", "Tanh").rpartition(".")[2]
            if kind == "Pooling" and set(modes := _modes(settings)) <= set(FLAGS.values()):
                self.modes, self.with_prefix = modes, settings.get("include_prompt", True)
            elif kind == "Dense" and activation in ACTIVATIONS:
                weights = load_file(model / folder / "model.safetensors")
                self.layers.append(partial(_dense, weights, activation, settings))
            elif kind == "Normalize":
                self.layers.append(unit_length)
            elif kind != "Transformer":
                raise UserError(
                    f"The encoder {name} has a {kind} module of a kind that augbench cannot "
                    "run. Choose another encoder."
                )

    def __call__(self, hidden: Any, lengths: Sequence[int]) -> Any:
        """`hidden` is texts x tokens x width, padded at the right."""
        library, pooled = _library(hidden), []
        skipped = min(self.skipped, min(lengths) - 1)
        hidden, length = hidden[:, skipped:], np.array(lengths)[:, None] - skipped
        place = np.arange(1, hidden.shape[1] + 1)
        for mode in self.modes:
            if mode == "max":
                lowered = _like(hidden, np.where(place <= length, 0, -np.inf))[..., None]
                pooled.append(library.amax(hidden + lowered, 1))
            else:
                weights = _like(hidden, TOKEN_WEIGHTS[mode](place, length) * (place <= length))
                pooled.append((hidden * weights[..., None]).sum(1))
        vectors = library.concatenate(pooled, 1)
        for layer in self.layers:
            vectors = layer(vectors)
        return vectors


def unit_length(vectors: Any) -> Any:
    return vectors / (vectors * vectors).sum(1)[:, None].clip(min=1e-24) ** 0.5


def _dense(arrays: dict[str, np.ndarray], activation: str, settings: dict, vectors: Any) -> Any:
    weights = {name: _like(vectors, array) for name, array in arrays.items()}
    linear = vectors @ weights["linear.weight"].T + weights.get("linear.bias", 0)
    residual = vectors @ weights["residual.weight"].T if "residual.weight" in weights else vectors
    return ACTIVATIONS[activation](linear) + (residual if settings.get("use_residual") else 0)


def _modes(settings: dict) -> list[str]:
    flagged = [mode for flag, mode in FLAGS.items() if settings.get(f"pooling_mode_{flag}")]
    named = settings.get("pooling_mode") or flagged or "mean"
    return [named] if isinstance(named, str) else list(named)


def _library(values: Any) -> Any:
    return np if isinstance(values, np.ndarray) else sys.modules["torch"]


def _like(values: Any, array: np.ndarray) -> Any:
    return _library(values).asarray(array, dtype=values.dtype, device=values.device)


def _erf(values: Any) -> Any:
    from scipy.special import erf

    return erf(values) if isinstance(values, np.ndarray) else values.erf()
