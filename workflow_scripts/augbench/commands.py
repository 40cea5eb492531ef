"""The commands that go from file to file: augment, predict and leaks."""

from pathlib import Path
from typing import Any

import pandas as pd

from augbench.analysis.twins import find_twins
from augbench.api import augmented, load, text_augmenter
from augbench.corpus.rows import checked_texts, read_rows
from augbench.corpus.settings import Reading, as_list
from augbench.corpus.table import read_table
from augbench.corpus.writing import check_target, write_table
from augbench.errors import UserError, counted, some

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
    trained_on = model.card.text_column
    usual = as_list(trained_on)
    table = read_table(source, how, labelled=False, usual_name=usual[0])
    given = trained_on if how.text is None and table.has_named(usual) else how.text
    columns = table.text_columns(given, set(table.find_all(model.card.view_column, "translation")))
    texts = pd.Series(checked_texts(table, columns), dtype="str")
    filled = texts.str.strip() != ""
    translations = None
    if (column := model.card.view_column) is not None:
        translations = pd.Series(checked_texts(table, [table.find(column, "translation")]))[filled]
    probabilities = model.predict_proba(texts[filled], translations)

    names = [str(table.column_name(i)) for i in range(len(table.columns))]
    if table.names is None and len(columns) == 1:
        names[columns[0]] = "text"
    frame = pd.DataFrame(dict(zip(names, table.columns, strict=True)))
    notes = table.notes
    for name, values in zip(
        ("prediction", "probability"), model.answers(probabilities), strict=True
    ):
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
