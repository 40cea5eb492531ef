"""Predicts with an exported model. Every format that was ever released must keep loading here."""

import json
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError

from augbench.classifiers.heads import (
    activated,
    blend_head,
    linear_head,
    logits_of,
    mlp_head,
    tfidf_head,
    tuned_blend_head,
)
from augbench.classifiers.weights import load_weights
from augbench.common.errors import UserError
from augbench.corpus.labels import Decision, class_names, confidence, sureness
from augbench.engines.ready import ReadyEncoder
from augbench.export.familiarity import nearness, spelling_vectors, trust
from augbench.text.rewriting import REWRITES

FORMAT = 4
CARD, WEIGHTS, READY = "model.json", "weights.safetensors", "ready"
#: The classifiers that predict without torch.
HEADS = ("tfidf", "linear", "mlp", "blend", "tuned", "tuned_blend")
TEXTS_AT_ONCE = 4096
_TYPED: dict[str, Callable[[str], Any]] = {
    "str": str,
    "int": int,
    "float": float,
    "bool": lambda name: name.lower() == "true",
}


class Answers(NamedTuple):
    """Each has an item per text."""

    #: A label or, from a multi-label model, a list of labels.
    prediction: np.ndarray
    #: That of the label, or a list of those of the labels.
    probability: np.ndarray
    #: Whether the answer can be taken at the accuracy that was asked for, if any was.
    accepted: np.ndarray


