"""A file's rows as `row_id, text, label`, with everything that was guessed or skipped noted."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from augbench.corpus.label_cells import LabelType, label_columns, label_type, read_labels
from augbench.corpus.settings import Column, Reading
from augbench.corpus.table import Table, read_table
from augbench.corpus.times import holds_dates, read_times
from augbench.errors import UserError, counted, some

MAX_CHARACTERS = 100_000
#: What `augment` writes beside the text and the label.
BOOKKEEPING = ("source_id", "copy", "changed", "flipped", "example_ids")


@dataclass
class Rows:
    #: `row_id, text, label, group`, any translations, and `time` and `source` if the file has
    #: them. A row's id is its position among the file's records.
    frame: pd.DataFrame
    records: int
    #: The columns that were read, as a study would name them.
    text: Column | list[Column]
    label: Column | list[Column] | None
    notes: list[str]
    time: Column | None = None
    #: What a typed format gave the labels. In the frame they are always strings.
    label_type: LabelType = "str"

    @property
    def multi_label(self) -> bool:
        return isinstance(self.frame["label"].iloc[0], list)


def translation_column(language: str) -> str:
    return f"text_{language}"


def read_rows(path: Path, how: Reading, labelled: bool = True) -> Rows:
    """With `labelled` false, a file that has only texts gets no labels instead of an error."""
    table = read_table(path, how, labelled)
    others = {translation_column(code): column for code, column in how.translations.items()}
    others |= {} if how.group is None else {"group": how.group}
    found = {role: table.find(column, role) for role, column in others.items()}
    given = [*found.values(), *table.find_all(how.label, "label")]
    aside = set() if how.time is None or how.time is False else {table.find(how.time, "time")}
    if table.has_named(["source_id", "copy"]):
        aside |= {table.find(name, "source") for name in BOOKKEEPING if table.has_named([name])}
        if labelled:
            found["source" if "group" in found else "group"] = table.find("source_id", "source")
            table.notes.append(
                "Kept the copies that share a `source_id` on one side of each split."
            )
    dated = {i for i, cells in enumerate(table.columns) if holds_dates(cells)}
    text_columns = table.text_columns(how.text, {*given, *aside, *dated})
    taken = {*text_columns, *given}
    if len(taken) < len(text_columns) + len(given):
        raise UserError(f"{path}: the text, label and group must be different columns.")
    unfit = taken | aside | dated
    has_labels = labelled or how.label is not None or bool(table.free(unfit))
    labels_in = label_columns(table, how.label, unfit) if has_labels else []
    labels = read_labels(table, labels_in, how) if labels_in else []
    times = read_times(table, how, {*text_columns, *labels_in}) if labelled else None

    frame = pd.DataFrame(
        {"row_id": range(len(table.lines)), "text": checked_texts(table, text_columns)}
    )
    frame["label"] = pd.Series(labels) if labels_in else None
    frame["group"] = ""
    for role, column in found.items():
        frame[role] = [cell.strip() for cell in checked_texts(table, [column])]
    if times:
        frame["time"] = times.values
    for role in ("text", "label") if has_labels else ("text",):
        blank = frame["text"].str.strip() == "" if role == "text" else frame["label"].isna()
        if blank.any():
            lines = some(table.lines[i] for i in frame["row_id"][blank])
            table.notes.append(
                f"Skipped {counted(blank.sum(), 'row')} with no {role} (line {lines})."
            )
            frame = frame[~blank]
        if frame.empty:
            raise UserError(f"{path}: no row has a {role}. Check the `{role}` column.")
    return Rows(
        frame.reset_index(drop=True),
        len(table.lines),
        _named(table, text_columns),
        _named(table, labels_in) if labels_in else None,
        table.notes,
        table.column_name(times.column) if times else None,
        label_type(table, labels_in, labels),
    )


def _named(table: Table, columns: list[int]) -> Column | list[Column]:
    names = [table.column_name(i) for i in columns]
    return names[0] if len(names) == 1 else names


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
