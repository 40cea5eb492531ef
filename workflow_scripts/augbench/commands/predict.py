"""`augbench predict`: adds a model's answers to a file."""

from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from augbench.api import load
from augbench.corpus.rows import checked_texts
from augbench.corpus.settings import Reading, as_list
from augbench.corpus.table import Table, read_parts
from augbench.corpus.writing import check_target, write_parts
from augbench.errors import counted, some
from augbench.progress import Progress

ADDED = ("prediction", "probability")
PREDICTED_AT_ONCE = 4096


def predict_file(folder: Path, source: Path, target: Path, how: Reading) -> list[str]:
    """Adds `prediction` and `probability` to the file's columns. Returns what to tell the user."""
    check_target(target, source)
    model = load(folder)
    trained_on, translated = model.card.text_column, model.card.view_column
    usual = as_list(trained_on)
    parts = partial(read_parts, source, how, False, usual[0], PREDICTED_AT_ONCE)
    first = next(parts())
    other = first.find_all(translated, "translation")
    given = trained_on if how.text is None and first.has_named(usual) else how.text
    columns, notes = first.text_columns(given, set(other)), first.notes

    # A fault in the last line must show before the long work.
    rows, blank = 0, []
    for table in parts():
        pairs = zip(table.lines, checked_texts(table, columns), strict=True)
        rows += len(table.lines)
        blank += [line for line, text in pairs if not text.strip()]
    if blank:
        notes.append(
            f"No prediction for {counted(len(blank), 'row')} with no text (line {some(blank)})."
        )
    names = [str(first.column_name(i)) for i in range(len(first.columns))]
    if first.names is None and len(columns) == 1:
        names[columns[0]] = "text"
    for name in (name for name in ADDED if name in names):
        kept = name
        while kept in names:
            kept += "_input"
        names[names.index(name)] = kept
        notes.append(f"Kept the file's own column {name!r} as {kept!r}.")
    progress = Progress("predicting", rows)

    def predicted(table: Table) -> pd.DataFrame:
        frame = pd.DataFrame(dict(zip(names, table.columns, strict=True)))
        texts = pd.Series(table.texts(columns), dtype="str")
        filled = texts.str.strip() != ""
        translations = pd.Series(table.texts(other))[filled] if other else None
        answers = model.answers(model.predict_proba(texts[filled], translations))
        for name, values in zip(ADDED, answers, strict=True):
            frame[name] = pd.Series(values, index=texts.index[filled])
        progress.update(len(frame))
        return frame

    kinds = [pa.string(), pa.float64()]
    kinds = list(map(pa.list_, kinds)) if model.card.threshold else kinds
    schema = pa.schema(zip([*names, *ADDED], [pa.string()] * len(names) + kinds, strict=True))
    write_parts(map(predicted, parts()), target, schema)
    return [*notes, f"Wrote {counted(rows, 'row')} to {target}."]
