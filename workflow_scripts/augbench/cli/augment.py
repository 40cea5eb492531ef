"""`augbench augment`: writes artificial rows for a file."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from augbench.api import augmented, text_augmenter
from augbench.common.errors import UserError, counted
from augbench.common.progress import Progress
from augbench.corpus.rows import read_rows
from augbench.corpus.settings import Reading
from augbench.corpus.writing import EXCEL_CHARACTERS, EXCEL_ROWS, write_parts


def augment_file(
    source: Path,
    target: Path,
    how: Reading,
    method: list[str],
    copies: int,
    seed: int,
    language: str | None,
    settings: dict[str, Any],
) -> list[str]:
    """Returns what to tell the user."""
    augmenter = text_augmenter(method, copies, settings)
    rows = read_rows(source, how, labelled=False)
    _check_room(target, rows.frame["text"], copies)
    parts, notes = augmented(augmenter, rows.frame, copies, seed, language, "auto")
    progress, kinds = Progress("writing", copies * len(rows.frame)), Counter[str]()

    def frames() -> Iterator[pd.DataFrame]:
        for part in parts:
            counts = part.counts()
            rejected = {f"rejected ({why})": n for why, n in counts.pop("rejected").items()}
            kinds.update(counts | rejected)
            yield part.frame
            progress.update(len(part.frame))

    stream = frames()
    first = next(stream)
    write_parts(chain([first], stream), target, _schema(first, rows.frame["label"]))
    written, flipped = kinds.pop("requested"), kinds.pop("flipped", None)
    listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    listed += "" if flipped is None else f"; {flipped:,} have the opposite label"
    return [*rows.notes, *notes, f"Wrote {counted(written, 'row')} to {target}: {listed}."]


def _check_room(target: Path, texts: pd.Series, copies: int) -> None:
    count, longest = copies * len(texts), texts.str.len().max()
    if target.suffix.lower() == ".xlsx" and (count > EXCEL_ROWS or longest > EXCEL_CHARACTERS):
        raise UserError(
            f"{target}: Excel takes {EXCEL_ROWS:,} rows of {EXCEL_CHARACTERS:,} characters, and "
            f"these are {counted(count, 'row')} of up to {longest:,}. Use .parquet or .csv."
        )


def _schema(first: pd.DataFrame, labels: pd.Series) -> pa.Schema:
    """The first part's, but for the lists that may all be empty there."""
    lists = {"label": pa.array(labels).type, "example_ids": pa.list_(pa.int64())}
    found = pa.Schema.from_pandas(first, preserve_index=False)
    return pa.schema((field.name, lists.get(field.name, field.type)) for field in found)
