"""The Python calls."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from augbench.common.errors import UserError, counted, some, unknown
from augbench.common.settings import explained
from augbench.engines.hardware import Device
from augbench.export.model import Model
from augbench.export.runtime import text_list
from augbench.text.language import (
    MIXED,
    detect_language,
    english_only,
    has_english,
    is_english,
    needs_english,
)
from augbench.text.segmenting import has_lone_surrogate
from augbench.transforms.augmenters import AUGMENTERS, AnyAugmenter
from augbench.transforms.augmenters.base import TextAugmenter
from augbench.transforms.augmenters.generation import Copies, augment_parts
from augbench.transforms.augmenters.plugin import Function, plugin_in
from augbench.transforms.balancing import MAX_COPIES

#: A name, a plug-in's file, or a function from a text to its copy.
Method = str | Callable[[str], str]
# The size of the copies that are made at a time.
CHARACTERS_AT_ONCE = 20_000_000


def augment(
    texts: Iterable[str],
    method: Method | Sequence[Method] = "aeda",
    copies: int = 3,
    *,
    labels: Iterable[Any] | None = None,
    seed: int = 0,
    language: str | None = None,
    device: Device = "auto",
    **settings: Any,
) -> pd.DataFrame:
    """Returns `copies` rows per text: `source_id, copy, text, label, changed`.

    `method` is a name, a plug-in's file or any function of a text. `source_id` is the text's
    position. `settings` are the method's own, such as `rate=0.2` or `protect=["refund"]`. A label
    may be a list of labels. A list of methods is a chain, in which `rate` goes to every link that
    has it and `rd.rate` to that link alone.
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
    if broken := [position for position, own in enumerate(labels) if _is_broken(own)]:
        raise UserError(
            f"Label {some(broken)} has a lone surrogate, as left by cutting through an emoji. "
            "Remove it."
        )
    rows = pd.DataFrame({"row_id": range(len(texts)), "text": texts, "label": labels})
    parts, notes = augmented(augmenter, rows, copies, seed, language, device)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return pd.concat([part.frame for part in parts], ignore_index=True)


def load(folder: str | PathLike[str], device: Device = "auto") -> Model:
    """An exported model, with `predict`, `predict_proba`, `answer` and `classes_`.

    It runs none of the folder's code. An encoder that is stored ready to run stays on the CPU
    unless `device` is "cuda".
    """
    return Model(Path(folder), device)


def _is_broken(given: Any) -> bool:
    parts = given if isinstance(given, list) else [given]
    return any(isinstance(part, str) and has_lone_surrogate(part) for part in parts)


def _as_label(given: Any) -> Any:
    """Several labels may come as any collection."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return given
    return sorted(given) if isinstance(given, set | frozenset) else list(given)


_AUGMENTER: TypeAdapter = TypeAdapter(AnyAugmenter)


def text_augmenter(
    method: Method | Sequence[Method], copies: int, settings: dict[str, Any]
) -> TextAugmenter:
    if not isinstance(copies, int) or not 1 <= copies <= MAX_COPIES:
        raise UserError(f"copies must be a whole number from 1 to {MAX_COPIES}, not {copies!r}.")
    if not (methods := [method] if isinstance(method, str) or callable(method) else list(method)):
        raise UserError("Name at least one method.")
    given: Any
    if methods[1:]:
        given = _chain(methods, settings)
    elif isinstance(methods[0], str):
        given = {**settings, "name": methods[0]}
    elif settings:
        raise UserError(f"A function takes no {some(settings)}. Bind it with functools.partial.")
    else:
        given = Function(function=methods[0])
    try:
        augmenter = _AUGMENTER.validate_python(given)
    except ValidationError as error:
        raise explained(error, "") from None
    if not isinstance(augmenter, TextAugmenter):
        made = "new rows, not copies" if augmenter.makes == "rows" else "vectors, not texts"
        raise UserError(f"{augmenter.id} makes {made}. Use it in a study.")
    return augmenter


def _chain(methods: list[Method], settings: dict[str, Any]) -> dict[str, Any]:
    links: list[Any] = [
        Function(function=own) if callable(own) else {"name": own} for own in methods
    ]
    takers = defaultdict(list)
    for name, link in zip(methods, links, strict=True):
        if callable(name):
            continue
        kind = plugin_in(Path(name).resolve()) if name.endswith(".py") else AUGMENTERS.get(name)
        for key in kind.model_fields.keys() - {"name", "id"} if kind else ():
            takers[key].append(link)
            takers[f"{Path(name).stem}.{key}"].append(link)
    # One link's own setting overrules that for all.
    for key in sorted(settings, key=lambda key: "." in key):
        if key not in takers:
            raise UserError(unknown("setting", key, sorted(takers)))
        for link in takers[key]:
            link[key.rpartition(".")[2]] = settings[key]
    return {"name": "chain", "of": links}


def augmented(
    augmenter: TextAugmenter,
    rows: pd.DataFrame,
    copies: int,
    seed: int,
    language: str | None,
    device: Device,
) -> tuple[Iterator[Copies], list[str]]:
    """The copies, which are made a part at a time as they are read, and what to tell the user."""
    texts = rows["text"].tolist()
    language = (language or detect_language(texts)) if augmenter.needs_english else "en"
    if not has_english(language) or (language == MIXED and not any(map(is_english, texts))):
        raise UserError(
            f"{needs_english(augmenter.name, language)} Use aeda, rd or rs, or set the "
            "language to en if they are English."
        )
    notes = [english_only(augmenter.name, texts)] if language == MIXED else []
    # Word edits are quicker to make again than to look up.
    stored = any(asset.kind == "model" for asset in augmenter.assets())
    how = (copies, seed, device, stored, language, CHARACTERS_AT_ONCE)
    return augment_parts(augmenter, rows, *how), notes
