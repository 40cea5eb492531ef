"""A file's rows as `row_id, text, label`, with everything that was guessed or skipped noted."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from augbench.corpus.settings import Column, Reading
from augbench.corpus.table import Table, read_table
from augbench.errors import UserError, counted, some

MAX_CHARACTERS = 100_000


@dataclass
class Rows:
    #: `row_id, text, label, group`. A row's id is its position among the file's records.
    frame: pd.DataFrame
    records: int
    #: The columns that were read, as a study would name them.
    text: Column | list[Column]
    label: Column | None
    notes: list[str]


def read_rows(path: Path, how: Reading, labelled: bool = True) -> Rows:
    """With `labelled` false, a file that has only texts gets no labels instead of an error."""
    table = read_table(path, how, labelled)
    given = {role: table.find(column, role) for role, column in _given(how).items()}
    text_columns = table.text_columns(how.text, set(given.values()))
    taken = {*text_columns, *given.values()}
    if len(taken) < len(text_columns) + len(given):
        raise UserError(f"{path}: the text, label and group must be different columns.")
    has_labels = labelled or "label" in given or bool(table.free(taken))
    label_column = table.label_column(how.label, taken) if has_labels else None

    frame = pd.DataFrame(
        {"row_id": range(len(table.lines)), "text": checked_texts(table, text_columns)}
    )
    frame["label"] = None if label_column is None else _labels(table, label_column)
    frame["group"] = (
        [cell.strip() for cell in table.columns[given["group"]]] if "group" in given else ""
    )
    for role in ("text", "label") if has_labels else ("text",):
        blank = frame[role].str.strip() == ""
        if blank.any():
            lines = some(table.lines[i] for i in frame["row_id"][blank])
            table.notes.append(
                f"Skipped {counted(blank.sum(), 'row')} with no {role} (line {lines})."
            )
            frame = frame[~blank]
        if frame.empty:
            raise UserError(f"{path}: no row has a {role}. Check the `{role}` column.")
    names = [table.column_name(i) for i in text_columns]
    return Rows(
        frame.reset_index(drop=True),
        len(table.lines),
        names[0] if len(names) == 1 else names,
        None if label_column is None else table.column_name(label_column),
        table.notes,
    )


def _given(how: Reading) -> dict[str, Column]:
    return {role: c for role, c in (("label", how.label), ("group", how.group)) if c is not None}


def checked_texts(table: Table, columns: list[int]) -> list[str]:
    texts = table.texts(columns)
    for line, text in zip(table.lines, texts, strict=True):
        if len(text) > MAX_CHARACTERS:
            raise UserError(
                f"{table.path}, line {line}: the text is over the limit of {MAX_CHARACTERS:,} "
                "characters. Shorten it, or look for a quote that is never closed."
            )
        try:
            text.encode()
        except UnicodeEncodeError:
            raise UserError(
                f"{table.path}, line {line}: the text has half of a \\u escape pair, as left by "
                "cutting through an emoji. Remove it."
            ) from None
    return texts


def _labels(table: Table, column: int) -> list[str]:
    labels, notes = one_spelling([cell.strip() for cell in table.columns[column]])
    table.notes += notes
    for line, label in zip(table.lines, labels, strict=True):
        if label.startswith('["') and label.endswith("]"):
            raise UserError(
                f"{table.path}, line {line}: the label is a list, {label}. Give each row one label."
            )
    return labels


def one_spelling(labels: list[str]) -> tuple[list[str], list[str]]:
    """Labels that differ only in case take their commonest spelling. Also returns a note."""
    spellings: dict[str, str] = {}
    counts = Counter(labels)
    for label, _ in counts.most_common():
        spellings.setdefault(label.lower(), label)
    merged = [f"{x!r} as {spellings[x.lower()]!r}" for x in counts if spellings[x.lower()] != x]
    notes = [f"Read the label {some(merged)}."] if merged else []
    return [spellings[label.lower()] for label in labels], notes
