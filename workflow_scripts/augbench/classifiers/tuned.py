import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from augbench import atomic
from augbench.classifiers.base import (
    Fit,
    Fitted,
    Pool,
    Portable,
    SteppedClassifier,
    Stopping,
    Weights,
    activated,
)
from augbench.classifiers.calibration import best_sharpness
from augbench.engines.hardware import Device, choose_device
from augbench.engines.settings import EncoderSettings
from augbench.sequences import Budget
from augbench.settings import Asset

if TYPE_CHECKING:
    from augbench.classifiers.centroids import Centroids
    from augbench.engines.encoder import Encoder

BODY = "body."


class Tuned(SteppedClassifier):
    """The encoder itself, fine-tuned under a head of one vector per class."""

    name: str = "tuned"
    #: By default the data set's.
    encoder: EncoderSettings | None = None
    #: `best` fits each fold twice: plain, and with the other classifiers' best arm there.
    arms: Literal["best", "all"] = "best"
    repeats: PositiveInt | None = 1
    learning_rate: PositiveFloat = 1e-4
    epochs: PositiveInt = 5
    least_updates: NonNegativeInt = 60
    most_updates: PositiveInt = 1000
    reads = "text"
    gains_from_gpu = costly = True

    @property
    def follows_others(self) -> bool:
        return self.arms == "best"

    def with_encoder(self, encoder: EncoderSettings) -> Self:
        return self.model_copy(update={"encoder": self.encoder or encoder})

    def assets(self) -> list[Asset]:
        return [Asset(self.encoder.model)] if self.encoder else []

    def budget_for(self, real_rows: int) -> Budget:
        budget = super().budget_for(real_rows)
        return replace(budget, updates=budget.updates and min(budget.updates, self.most_updates))

    def fit(self, pool: Pool, fits: Sequence[Fit], device: Device) -> Iterator[Fitted]:
        """It keeps its final weights. What it chooses is how sharp its probabilities are."""
        from augbench.classifiers.training import seeded, train

        place = choose_device(device)
        encoder = self._encoder(place)
        inputs = np.fromiter(encoder.token_ids(pool.features), object)
        for fit in fits:
            real, rows = fit.rows[pool.copy[fit.rows] == 0], np.union1d(fit.validation, fit.scored)
            with seeded(fit.seed, place):
                network = self._network(encoder, pool.classes, pool.multi_label).to(place)
                network.start_from(network.each(network.embedded, inputs[real]), pool.targets[real])
                train(
                    network,
                    inputs,
                    pool,
                    replace(fit, validation=real[:0], fixed=None),
                    Stopping(1),
                )
            logits = network.each(network, inputs[rows]).reshape(-1, pool.classes)
            sharpness = fit.fixed or 1.0
            if len(fit.validation) and not fit.fixed:
                own = logits[np.searchsorted(rows, fit.validation)]
                sharpness = best_sharpness(own, pool.targets[fit.validation], pool.multi_label)
            tensors = {BODY + name: weight for name, weight in network.trained().items()}
            tensors |= {"weight": sharpness * network.head(), "bias": sharpness * network.bias}
            arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
            found = activated(
                sharpness * logits[np.searchsorted(rows, fit.scored)], pool.multi_label
            )
            yield Fitted(found, sharpness, Weights(arrays, multi_label=pool.multi_label))

    def probabilities(self, weights: Weights, features: np.ndarray) -> np.ndarray:
        """Of texts or, once exported, of the tuned encoder's vectors."""
        if features.dtype == object:
            encoder = self._encoder("cpu")
            network = self._loaded(encoder, weights)
            features = network.each(
                network.embedded, np.fromiter(encoder.token_ids(features), object)
            )
        logits = features @ weights.arrays["weight"] + weights.arrays["bias"]
        return activated(logits, weights.multi_label)

    def portable(self, weights: Weights, scratch: Path) -> Portable:
        """Saves the tuned encoder as a model of its own, which predicts at the encoder's speed."""
        encoder, folder = self._encoder("cpu"), scratch / "tuned"
        network = self._loaded(encoder, weights)
        folder.mkdir()
        for file in encoder.model.files.files:
            if file.parent == encoder.model.files.folder and "safetensors" not in file.name:
                shutil.copyfile(file, folder / file.name)
        network.body.save_pretrained(folder)
        kinds = {"Transformer": "", "Pooling": "1_Pooling", "Normalize": "2_Normalize"}
        modules = [
            {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for n, (kind, path) in enumerate(kinds.items())
        ]
        atomic.write_json(folder / "modules.json", modules)
        pooling = {
            "word_embedding_dimension": len(weights.arrays["weight"]),
            "pooling_mode": "cls" if network.by_first_token else "mean",
        }
        atomic.write_json(folder / "1_Pooling" / "config.json", pooling)
        head = {name: array for name, array in weights.arrays.items() if not name.startswith(BODY)}
        settings = (self.encoder or EncoderSettings()).model_copy(update={"model": str(folder)})
        alone = self.model_copy(update={"encoder": None})
        return Portable(alone, replace(weights, arrays=head), settings)

    def _encoder(self, device: Device) -> "Encoder":
        from augbench.engines.encoder import Encoder

        settings = self.encoder or EncoderSettings()
        return Encoder(settings.model_copy(update={"precision": "float32"}), device)

    def _network(self, encoder: "Encoder", classes: int, multi_label: bool) -> "Centroids":
        from augbench.classifiers.centroids import Centroids

        return Centroids(encoder, classes, multi_label, self.learning_rate)

    def _loaded(self, encoder: "Encoder", weights: Weights) -> "Centroids":
        network = self._network(encoder, len(weights.arrays["bias"]), weights.multi_label)
        for name, weight in network.trained().items():
            weight.data.copy_(weight.new_tensor(weights.arrays[BODY + name]))
        return network
