"""Saving and loading. Every format that was ever released must keep loading here."""

import json
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError

from augbench import __version__
from augbench.classifiers import AnyClassifier
from augbench.classifiers.base import Weights
from augbench.classifiers.saving import load_weights, save_weights
from augbench.common.errors import UserError
from augbench.common.settings import explained
from augbench.corpus.label_cells import LabelType
from augbench.corpus.labels import class_names, confidence
from augbench.corpus.pool import Encoded
from augbench.corpus.settings import Column
from augbench.engines.encoder import WINDOW, Encoder, prefix_of
from augbench.engines.hardware import Device
from augbench.engines.settings import EncoderSettings, View
from augbench.engines.views import translated
from augbench.experiment.analysis.decisions import Decision
from augbench.storage import atomic
from augbench.storage.downloads.models import find_model
from augbench.text.steps import AnyStep, run_steps

FORMAT = 3
CARD, WEIGHTS, ENCODER, TRANSLATOR = "model.json", "weights.safetensors", "encoder", "translator"
_TYPED: dict[str, Callable[[str], Any]] = {
    "str": str,
    "int": int,
    "float": float,
    "bool": lambda name: name.lower() == "true",
}


class Card(BaseModel):
    format: int = FORMAT
    augbench: str = __version__
    classes: list[str]
    #: The probability from which a label counts. None with one label a row.
    threshold: float | None = None
    #: What each class's odds are multiplied by before a label is chosen.
    boosts: list[float] | None = None
    #: What `classes` are turned into.
    label_type: LabelType = "str"
    classifier: AnyClassifier
    #: As fitted.
    preprocessing: list[AnyStep]
    #: `model` says where the copy in the folder `encoder` came from.
    encoder: EncoderSettings | None
    #: Likewise in `encoder1`, `encoder2` and so on, for a classifier that reads the texts too.
    encoders: tuple[EncoderSettings, ...] = ()
    #: Likewise `translator`. Without one, the translations come from `view_column`.
    view: View | None = None
    view_column: Column | None = None
    #: Where `augbench predict` looks first.
    text_column: Column | list[Column]
    #: For the reader: the arm, the rows and the expected score.
    training: dict[str, Any]


def _encoder_folder(number: int) -> str:
    return f"{ENCODER}{number or ''}"


def save_model(card: Card, weights: Weights, folder: Path) -> None:
    with atomic.replacing(folder) as draft:

        def copied(name: str, subfolder: str) -> str:
            find_model(name).copy_to(draft / subfolder)
            # The trainer's folders are no business of whoever gets the model.
            return Path(name).name if Path(name).is_absolute() else name

        def kept(own: EncoderSettings, number: int = 0) -> EncoderSettings:
            fixed = {"model": copied(own.model, _encoder_folder(number)), "prefix": prefix_of(own)}
            return own.model_copy(update=fixed)

        card = card.model_copy()
        card.encoder = card.encoder and kept(card.encoder)
        card.encoders = tuple(kept(own, number) for number, own in enumerate(card.encoders, 1))
        if card.view and (name := card.view.translator):
            card.view = card.view.model_copy(update={"translator": copied(name, TRANSLATOR)})
        save_weights([weights], draft / WEIGHTS)
        atomic.write_text(draft / CARD, card.model_dump_json(indent=1) + "\n")


class Model:
    """Predicts from raw texts, with scikit-learn's names."""

    def __init__(self, folder: Path, device: Device = "auto") -> None:
        self._folder, self._device = folder.absolute(), device
        if not (folder / CARD).is_file():
            raise UserError(f"{folder} has no {CARD}. Name a model's folder, results/models/NAME.")
        try:
            fields = json.loads((folder / CARD).read_bytes())
            if fields["format"] > FORMAT:
                raise UserError(f"{folder} was exported by a newer augbench. Upgrade to load it.")
            self.card = Card.model_validate(_migrated(fields))
            self._weights = load_weights(folder / WEIGHTS)[0]
        except ValidationError as error:
            raise explained(error, str(folder / CARD)) from None
        except (OSError, json.JSONDecodeError, KeyError, TypeError, SafetensorError) as error:
            raise UserError(
                f"{folder} is incomplete or damaged ({error}). Copy it again."
            ) from None
        #: The labels, in the order of `predict_proba`'s columns.
        typed = list(map(_TYPED[self.card.label_type], self.card.classes))
        # scikit-learn's metrics refuse numbers in an array of objects.
        self.classes_ = np.array(typed, object if self.card.label_type == "str" else None)

    @cached_property
    def _encoders(self) -> list[Encoder]:
        folders = (self._folder / _encoder_folder(number) for number in count())
        return [
            Encoder(own.model_copy(update={"model": str(folder)}), self._device)
            for own, folder in zip((self.card.encoder, *self.card.encoders), folders, strict=False)
            if own
        ]

    def predict_proba(
        self, texts: Iterable[str], translations: Iterable[str] | None = None
    ) -> np.ndarray:
        """`translations` is for a model that was trained on supplied ones."""
        texts = text_list(texts)
        others = self._translations(texts, translations)
        parts = [np.empty((0, len(self.classes_)), np.float32)]
        for start in range(0, len(texts), WINDOW):
            clean, _, _ = run_steps(self.card.preprocessing, texts[start : start + WINDOW])
            features = np.array(clean, dtype=object)
            if self.card.view:
                features = self.card.view.features(features, others[start : start + WINDOW])
            if vectors := tuple(own.encode(features.tolist()) for own in self._encoders):
                features = vectors[0] if self.card.encoder else Encoded(features, vectors)
            parts.append(self.card.classifier.probabilities(self._weights, features))
        return np.concatenate(parts)

    def _translations(self, texts: list[str], given: Iterable[str] | None) -> np.ndarray:
        view, found = self.card.view, [] if given is None else text_list(given)
        if view and view.translator and given is None:
            own = view.model_copy(update={"translator": str(self._folder / TRANSLATOR)})
            found = translated(texts, own, self._device, stored=False)[0]
        if view and len(found) != len(texts):
            raise UserError(
                f"This model reads each text in {view.target!r} too. Give `translations`, one "
                "for each text."
            )
        return np.array(found, dtype=object)

    def predict(
        self, texts: Iterable[str], translations: Iterable[str] | None = None
    ) -> np.ndarray:
        """A label per text or, from a multi-label model, a list of labels."""
        return self.answers(self.predict_proba(texts, translations))[0]

    def answers(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The predictions, and their probabilities."""
        labels = Decision(self.card.threshold, self.card.boosts)(probabilities)
        chances = confidence(probabilities.astype(float).round(6), labels)
        return self.classes_[labels] if labels.ndim == 1 else class_names(
            labels, self.classes_.tolist()
        ), chances


def _migrated(fields: dict[str, Any]) -> dict[str, Any]:
    if fields["format"] == 1:
        for step in fields["preprocessing"]:
            step |= {"context": False} if step["name"] == "contractions" else {}
    if fields["format"] < 3 and fields["encoder"]:
        fields["encoder"] |= {"prefix": ""}
    return fields


def text_list(texts: Iterable[str]) -> list[str]:
    """A bare string or a table would be iterated by character or by column name."""
    if isinstance(texts, str) or hasattr(texts, "columns"):
        raise UserError('Give a list or one column of texts, such as ["Where is my card?"].')
    texts = list(texts)
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise UserError(f"Text {position} is {text!r}, not a string. Remove or replace it.")
    return texts