class Predictor:
    """Predicts from raw texts, with scikit-learn's names.

    It can be pickled, shared between threads, and used on both sides of a fork.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        if not (folder / CARD).is_file():
            raise UserError(f"{folder} has no {CARD}. Name a model's folder, results/models/NAME.")
        try:
            fields = json.loads((folder / CARD).read_bytes())
            if fields["format"] > FORMAT:
                raise UserError(f"{folder} was exported by a newer augbench. Upgrade to load it.")
            self._card = self._checked(_migrated(fields))
            self._weights, *known = load_weights(folder / WEIGHTS)
            self._known = {k: a.astype(np.float32) for own in known for k, a in own.arrays.items()}
            self._ready = {name: self._made_ready(name) for name in encoders_in(self._card)}
        except (OSError, json.JSONDecodeError, KeyError, TypeError, SafetensorError) as error:
            raise UserError(
                f"{folder} is incomplete or damaged ({error}). Copy it again."
            ) from None
        self._terms = {term: column for column, term in enumerate(self._weights.vocabulary)}
        for step in self._card["preprocessing"]:
            step["terms"] = frozenset(step.get("terms") or ())
        kind = self._card.get("label_type", "str")
        typed = list(map(_TYPED[kind], self._card["classes"]))
        #: The labels, in the order of `predict_proba`'s columns. scikit-learn's metrics refuse
        #: numbers in an array of objects.
        self.classes_ = np.array(typed, object if kind == "str" else None)

    def predict_proba(
        self, texts: Iterable[str], translations: Iterable[str] | None = None
    ) -> np.ndarray:
        """Texts x classes. `translations` is for a model that was trained on supplied ones."""
        return self._scored(texts, translations, False)[0]

    def predict(
        self,
        texts: Iterable[str],
        translations: Iterable[str] | None = None,
        *,
        min_accuracy: float | None = None,
    ) -> np.ndarray:
        """A label per text or, from a multi-label model, a list of labels.

        With `min_accuracy`, a text that the model is not sure enough of gets None.
        """
        found = self.answer(texts, translations, min_accuracy=min_accuracy)
        if min_accuracy is None:
            return found.prediction
        return np.where(found.accepted, found.prediction.astype(object), None)

    def answer(
        self,
        texts: Iterable[str],
        translations: Iterable[str] | None = None,
        *,
        min_accuracy: float | None = None,
    ) -> Answers:
        """The predictions with their probabilities, and which of them are accepted."""
        level = None if min_accuracy is None else self._level(min_accuracy)
        probabilities, near = self._scored(texts, translations, level is not None)
        labels = Decision(self._card.get("threshold"), self._card.get("boosts"))(probabilities)
        accepted = np.full(len(labels), min_accuracy is None)
        if level:
            accepted = trust(sureness(probabilities, labels), near, self._known) >= level["trust"]
        elif min_accuracy is not None:
            warnings.warn(self.promise(min_accuracy), stacklevel=2)
        names = self.classes_
        found = names[labels] if labels.ndim == 1 else class_names(labels, names.tolist())
        return Answers(found, confidence(probabilities.astype(float).round(6), labels), accepted)

    def promise(self, min_accuracy: float) -> str:
        """In words, how many texts can be accepted at that accuracy."""
        asked = f"an accuracy of {100 * min_accuracy:g}%"
        if level := self._level(min_accuracy):
            return f"At {asked}, it accepts about {level['share']:.0%} of texts like its own."
        best = max((own["accuracy"] for own in self._card["levels"]), default=0)
        less = f"Ask for at most {int(100 * best) / 100}, or label" if best >= 0.01 else "Label"
        return (
            f"The training data cannot support {asked}, so no text is accepted. {less} more rows."
        )

    def _level(self, min_accuracy: float) -> dict[str, float] | None:
        if not 0 < min_accuracy <= 1:
            raise UserError(f"Give the least accuracy as a share such as 0.95, not {min_accuracy}.")
        if self._card.get("levels") is None:
            raise UserError(
                f"{self._folder} is too old to know when it is sure. Run its study again."
            )
        return level_for(self._card["levels"], min_accuracy)

    def _scored(
        self, texts: Iterable[str], translations: Iterable[str] | None, checked: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities and, if `checked`, how near each text lies to some training row."""
        texts = text_list(texts)
        others = self._translations(texts, translations)
        found, near = [np.empty((0, len(self.classes_)), np.float32)], [np.empty(0)]
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            part = slice(start, start + TEXTS_AT_ONCE)
            read = self._preprocessed(texts[part], others[part])
            vectors = [own.encode(read.tolist()) for own in self._encoders()]
            found.append(self._probabilities(read, vectors))
            if checked:
                frozen = vectors[: self._card["frozen_encoders"]] or [spelling_vectors(texts[part])]
                near.append(nearness(frozen, self._known))
        probabilities, several = np.concatenate(found), self._weights.multi_label
        if (sharpness := self._card.get("sharpness", 1)) != 1:
            probabilities = activated(sharpness * logits_of(probabilities, several), several)
        return probabilities, np.concatenate(near)

    def _probabilities(self, texts: Any, vectors: list[np.ndarray]) -> np.ndarray:
        settings, arrays = self._card["classifier"], self._weights.arrays
        several = self._weights.multi_label
        match settings["name"]:
            case "tfidf":
                return tfidf_head(arrays, texts, several, settings["ngrams"], self._terms)
            case "mlp":
                return mlp_head(arrays, vectors[0], several, settings["input_length"])
            case "blend":
                return blend_head(arrays, texts, vectors, several)
            case "tuned_blend":
                return tuned_blend_head(arrays, texts, vectors, several)
        return linear_head(arrays, vectors[0], several)

    def _preprocessed(self, texts: list[str], translations: np.ndarray) -> np.ndarray:
        for step in self._card["preprocessing"]:
            texts = [REWRITES[step["name"]](text, step) for text in texts]
        return np.array(texts, object)

    def _made_ready(self, name: str) -> ReadyEncoder | None:
        is_ready = name in self._card.get("ready", ())
        return ReadyEncoder(self._folder / name, self._folder / READY / name) if is_ready else None

    def _encoders(self) -> list[Any]:
        return list(self._ready.values())

    def _checked(self, fields: dict[str, Any]) -> dict[str, Any]:
        return fields

    def _translations(self, texts: list[str], given: Iterable[str] | None) -> np.ndarray:
        return np.empty(0, object)


def level_for(levels: Iterable[Any], min_accuracy: float) -> Any:
    """The one that accepts the most at that accuracy, or None. They come by falling share."""
    return next((own for own in levels if dict(own)["accuracy"] >= min_accuracy), None)


def encoders_in(card: dict[str, Any]) -> dict[str, Any]:
    """Each encoder's settings, by the name of its folder."""
    every = enumerate((card["encoder"], *card.get("encoders", ())))
    return {f"encoder{number or ''}": own for number, own in every if own}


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
        try:
            text.encode()
        except UnicodeEncodeError:
            raise UserError(
                f"Text {position} has a lone surrogate, as left by cutting through an emoji. "
                "Remove it."
            ) from None
    return texts
