"""`augbench leaks`: lists the test rows that have a twin in training."""

from pathlib import Path

import pandas as pd

from augbench.common.errors import UserError, counted
from augbench.corpus.rows import checked_texts
from augbench.corpus.settings import Reading
from augbench.corpus.table import read_table
from augbench.corpus.twins import find_twins
from augbench.corpus.writing import write_table

SHOWN_TWINS = 5


def leaks_between(
    train: Path, test: Path, target: Path | None, how: Reading
) -> tuple[int, list[str]]:
    """How many of the test file's rows have a twin in the training file, and what to tell."""
    tables = [read_table(path, how, labelled=False) for path in (train, test)]
    sides, notes = [], []
    for table in tables:
        texts = checked_texts(table, table.text_columns(how.text, set()))
        side = pd.DataFrame({"line": table.places, "text": texts})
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
    there, here = (table.records.unit for table in tables)
    for twin in found[: SHOWN_TWINS if target else None].itertuples():
        notes += [
            f"{here} {twin.test_line}: {twin.kind} of training {there} {twin.train_line}",
            f"  test:  {twin.test_text[:200]!r}\n  train: {twin.train_text[:200]!r}",
        ]
    kinds = ", ".join(f"{kind} {n:,}" for kind, n in found["kind"].value_counts().items())
    total = f"{len(found):,} of {counted(len(sides[1]), 'test row')}"
    if found.empty:
        return 0, [*notes, f"{total} have a twin in {train}."]
    advice = "Split the real rows first, and augment only those that you train on."
    listed = f" All are listed in {target}." if target else ""
    return len(found), [*notes, f"{total} have a twin in {train} ({kinds}).{listed} {advice}"]
