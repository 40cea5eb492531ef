"""Writes a table in the format that its file name asks for."""

import json
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from augbench import atomic
from augbench.errors import UserError, unknown

#: The version of the result tables' layout, kept in each Parquet file's metadata.
FORMAT = 1
SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
EXCEL_ROWS, EXCEL_CHARACTERS = 1_048_575, 32_767


def check_target(target: Path, *sources: Path) -> None:
    """Refuses, before any work, an output that cannot be written or would replace the input."""
    if target.suffix.lower() not in SUFFIXES:
        raise UserError(f"{target}: {unknown('file type', target.suffix, SUFFIXES)}")
    is_input = target.exists() and any(own.exists() and target.samefile(own) for own in sources)
    if target.is_dir() or is_input:
        raise UserError(f"{target} is the input or a folder. Give --out another file name.")


def write_table(frame: pd.DataFrame, target: Path) -> None:
    write_parts([frame], target)


def write_parts(frames: Iterable[pd.DataFrame], target: Path, schema: Any = None) -> None:
    """One at a time, except to a workbook. Parquet needs a `schema` for more than one."""
    suffix = target.suffix.lower()
    with atomic.replacing(target) as draft:
        if suffix == ".parquet":
            tables = (pa.Table.from_pandas(frame, schema, False) for frame in frames)
            first = next(tables)
            layout = first.schema.with_metadata({"augbench_format": str(FORMAT)})
            with pq.ParquetWriter(draft, layout) as writer:
                for table in chain([first], tables):
                    writer.write_table(table)
        elif suffix == ".xlsx":
            _write_workbook(pd.concat(frames).map(_flat), draft)
        else:
            for number, frame in enumerate(frames):
                if suffix == ".jsonl":
                    frame.to_json(draft, orient="records", lines=True, force_ascii=False, mode="a")
                else:
                    inert = frame.map(lambda cell: _inert(_flat(cell))).rename(columns=_inert)
                    separator = "," if suffix == ".csv" else "\t"
                    inert.to_csv(draft, sep=separator, index=False, header=not number, mode="a")


def _flat(cell: object) -> object:
    """A list of labels as JSON, which is read back as a list."""
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell


def _inert(cell: object) -> object:
    """A spreadsheet would run these cells as formulas; a leading apostrophe keeps them text."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell
    is_number = cell[0] in "+-" and cell[1:].replace(".", "", 1).isdecimal()
    return cell if is_number or cell in ("+", "-") else f"'{cell}"


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    longest = frame.map(lambda cell: len(str(cell))).to_numpy().max(initial=0)
    if len(frame) > EXCEL_ROWS or longest > EXCEL_CHARACTERS:
        raise UserError(f"{path.name}: too many rows or too long a text for Excel. Use .parquet.")
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with path.open("wb") as file:
        frame.to_excel(file, index=False, engine="xlsxwriter", engine_kwargs={"options": options})
