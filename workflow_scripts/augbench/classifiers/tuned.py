from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from augbench.classifiers.base import (
    Chosen,
    FitOutput,
    FitRequest,
    Portable,
    Reads,
    SteppedClassifier,
    Stopping,
)
from augbench.classifiers.heads import linear_head
from augbench.classifiers.sequences import Budget
from augbench.classifiers.weights import Weights
from augbench.common.settings import Asset
from augbench.corpus.pool import RowPool
from augbench.engines.hardware import Device, choose_device, fast_precision
from augbench.engines.settings import EncoderSettings
from augbench.storage import atomic, paths

if TYPE_CHECKING:
    from augbench.classifiers.centroids import Centroids
    from augbench.engines.encoder import Encoder

BODY = "body."
USUAL_RATE, USUAL_WIDTH = 2e-4, 384


class Tuned(SteppedClassifier):
    """A pretrained language model that is trained further on your rows.

    It is the encoder itself, fine-tuned under a head of one vector per class.
    """

    name: str = "tuned"
    #: By default the data set's.
    encoder: EncoderSettings | None = None
    #: `best` fits each fold twice: plain, and with the other classifiers' best arm there.
    arms: Literal["best", "all"] = "best"
    repeats: PositiveInt | None = 1
    #: By default 0.0002, or as much less as the encoder is wider than 384.
    learning_rate: PositiveFloat | None = None
    #: The share of the encoder's layers, from the bottom, that stay as they are.
    frozen: float = Field(0.5, ge=0, lt=1)
    epochs: PositiveInt = 3
    batch: PositiveInt = 8
    least_updates: NonNegativeInt = 60
    most_updates: PositiveInt = 4000
    reads: ClassVar[Reads] = "text"
    version = 4
    gains_from_gpu = costly = True
    validates = False

    @property
    def follows_others(self) -> bool:
        return self.arms == "best"

    def with_encoder(self, encoder: EncoderSettings, language: str) -> Self:
        return self.model_copy(update={"encoder": self.encoder or encoder})

    def assets(self) -> list[Asset]:
        return [Asset(self.encoder.model)] if self.encoder else []

    def budget_for(self, real_rows: int) -> Budget:
        budget = super().budget_for(real_rows)
        return replace(budget, updates=budget.updates and min(budget.updates, self.most_updates))

    def for_more_rows(self, chosen: Chosen, rows: int, more: int) -> Chosen:
        return chosen

    def fit(self, pool: RowPool, fits: Sequence[FitRequest], device: Device) -> Iterator[FitOutput]:
        from augbench.classifiers.training import seeded, train

        place = choose_device(device)
        encoder = self._encoder(place)
        inputs = np.fromiter(encoder.token_ids(pool.features), object)
        for fit in fits:
            real = fit.rows[pool.copy[fit.rows] == 0]
            with seeded(fit.seed, place):
                network = self._network(encoder, pool.classes, pool.multi_label).to(place)
                network.start_from(network.each(network.embedded, inputs[real]), pool.targets[real])
                whole = replace(fit, validation=real[:0], fixed=None)
                updates = train(network, inputs, pool, whole, Stopping(1))
            tensors = {BODY + name: weight for name, weight in network.trained().items()}
            tensors |= {"weight": network.head(), "bias": network.bias}
            arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
            weights = Weights(arrays, multi_label=pool.multi_label)
            texts = np.append(pool.features[fit.scored], [] if fit.further is None else fit.further)
            found = np.empty((0, pool.classes), np.float32)
            if len(texts):
                found = linear_head(
                    arrays, self._as_exported(network, encoder, texts), pool.multi_label
                )
            scored, further = np.split(found, [len(fit.scored)])
            yield FitOutput(scored, updates, weights, further=further)

    def probabilities(self, weights: Weights, features: Any) -> np.ndarray:
        features = self._vectors(weights, features)
        return linear_head(weights.arrays, features, weights.multi_label)

    def _vectors(self, weights: Weights, texts: np.ndarray) -> np.ndarray:
        encoder = self._encoder("cpu")
        return self._as_exported(self._loaded(encoder, weights), encoder, texts)

    def portable(self, weights: Weights, scratch: Path) -> Portable:
        encoder = self._encoder("cpu")
        settings = self._saved(self._loaded(encoder, weights), encoder, scratch)
        head = {name: array for name, array in weights.arrays.items() if not name.startswith(BODY)}
        alone = self.model_copy(update={"encoder": None})
        return Portable(alone, replace(weights, arrays=head), settings)

    def _as_exported(self, network: "Centroids", base: "Encoder", texts: np.ndarray) -> np.ndarray:
        """The texts' vectors from the code, and in the precision, that the export will use."""
        from augbench.engines.encoder import Encoder

        with TemporaryDirectory(prefix=atomic.DRAFT, dir=paths.cache("converted")) as scratch:
            encoder = Encoder(self._saved(network, base, Path(scratch)), base.backbone.device)
            encoder.model.scratch = Path(scratch)
            return encoder.encode(texts.tolist())

    def _saved(self, network: "Centroids", base: "Encoder", scratch: Path) -> EncoderSettings:
        """Saves the tuned encoder as a model of its own, which predicts at the encoder's speed."""
        from augbench.engines.encoder import Encoder

        folder, files = scratch / "tuned", base.model.files
        files.copy_to(folder, weights=False)
        network.body.save_pretrained(folder)
        if not (modules := files.json("modules.json")):
            modules = [_module(0, "Transformer"), _module(1, "Pooling")]
            width = network.body.config.hidden_size
            pooling = {"word_embedding_dimension": width, "pooling_mode": "mean"}
            atomic.write_json(folder / "1_Pooling" / "config.json", pooling)
        if not modules[-1]["type"].endswith("Normalize"):
            modules.append(_module(len(modules), "Normalize"))
        atomic.write_json(folder / "modules.json", modules)
        settings = self.encoder or EncoderSettings()
        precision = settings.precision
        if precision == "auto":
            # Fixed here, as either runs alike on any machine.
            precision = "int8" if Encoder(settings, "cpu").precision == "int8" else "float32"
        fixed = {"model": str(folder), "precision": precision, "prefix": base.prefix}
        return settings.model_copy(update=fixed)

    def _encoder(self, device: Device) -> "Encoder":
        from augbench.engines.encoder import Encoder

        settings = self.encoder or EncoderSettings()
        return Encoder(settings.model_copy(update={"precision": "float32"}), device)

    def _network(self, encoder: "Encoder", classes: int, multi_label: bool) -> "Centroids":
        from augbench.classifiers.centroids import Centroids

        exact = self.encoder and self.encoder.precision == "float32"
        halved = not exact and fast_precision(encoder.backbone.device, int8=False) == "bfloat16"
        width = encoder.model.config.get("hidden_size") or 2 * USUAL_WIDTH
        rate = self.learning_rate or USUAL_RATE * min(USUAL_WIDTH / width, 1)
        return Centroids(encoder, classes, multi_label, rate, self.frozen, halved)

    def _loaded(self, encoder: "Encoder", weights: Weights) -> "Centroids":
        network = self._network(encoder, len(weights.arrays["bias"]), weights.multi_label)
        for name, weight in network.trained().items():
            weight.data.copy_(weight.new_tensor(weights.arrays[BODY + name]))
        return network


def _module(number: int, kind: str) -> dict:
    """An item of sentence-transformers' modules.json."""
    own = {"idx": number, "name": str(number), "path": f"{number}_{kind}" if number else ""}
    return own | {"type": f"sentence_transformers.models.{kind}"}
