"""What `augbench.load` gives: the light runtime, and what some models need beyond it."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from augbench.common.errors import UserError
from augbench.common.settings import explained
from augbench.engines.encoder import Encoder
from augbench.engines.hardware import Device
from augbench.engines.ready import TOKENIZER, ReadyEncoder, until_fork
from augbench.engines.views import translated
from augbench.export.card import TRANSLATOR, Card
from augbench.export.runtime import CARD, HEADS, READY, Predictor, encoders_in, text_list
from augbench.storage import paths
from augbench.text.steps import run_steps


def _one_thread() -> None:
    """torch would wait for threads that the fork has not copied."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_one_thread)


class Model(Predictor):
    """An exported model. Its `card` holds model.json, such as the expected score."""

    def __init__(self, folder: Path, device: Device = "auto") -> None:
        self._device = device
        super().__init__(folder)

    def _checked(self, fields: dict[str, Any]) -> dict[str, Any]:
        try:
            self.card = Card.model_validate(fields)
        except ValidationError as error:
            raise explained(error, str(self._folder / CARD)) from None
        return self.card.model_dump(mode="json")

    def _made_ready(self, name: str) -> ReadyEncoder | None:
        return None if self._device == "cuda" else super()._made_ready(name)

    def _encoders(self) -> list[Any]:
        return until_fork(self, lambda: [own or self._slow(n) for n, own in self._ready.items()])

    def _slow(self, name: str) -> Encoder:
        settings, tokenizer = (
            encoders_in(dict(self.card))[name],
            self._folder / READY / name / TOKENIZER,
        )
        settings = settings.model_copy(update={"model": str(self._folder / name)})
        paths.do_without_cache_if_need_be()
        return Encoder(settings, self._device, tokenizer if tokenizer.is_file() else None)

    def _preprocessed(self, texts: list[str], translations: np.ndarray) -> np.ndarray:
        if self.card.has_plain_steps:
            clean = super()._preprocessed(texts, translations)
        else:
            clean = np.array(run_steps(self.card.preprocessing, texts)[0], object)
        return self.card.view.features(clean, translations) if self.card.view else clean

    def _probabilities(self, texts: Any, vectors: list[np.ndarray]) -> np.ndarray:
        if self.card.classifier.name in HEADS:
            return super()._probabilities(texts, vectors)
        return self.card.classifier.probabilities(self._weights, texts)

    def _translations(self, texts: list[str], given: Iterable[str] | None) -> np.ndarray:
        view, found = self.card.view, [] if given is None else text_list(given)
        if view and view.translator and given is None:
            paths.do_without_cache_if_need_be()
            own = view.model_copy(update={"translator": str(self._folder / TRANSLATOR)})
            found = translated(texts, own, self._device, stored=False)[0]
        if view and len(found) != len(texts):
            raise UserError(
                f"This model reads each text in {view.target!r} too. Give `translations`, one "
                "for each text."
            )
        return np.array(found, dtype=object)
