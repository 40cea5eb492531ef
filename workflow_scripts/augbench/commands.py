"""The commands that go from file to file: augment, predict and leaks."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from augbench.analysis.twins import find_twins
from augbench.api import augmented, load, text_augmenter
from augbench.corpus.rows import checked_texts, read_rows
from augbench.corpus.settings import Reading, as_list
from augbench.corpus.table import Table, read_parts, read_table
from augbench.corpus.writing import check_target, write_parts, write_table
from augbench.errors import UserError, counted, some
from augbench.progress import Progress

ADDED = ("prediction", "probability")
PREDICTED_AT_ONCE = 4096
SHOWN_TWINS = 5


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
    augmenter = text_augmenter(method, copies, settings)
    check_target(target, source)
    rows = read_rows(source, how, labelled=False)
    made = augmented(augmenter, rows.frame, copies, seed, language, "auto")
    write_table(made.frame, target)
    counts = made.counts()
    kinds = {kind: counts[kind] for kind in ("new", "repeated", "unchanged")}
    kinds |= {f"rejected ({reason})": count for reason, count in counts["rejected"].items()}
    listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    listed += f"; {counts['flipped']:,} have the opposite label" if "flipped" in counts else ""
    return [*rows.notes, f"Wrote {counted(len(made.frame), 'row')} to {target}: {listed}."]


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


def leaks_between(
    train: Path, test: Path, target: Path | None, how: Reading
) -> tuple[int, list[str]]:
    """How many of the test file's rows have a twin in the training file, and what to tell."""
    if target:
        check_target(target, train, test)
    tables = [read_table(path, how, labelled=False) for path in (train, test)]
    sides, notes = [], []
    for table in tables:
        texts = checked_texts(table, table.text_columns(how.text, set()))
        side = pd.DataFrame({"line": table.lines, "text": texts})
        sides.append(side[side["text"].str.strip() != ""])
        if sides[-1].empty:
            raise UserError(f"{table.path}: no row has a text. Check the `text` column.")
        notes += [f"{table.path}: {note}" for note in table.notes]
    twins = find_twins(*(side["text"].tolist() for side in sides))
    found = twins[["kind", "similarity"]]
    for name, side in zip(("train", "test"), sides, strict=True):
        own = side.iloc[twins[name]].reset_index(drop=True).add_prefix(f"{name}_")
        found = pd.concat([own, found], axis=1)
    if target:
        write_table(found, target)
    for twin in found[: SHOWN_TWINS if target else None].itertuples():
        notes += [
            f"line {twin.test_line}: {twin.kind} of training line {twin.train_line}",
            f"  test:  {twin.test_text[:200]!r}\n  train: {twin.train_text[:200]!r}",
        ]
    kinds = ", ".join(f"{kind} {n:,}" for kind, n in found["kind"].value_counts().items())
    total = f"{len(found):,} of {counted(len(sides[1]), 'test row')}"
    if found.empty:
        return 0, [*notes, f"{total} have a copy, reordering or small edit in {train}."]
    advice = "Split the real rows first, and augment only those that you train on."
    listed = f" All are listed in {target}." if target else ""
    return len(found), [*notes, f"{total} have a twin in {train} ({kinds}).{listed} {advice}"]
