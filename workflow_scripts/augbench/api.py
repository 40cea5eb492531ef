"""The Python calls."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from augbench.augmenters import AnyAugmenter
from augbench.augmenters.base import TextAugmenter
from augbench.augmenters.generation import Copies, augment_rows
from augbench.balancing import MAX_COPIES
from augbench.corpus.language import detect_language, needs_english
from augbench.engines.hardware import Device
from augbench.errors import UserError, counted, some
from augbench.export.model import Model, text_list
from augbench.settings import explained


def augment(
    texts: Iterable[str],
    method: str = "aeda",
    copies: int = 3,
    *,
    labels: Iterable[Any] | None = None,
    seed: int = 0,
    language: str | None = None,
    device: Device = "auto",
    **settings: Any,
) -> pd.DataFrame:
    """Returns `copies` rows per text: `source_id, copy, text, label, changed`.

    `source_id` is the text's position. `settings` are the method's own, such as `rate=0.2` or
    `protect=["refund"]`. A label may be a list of labels.
    """
    augmenter = text_augmenter(method, copies, settings)
    texts = text_list(texts)
    if blank := [position for position, text in enumerate(texts) if not text.strip()]:
        raise UserError(f"Text {some(blank)} is blank. Remove it.")
    labels = [None] * len(texts) if labels is None else list(map(_as_label, labels))
    if len(labels) != len(texts):
        raise UserError(
            f"There are {counted(len(texts), 'text')} but {counted(len(labels), 'label')}."
        )
    rows = pd.DataFrame({"row_id": range(len(texts)), "text": texts, "label": labels})
    return augmented(augmenter, rows, copies, seed, language, device).frame


def load(folder: str | PathLike[str], device: Device = "auto") -> Model:
    """An exported model, with `predict`, `predict_proba` and `classes_`."""
    return Model(Path(folder), device)


def _as_label(given: Any) -> Any:
    """Several labels may come as any collection."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return given
    return sorted(given) if isinstance(given, set | frozenset) else list(given)


_AUGMENTER: TypeAdapter = TypeAdapter(AnyAugmenter)


def text_augmenter(method: str, copies: int, settings: dict[str, Any]) -> TextAugmenter:
    if not isinstance(copies, int) or not 1 <= copies <= MAX_COPIES:
        raise UserError(f"copies must be a whole number from 1 to {MAX_COPIES}, not {copies!r}.")
    try:
        augmenter = _AUGMENTER.validate_python({**settings, "name": method})
    except ValidationError as error:
        raise explained(error, "") from None
    if not isinstance(augmenter, TextAugmenter):
        raise UserError(f"{method} makes vectors, not texts. Use it in a study.")
    return augmenter


def augmented(
    augmenter: TextAugmenter,
    rows: pd.DataFrame,
    copies: int,
    seed: int,
    language: str | None,
    device: Device,
) -> Copies:
    if augmenter.needs_english:
        language = language or detect_language(rows["text"].tolist())
        if language != "en":
            raise UserError(
                f"{needs_english(augmenter.name, language)} Use aeda, rd or rs, or set the "
                "language to en if they are English."
            )
    # Word edits are quicker to make again than to look up.
    return augment_rows(augmenter, rows, copies, seed, device, stored=bool(augmenter.assets()))
