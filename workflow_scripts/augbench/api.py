"""The Python calls, and their versions from file to file that the command uses."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from augbench.augmenters import AnyAugmenter
from augbench.augmenters.base import TextAugmenter
from augbench.augmenters.generation import Copies, augment_rows
from augbench.corpus.language import detect_language, needs_english
from augbench.corpus.rows import checked_texts, read_rows
from augbench.corpus.settings import Reading
from augbench.corpus.table import read_table
from augbench.corpus.writing import check_target, write_table
from augbench.engines.hardware import Device
from augbench.errors import UserError, counted, some
from augbench.export.model import Model, text_list
from augbench.settings import explained
from augbench.study.schema import MAX_COPIES

__all__ = ["UserError", "augment", "load"]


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
    `protect=["refund"]`. A text's copies depend only on it, the settings and the seed.
    """
    augmenter = _text_augmenter(method, copies, settings)
    texts = text_list(texts)
    if blank := [position for position, text in enumerate(texts) if not text.strip()]:
        raise UserError(f"Text {some(blank)} is blank. Remove it.")
    labels = [None] * len(texts) if labels is None else list(labels)
    if len(labels) != len(texts):
        raise UserError(
            f"There are {counted(len(texts), 'text')} but {counted(len(labels), 'label')}."
        )
    rows = pd.DataFrame({"row_id": range(len(texts)), "text": texts, "label": labels})
    return _augmented(augmenter, rows, copies, seed, language, device).frame


def load(folder: str | PathLike[str], device: Device = "auto") -> Model:
    """An exported model, with `predict`, `predict_proba` and `classes_`."""
    return Model(Path(folder), device)


def augment_file(
    source: Path,
    target: Path,
    how: Reading,
    method: str,
    copies: int,
    seed: int,
    language: str | None,
    settings: dict[str, Any],
) -> list[str]:
    """Returns what to tell the user."""
    augmenter = _text_augmenter(method, copies, settings)
    check_target(target, source)
    rows = read_rows(source, how, labelled=False)
    made = _augmented(augmenter, rows.frame, copies, seed, language, "auto")
    write_table(made.frame, target)
    counts = made.counts()
    kinds = {kind: counts[kind] for kind in ("new", "repeated", "unchanged")}
    kinds |= {f"rejected ({reason})": count for reason, count in counts["rejected"].items()}
    listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    return [*rows.notes, f"Wrote {counted(len(made.frame), 'row')} to {target}: {listed}."]


def predict_file(folder: Path, source: Path, target: Path, how: Reading) -> list[str]:
    """Adds `prediction` and `probability` to the file's columns. Returns what to tell the user."""
    check_target(target, source)
    model = load(folder)
    trained_on = model.card.text_column
    usual = trained_on if isinstance(trained_on, list) else [trained_on]
    table = read_table(source, how, labelled=False, usual_name=usual[0])
    given = trained_on if how.text is None and table.has_named(usual) else how.text
    columns = table.text_columns(given, set())
    texts = pd.Series(checked_texts(table, columns), dtype="str")
    filled = texts.str.strip() != ""
    probabilities = model.predict_proba(texts[filled])

    names = [str(table.column_name(i)) for i in range(len(table.columns))]
    if table.names is None and len(columns) == 1:
        names[columns[0]] = "text"
    frame = pd.DataFrame(dict(zip(names, table.columns, strict=True)))
    added = {
        "prediction": model.classes_[probabilities.argmax(axis=1)],
        "probability": probabilities.max(axis=1).astype(float).round(6),
    }
    notes = table.notes
    for name, values in added.items():
        if name in frame:
            kept = name
            while kept in frame:
                kept += "_input"
            frame = frame.rename(columns={name: kept})
            notes.append(f"Kept the file's own column {name!r} as {kept!r}.")
        frame[name] = pd.Series(values, index=texts.index[filled])
    if not filled.all():
        lines = some(table.lines[row] for row in texts.index[~filled])
        notes.append(
            f"No prediction for {counted((~filled).sum(), 'row')} with no text (line {lines})."
        )
    write_table(frame, target)
    return [*notes, f"Wrote {counted(len(frame), 'row')} to {target}."]


_AUGMENTER: TypeAdapter = TypeAdapter(AnyAugmenter)


def _text_augmenter(method: str, copies: int, settings: dict[str, Any]) -> TextAugmenter:
    if not isinstance(copies, int) or not 1 <= copies <= MAX_COPIES:
        raise UserError(f"copies must be a whole number from 1 to {MAX_COPIES}, not {copies!r}.")
    try:
        augmenter = _AUGMENTER.validate_python({**settings, "name": method})
    except ValidationError as error:
        raise explained(error, "") from None
    if not isinstance(augmenter, TextAugmenter):
        raise UserError(f"{method} makes vectors, not texts. Use it in a study.")
    return augmenter


def _augmented(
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
