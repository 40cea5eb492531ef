"""Writes a table in the format that its file name asks for."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from augbench.common.errors import UserError, counted, unknown
from augbench.common.progress import say
from augbench.corpus.marks import needs_mark
from augbench.corpus.records import Written, as_cell, as_json_value, to_json
from augbench.storage import atomic

#: The version of the result tables' layout, kept in each Parquet file's metadata.
FORMAT = 1
SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
EXCEL_ROWS, EXCEL_CHARACTERS, EXCEL_DIGITS = 1_048_575, 32_767, 15

_strict_json = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=as_json_value
).encode


def check_target(target: Path, *sources: Path) -> None:
    """Refuses, before any work, an output that cannot be written or would replace the input."""
    if target.suffix.lower() not in SUFFIXES:
        raise UserError(f"{target}: {unknown('file type', target.suffix, SUFFIXES)}")
    is_input = target.exists() and any(own.exists() and target.samefile(own) for own in sources)
    if target.is_dir() or is_input:
        raise UserError(f"{target} is the input or a folder. Give --out another file name.")


def check_replaceable(target: Path, is_own: Callable[[list[str]], bool]) -> None:
    """Refuses to replace a file unless its columns show that the same command wrote it."""
    if not target.exists() or (target.is_file() and not target.stat().st_size):
        return
    if not is_own(_column_names(target)):
        raise UserError(
            f"{target} exists, and is not as this command wrote it. Give --out another file "
            "name, or add --force to replace it."
        )


def _column_names(path: Path) -> list[str]:
    """From the top alone, as an earlier output may be too large to read, or have no rows."""
    suffix = path.suffix.lower()
    try:
        if not path.is_file():
            return []
        if suffix == ".parquet":
            return pq.read_schema(path).names
        if suffix == ".xlsx":
            from python_calamine import CalamineWorkbook

            book = CalamineWorkbook.from_path(path)
            top = book.get_sheet_by_index(0, load_merged_cells=False).to_python(nrows=1)
            return list(map(str, top[0])) if len(book.sheet_names) == 1 else []
        with path.open(encoding="utf-8", newline="") as file:
            if suffix == ".jsonl":
                return list(json.loads(file.readline()))
            return next(csv.reader(file, delimiter=_separator(path)))
    # Whatever cannot be read is not augbench's.
    except Exception:
        return []


def write_table(frame: pd.DataFrame, target: Path) -> None:
    write_parts([frame], target)


def write_parts(frames: Iterable[pd.DataFrame], target: Path, schema: Any = None) -> None:
    """One at a time. Parquet needs a `schema` for more than one."""
    suffix, marked = target.suffix.lower(), 0
    with atomic.replacing(target) as draft:
        if suffix == ".parquet":
            _write_parquet(frames, draft, schema)
        elif suffix == ".xlsx":
            _write_workbook(_rows(frames), draft)
        else:
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                if suffix == ".jsonl":
                    file.writelines(_json_lines(_rows(frames)))
                else:
                    marked = _write_delimited(_rows(frames), file, _separator(target))
    if marked:
        say(
            f"{target}: put a ' before {counted(marked, 'cell')} that a spreadsheet would "
            "compute. augbench reads them back without it; .xlsx and .parquet need none."
        )


def _separator(path: Path) -> str:
    return "," if path.suffix.lower() == ".csv" else "\t"


def _rows(frames: Iterable[pd.DataFrame]) -> Iterator[tuple[Any, ...]]:
    """The header, and then each row with None for what is missing."""
    for number, frame in enumerate(frames):
        if not number:
            yield tuple(map(str, frame.columns))
        columns = (
            [None if gap else own for own, gap in zip(cells.tolist(), cells.isna(), strict=True)]
            if cells.hasnans
            else cells.tolist()
            for _, cells in frame.items()
        )
        yield from zip(*columns, strict=True)


def parquet_writer(path: Path, schema: Any, **metadata: str) -> Any:
    return pq.ParquetWriter(
        path, schema.with_metadata({"augbench_format": str(FORMAT), **metadata})
    )


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path, schema: Any) -> None:
    tables = (pa.Table.from_pandas(frame, schema, False) for frame in frames)
    first = next(tables)
    with parquet_writer(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _json_lines(rows: Iterator[tuple[Any, ...]]) -> Iterator[str]:
    names = next(rows, ())
    for row in rows:
        record = dict(zip(names, row, strict=True))
        try:
            yield _strict_json(record) + "\n"
        except ValueError:
            # JSON has no NaN or infinity.
            yield _strict_json(json.loads(to_json(record), parse_constant=lambda _: None)) + "\n"


def _flat(cell: Any) -> Any:
    """Lists and objects as JSON, from which they are read back."""
    if isinstance(cell, Written | bytes | list | dict):
        return as_cell(cell)
    return to_json(cell) if getattr(cell, "ndim", 0) else cell


def _write_delimited(rows: Iterable[tuple[Any, ...]], file: Any, separator: str) -> int:
    """Returns how many cells were marked."""
    marked = 0

    def inert(cell: Any) -> Any:
        nonlocal marked
        if type(cell) is not str:
            return cell if type(cell) in (int, float, bool) else _flat(cell)
        if not needs_mark(cell):
            return cell
        marked += 1
        return f"'{cell}"

    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerows(map(inert, row) for row in rows)
    return marked


def _write_workbook(rows: Iterable[tuple[Any, ...]], path: Path) -> None:
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "tmpdir": path.parent}
    with path.open("wb") as file, Workbook(file, options) as book:
        sheet = book.add_worksheet()
        dates = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                is_number = isinstance(cell, int | float | Decimal)
                # Excel would round a long id, and knows no time zones.
                if is_number and abs(cell) < 10**EXCEL_DIGITS:
                    sheet.write(row, column, cell)
                elif (
                    isinstance(cell, date)
                    and not getattr(cell, "tzinfo", None)
                    and cell.year > 1900
                ):
                    sheet.write_datetime(row, column, cell, dates)
                elif cell is not None and (text := str(_flat(cell))):
                    if row > EXCEL_ROWS or len(text) > EXCEL_CHARACTERS:
                        raise UserError(
                            f"{path.name}: too many rows or too long a text for Excel. "
                            "Use .parquet."
                        )
                    sheet.write_string(row, column, text)
