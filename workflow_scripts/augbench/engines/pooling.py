"""From token vectors to one vector per text, as a sentence-transformers folder prescribes."""

from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load_file

from augbench.common.errors import UserError
from augbench.storage.downloads.models import ModelFiles

POOLINGS = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}
ACTIVATIONS = {"Tanh": np.tanh, "Identity": np.positive}


@dataclass(frozen=True)
class Dense:
    weights: dict[str, np.ndarray]
    activation: str

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        linear = vectors @ self.weights["linear.weight"].T + self.weights.get("linear.bias", 0)
        return ACTIVATIONS[self.activation](linear)


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


class Pooling:
    """A plain transformers model gets the mean of its last layer."""

    def __init__(self, name: str, files: ModelFiles) -> None:
        self.mode = "mean"
        self.layers: list = []
        for module in files.json("modules.json"):
            kind, folder = module["type"].rpartition(".")[2], module["path"]
            settings = files.json(f"{folder}/config.json") if folder else {}
            activation = settings.get("activation_function", "").rpartition(".")[2]
            if kind == "Pooling" and (mode := _mode(settings)) in POOLINGS:
                self.mode = mode
            elif kind == "Dense" and activation in ACTIVATIONS:
                weights = load_file(files.folder / folder / "model.safetensors")
                self.layers.append(Dense(weights, activation))
            elif kind == "Normalize":
                self.layers.append(unit_length)
            elif kind != "Transformer":
                raise UserError(
                    f"The encoder {name} has a {kind} module of a kind that augbench cannot "
                    "run. Choose another encoder."
                )

    def __call__(self, hidden: np.ndarray, lengths: list[int]) -> np.ndarray:
        pool = POOLINGS[self.mode]
        vectors = np.stack([pool(row[:n]) for row, n in zip(hidden, lengths, strict=True)])
        for layer in self.layers:
            vectors = layer(vectors)
        return vectors.astype(np.float32)


def _mode(settings: dict) -> str:
    """Older folders have a flag per mode, such as `pooling_mode_mean_tokens`."""
    flags = [key.removeprefix("pooling_mode_") for key, on in settings.items() if on is True]
    modes = [flag.removesuffix("_tokens").removesuffix("_token") for flag in flags]
    return str(settings.get("pooling_mode") or "+".join(m for m in modes if m != "include_prompt"))
