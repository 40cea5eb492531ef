"""`augbench predict`: adds a model's answers to a file."""

import io
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from augbench.api import load
from augbench.common.errors import counted, some
from augbench.common.progress import Progress
from augbench.corpus.records import Field, Request
from augbench.corpus.rows import check_characters, checked_texts
from augbench.corpus.settings import Reading, as_list
from augbench.corpus.table import Table, read_parts
from augbench.corpus.writing import write_parts

ADDED = ("prediction", "probability", "accepted")
PREDICTED_AT_ONCE = 4096
#: The type of a column of Parquet. None if its values have no type in common.
type Kind = pa.DataType | None


def predict_file(
    folder: Path, source: Path, target: Path, how: Reading, min_accuracy: float | None = None
) -> list[str]:
    """Adds `prediction` and `probability` to the file's columns. Returns what to tell the user."""
    model = load(folder)
    promise = [] if min_accuracy is None else [model.promise(min_accuracy)]
    new, taken = ADDED[: 2 + len(promise)], list[int]()
    trained_on, translated = model.card.text_column, model.card.view_column
    usual = as_list(trained_on)
    request = Request(how, False, usual[0], PREDICTED_AT_ONCE, whole_lines=True)
    parts = partial(read_parts, source, request)
    first = next(parts())
    other = first.find_all(translated, "translation")
    given = trained_on if how.text is None and first.has_named(usual) else how.text
    columns, notes = first.text_columns(given, set(other)), first.notes
    names = _output_names(first, columns, new)

    # A fault in the last line must show before the long work.
    rows, blank, suffix = 0, [], target.suffix.lower()
    kinds: list[Kind] = [pa.null()] * len(names)
    for table in parts():
        texts = checked_texts(table, columns)
        rows += len(texts)
        blank += [table.places[row] for row, text in enumerate(texts) if not text.strip()]
        if suffix in (".parquet", ".xlsx") and table.records.typed:
            for name, own in zip(names, table.fields, strict=True):
                check_characters(table, [] if own.type is not None else own.cells, f"cell {name!r}")
        if suffix == ".parquet":
            kinds = list(map(_widened, kinds, table.fields))
    if blank:
        where = f"{first.records.unit} {some(blank)}"
        notes.append(f"No prediction for {counted(len(blank), 'row')} with no text ({where}).")
    if mixed := [repr(name) for name, kind in zip(names, kinds, strict=True) if kind is None]:
        notes.append(f"Wrote {some(mixed)} as text, as Parquet has no type for all its values.")
    progress = Progress("predicting", rows)

    def predicted(table: Table) -> pd.DataFrame:
        frame = pd.DataFrame(dict(zip(names, map(_kept, table.fields, kinds), strict=True)))
        texts = pd.Series(table.texts(columns), dtype="str")
        filled = texts.str.strip() != ""
        translations = pd.Series(table.texts(other))[filled] if other else None
        # The promise says so once if nothing can be accepted.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            answers = model.answer(texts[filled], translations, min_accuracy=min_accuracy)
        for name, values in zip(new, answers, strict=False):
            # As objects, or a row without a text would turn whole numbers into floats.
            frame[name] = pd.Series(values.tolist(), texts.index[filled], object)
        if promise:
            frame["accepted"] = frame["accepted"].eq(True)
            taken.append(int(answers.accepted.sum()))
        progress.update(len(frame))
        return frame

    added = [pa.array(model.classes_.tolist()).type, pa.float64()]
    added = list(map(pa.list_, added)) if model.card.threshold else added
    kept = [pa.string() if kind is None else kind for kind in kinds]
    schema = pa.schema(zip([*names, *new], [*kept, *added, pa.bool_()], strict=False))
    write_parts(map(predicted, parts()), target, schema)
    accepted = f", of which {sum(taken):,} are accepted" * len(promise)
    return [*notes, *promise, f"Wrote {counted(rows, 'row')} to {target}{accepted}."]


def _output_names(table: Table, text_columns: list[int], added: Sequence[str]) -> list[str]:
    names = [str(table.column_name(i)) for i in range(len(table.fields))]
    if table.names is None and len(text_columns) == 1:
        names[text_columns[0]] = "text"
    for name in (name for name in added if name in names):
        kept = name
        while kept in names:
            kept += "_input"
        names[names.index(name)] = kept
        table.notes.append(f"Kept the file's own column {name!r} as {kept!r}.")
    return names


def _widened(kind: Kind, field: Field) -> Kind:
    """The type that also holds this part's values."""
    if kind is None or field.type is not None:
        return field.type
    try:
        # Arrow would take true among floats for 1.0.
        if {bool} < set(map(type, field.values)) - {type(None)}:
            return None
        schemas = [pa.schema({"x": own}) for own in (kind, pa.array(field.values).type)]
        both = pa.unify_schemas(schemas, promote_options="permissive")
        # Parquet cannot hold all that Arrow can, such as an object without keys.
        pq.write_table(both.empty_table(), io.BytesIO())
    except (pa.ArrowException, OverflowError, TypeError):
        return None
    return both.types[0]


def _kept(field: Field, kind: Kind) -> pd.Series:
    if field.type is not None:
        return pd.Series(pd.arrays.ArrowExtensionArray(field.given))
    if kind is not None:
        return pd.Series(field.values, dtype=object)
    pairs = zip(field.values, field.cells, strict=True)
    return pd.Series([None if value is None else cell for value, cell in pairs], dtype=object)
