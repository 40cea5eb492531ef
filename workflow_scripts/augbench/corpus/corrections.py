"""Applies a user's corrections of labels. They follow the text, so the file may grow or move."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from augbench.common.errors import UserError, counted, unknown
from augbench.storage.hashing import digest

if TYPE_CHECKING:
    import pandas as pd


class Review(NamedTuple):
    text: str
    #: As it was listed. A row whose label has since been changed in the data is left alone.
    label: str
    #: Empty if the label was right.
    correction: str
    file: str = ""


def label_key(label: Any) -> tuple[str, ...]:
    """What a label shares with its cell, whatever a spreadsheet did to the letters' case."""
    if isinstance(label, str):
        try:
            label = json.loads(label) if label.lstrip().startswith("[") else [label]
        except json.JSONDecodeError:
            label = [label]
    return tuple(sorted(str(name).strip().lower() for name in label))


def review_key(text: str, label: Any = ()) -> str:
    return digest(text.split(), label_key(label))


def corrected(frame: "pd.DataFrame", reviews: Sequence[Review]) -> tuple[list[Any], list[str]]:
    """The rows' labels, and what to tell the user."""
    labels = frame["label"].tolist()
    wanted = {review_key(own.text, own.label): own for own in reviews if own.correction}
    if not wanted:
        return labels, []
    classes = {name.strip().lower(): name for name in frame["label"].explode().dropna().unique()}
    count, used = 0, set()
    for row, (text, label) in enumerate(zip(frame["text"], labels, strict=True)):
        if review := wanted.get(key := review_key(text, label)):
            labels[row] = _label(review, classes, isinstance(label, str))
            count += labels[row] != label
            used.add(key)
    notes = [f"Applied your corrections to {counted(count, 'label')}. Your file is unchanged."]
    if spare := len(wanted) - len(used):
        notes.append(f"No row has the text and label of {counted(spare, 'correction')} any more.")
    return labels, notes[not count :]


def _label(review: Review, classes: dict[str, str], single: bool) -> Any:
    names = label_key(review.correction)
    if not single and len(names) == 1 and names[0] not in classes:
        names = label_key(names[0].split(","))
    place = f"{review.file}, at {review.text[:40]!r}"
    for name in names:
        if name not in classes:
            raise UserError(f"{place}: {unknown('class', name, classes.values())}")
    if single and len(names) != 1:
        raise UserError(f"{place}: give one class.")
    return classes[names[0]] if single else sorted({classes[name] for name in names})
