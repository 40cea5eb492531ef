"""A file's rows as `row_id, text, label`, with everything that was guessed or skipped noted."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from augbench.common.errors import UserError, counted
from augbench.corpus.annotations import asked_question, only_question, read_annotations
from augbench.corpus.exports.base import UNLABELLED
from augbench.corpus.label_cells import LabelType, as_labels, label_columns, label_sets, label_type
from augbench.corpus.labels import Label
from augbench.corpus.records import LABEL_NAMES, Request, plain
from augbench.corpus.settings import Column, Reading, as_list
from augbench.corpus.table import Table, read_parts, read_table
from augbench.corpus.times import holds_dates, read_times

MAX_CHARACTERS = 100_000
#: What `augment` writes beside the text and the label.
BOOKKEEPING = {"source_id", "copy", "changed", "flipped", "example_ids"}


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
    #: The rows that have a text but no label, with the same columns.
    unlabelled: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def multi_label(self) -> bool:
        return isinstance(self.frame["label"].iloc[0], list)


@dataclass
class _Labels:
    name: Column | list[Column]
    labels: list[Label | None]
    columns: list[int]
    #: The rows that have none, by the reason.
    skipped: dict[str, list[int]] = field(default_factory=dict)
    type: LabelType = "str"


def translation_column(language: str) -> str:
    return f"text_{language}"


def read_rows(path: Path, how: Reading, labelled: bool = True) -> Rows:
    """With `labelled` false, a file that has only texts gets no labels instead of an error."""
    table = read_table(path, how, labelled)
    others = {translation_column(code): column for code, column in how.translations.items()}
    others |= {} if how.group is None else {"group": how.group}
    found = {role: table.find(column, role) for role, column in others.items()}
    question = asked_question(table, how)
    given = [*found.values(), *table.find_all(None if question else how.label, "label")]
    if table.has_named(["source_id", "copy"]):
        table.aside |= set(table.named(BOOKKEEPING, set()))
        if labelled:
            found["source" if "group" in found else "group"] = table.find("source_id", "source")
            table.notes.append("Kept the copies of one `source_id` on one side of each split.")
    unfit = {*given, *_dated(table, how)}
    text_columns = table.text_columns(how.text, unfit)
    if len({*text_columns, *given}) < len(text_columns) + len(given):
        raise UserError(f"{path}: the text, label and group must be different columns.")
    texts = checked_texts(table, text_columns)
    own = _labels(table, how, question, texts, {*unfit, *text_columns}, labelled)
    times = read_times(table, how, {*text_columns, *own.columns}) if own and labelled else None

    frame = pd.DataFrame({"row_id": range(len(texts)), "text": pd.array(texts, "str")})
    frame["label"] = pd.Series(own.labels) if own else None
    frame["group"] = ""
    for role, column in found.items():
        check_characters(table, cells := table.fields[column].cells, role)
        frame[role] = pd.Series(cells, dtype="str").str.strip()
    if times:
        frame["time"] = times.values
    blank = frame.index[frame["text"].str.strip() == ""]
    skipped = {"with no text": blank, "with the header again": _headers(table, text_columns[0])}
    unlabelled = frame[:0]
    for reason, rows in (skipped | (own.skipped if own else {})).items():
        if len(rows := frame.index.intersection(rows)):
            table.notes.append(
                f"Skipped {counted(len(rows), 'row')} {reason} ({table.place(rows)})."
            )
            unlabelled = frame.loc[rows] if reason == UNLABELLED else unlabelled
            frame = frame.drop(rows)
        if frame.empty:
            role = "text" if len(blank) == len(texts) else "label"
            raise UserError(f"{path}: no row has a {role}. Check the `{role}` column.")
    return Rows(
        frame.reset_index(drop=True),
        len(texts),
        _named(table, text_columns),
        own.name if own else None,
        table.notes,
        table.column_name(times.column) if times else None,
        own.type if own else "str",
        unlabelled,
    )


def read_texts(
    path: Path, beside: Reading, text: Column | list[Column]
) -> tuple[pd.DataFrame, list[str]]:
    """The texts, and any groups, of a file that goes with a labelled one but may differ in form."""
    request = Request(Reading(encoding=beside.encoding), False, as_list(text)[0], whole_lines=True)
    table = next(read_parts(path, request))
    grouped = beside.group is not None and table.has_named([beside.group])
    groups = table.find_all(beside.group if grouped else None, "group")
    try:
        columns = table.text_columns(text if table.has_named(as_list(text)) else None, set(groups))
    except UserError:
        # --text would name the labelled file's column.
        raise UserError(
            f"{path}: cannot tell which column holds the text. Give it the name that it has in "
            "the labelled file, or remove the others."
        ) from None
    frame = pd.DataFrame({"text": pd.array(checked_texts(table, columns), "str")})
    for column in groups:
        frame["group"] = pd.Series(table.fields[column].cells, dtype="str").str.strip()
    return frame[frame["text"].str.strip() != ""], table.notes


def _headers(table: Table, column: int) -> list[int]:
    """Files that were joined end to end bring theirs along."""
    names = table.names or []
    if len(names) < 2 or names[column] not in table.fields[column].cells:
        return []
    rows = (row for row, cell in enumerate(table.fields[column].cells) if cell == names[column])
    return [row for row in rows if [own.take([row]).cells[0] for own in table.fields] == names]


def _dated(table: Table, how: Reading) -> set[int]:
    """Dates recur as labels do."""
    found = {i for i in table.free(set()) if holds_dates(table.fields[i].sample)}
    named = set() if how.time is None or how.time is False else {table.find(how.time, "time")}
    return found.difference(table.named(LABEL_NAMES, set())) | named


def _labels(
    table: Table,
    how: Reading,
    question: str | None,
    texts: list[str],
    taken: set[int],
    needed: bool,
) -> _Labels | None:
    if how.label is None:
        question = only_question(table, taken, needed)
    if question:
        sets, skipped = read_annotations(table, question, texts, how)
        if not needed and how.label is None and not any(sets):
            return None
        columns = [i for i, name in enumerate(table.names or []) if plain(name) == plain(question)]
        own = _Labels(question, as_labels(table, sets, how), columns, skipped)
    elif (how.label is not None or not table.tool) and (
        columns := label_columns(table, how.label, taken, needed)
    ):
        labels = as_labels(table, label_sets(table, columns, how), how)
        skipped = {UNLABELLED: [row for row, label in enumerate(labels) if label is None]}
        own = _Labels(_named(table, columns), labels, columns, skipped)
        own.type = label_type(table, columns, labels)
    elif how.label_separator:
        raise UserError(f"{table.path} has no labels to separate. Name their column with --label.")
    else:
        return None
    if table.records.typed:
        check_characters(
            table, [x if type(x) is str else "".join(x or ()) for x in own.labels], "label"
        )
    return own


def _named(table: Table, columns: list[int]) -> Column | list[Column]:
    names = [table.column_name(i) for i in columns]
    return names[0] if len(names) == 1 else names


def checked_texts(table: Table, columns: list[int]) -> list[str]:
    for column in columns:
        table.check_flat(column, "text")
    texts = table.texts(columns)
    if max(map(len, texts)) > MAX_CHARACTERS:
        row = next(row for row, text in enumerate(texts) if len(text) > MAX_CHARACTERS)
        raise UserError(
            f"{table.path}, {table.place([row])}: the text is over the limit of "
            f"{MAX_CHARACTERS:,} characters. Shorten it, or look for a quote that is never closed."
        )
    check_characters(table, texts, "text")
    return texts


def check_characters(table: Table, cells: list[str], role: str) -> None:
    for row, cell in enumerate(cells):
        try:
            cell.isascii() or cell.encode()
        except UnicodeEncodeError:
            raise UserError(
                f"{table.path}, {table.place([row])}: the {role} has half of a \\u escape pair, "
                "as left by cutting through an emoji. Remove it."
            ) from None
