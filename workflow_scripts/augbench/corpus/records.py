"""A file's records as lists of strings, exactly as typed. Each format has one reader."""

import codecs
import csv
import io
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import regex
import webencodings

from augbench.corpus.settings import Reading
from augbench.errors import UserError, some, unknown

MAX_BYTES = 1_000_000_000
SEPARATORS = "\t,;|"
SNIFFED_RECORDS, SNIFFED_CHARACTERS = 500, 5_000_000


class Record(NamedTuple):
    #: As an editor or spreadsheet numbers it.
    line: int
    cells: list[str]


@dataclass
class Records:
    rows: list[Record]
    #: Set where the format itself names its columns.
    names: list[str] | None = None


def read_records(path: Path, how: Reading, labelled: bool) -> Records:
    """Empty rows are not records. An unlabelled file may be a plain list of texts."""
    if not path.is_file():
        raise UserError(f"{path}: no such file. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over the limit of 1 GB. Save a sample of it.")
    suffix = path.suffix.lower()
    if not path.stat().st_size:
        found = Records([])
    elif how.pattern:
        found = _patterned(path, _decoded(path, how.encoding), how.pattern)
    elif suffix in (".parquet", ".pq"):
        found = _parquet(path)
    elif suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        found = _workbook(path, how.sheet)
    elif suffix in (".jsonl", ".ndjson", ".json"):
        found = _json_lines(path, _decoded(path, how.encoding))
    else:
        text = _decoded(path, how.encoding)
        is_table = labelled or suffix == ".csv" or how.label is not None
        # In a list of texts, a comma with a space after it is only punctuation.
        candidates = "".join(s for s in SEPARATORS if is_table or not _is_spaced(text, s))
        found = Records(_delimited(path, text, how.separator or _separator(text, candidates)))
    found.rows = _filled(found.rows)
    if not found.rows:
        raise UserError(f"{path} is empty. It needs a row for each text.")
    return found


def _filled(rows: Iterable[Record]) -> list[Record]:
    return [row for row in rows if any(map(str.strip, row.cells))]


def _decoded(path: Path, encoding: str) -> str:
    # Legacy encodings cannot be told apart for certain, and a wrong guess garbles text.
    codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
    try:
        text, _ = webencodings.decode(path.read_bytes(), codec, errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path}, line {line}: not {encoding} text. Name the file's encoding with --encoding "
            "or the study's `encoding` (cp1252 for Excel's CSV in Western languages), or save it "
            "as UTF-8."
        ) from None
    if "\0" in text:
        raise UserError(
            f"{path} is not {encoding} text: it has zero bytes. If it is UTF-16, set the encoding "
            "to utf-16-le; if it is a workbook or Parquet, end its name in .xlsx or .parquet."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _lines(text: str) -> list[tuple[int, str]]:
    # splitlines() would also break at U+0085 and U+2028, which occur inside texts.
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def _regularity(widths: list[int]) -> float:
    """The share of records that have the commonest width above one."""
    wide = Counter(width for width in widths if width > 1)
    return max(wide.values(), default=0) / max(len(widths), 1)


def _is_spaced(text: str, separator: str) -> bool:
    """Whether the first line has a space after each separator, as in `text, label`."""
    line = text[:10_000].lstrip().partition("\n")[0]
    return separator != "\t" and 0 < line.count(separator) == line.count(f"{separator} ")


def _csv_reader(text: str, separator: str, strict: bool) -> Any:
    csv.field_size_limit(MAX_BYTES)
    spaced = _is_spaced(text, separator)
    return csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=spaced, strict=strict
    )


def _separator(text: str, candidates: str) -> str:
    def regularity(separator: str) -> float:
        rows = islice(
            filter(None, _csv_reader(text[:SNIFFED_CHARACTERS], separator, False)), SNIFFED_RECORDS
        )
        widths = [len(row) for row in rows]
        # A first row that splits is likely a header: rows that differ from it are then faults.
        return _regularity(widths) + (0.3 if widths and widths[0] > 1 else 0)

    scores = {separator: regularity(separator) for separator in candidates}
    best = max(scores, key=scores.__getitem__)
    if scores[best] > 0.5:
        return best
    return "," if "," in candidates and not scores[","] else "none"


def _delimited(path: Path, text: str, separator: str) -> list[Record]:
    if separator == "none":
        return [Record(number, [line]) for number, line in _lines(text)]
    if separator != "\t":
        return _quoted(path, text, separator)
    # Spreadsheets quote TSV and corpora don't: there a stray quote would swallow whole rows.
    bare = [Record(number, line.split("\t")) for number, line in _lines(text)]
    try:
        quoted = _quoted(path, text, separator)
    except UserError:
        return bare
    bare, quoted = _filled(bare), _filled(quoted)
    as_bare, as_quoted = (_regularity([len(row.cells) for row in rows]) for rows in (bare, quoted))
    return bare if len(bare) > len(quoted) and as_bare >= as_quoted else quoted


def _quoted(path: Path, text: str, separator: str) -> list[Record]:
    reader = _csv_reader(text, separator, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Record(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"{path}, line {line}: a quote opens a cell but does not close it. Put the whole "
            'text in quotes, and double the quotes inside it: "say ""hi"" twice".'
        ) from None
    return rows


def _patterned(path: Path, text: str, pattern: str) -> Records:
    compiled = regex.compile(pattern)
    rows = []
    for number, line in _lines(text):
        if not (match := compiled.fullmatch(line)):
            raise UserError(f"{path}, line {number}: does not match the pattern {pattern}")
        rows.append(Record(number, [cell or "" for cell in match.groupdict().values()]))
    return Records(rows, list(compiled.groupindex))


def _json_lines(path: Path, text: str) -> Records:
    objects = {}
    for number, line in _lines(text):
        try:
            # Numbers stay as written: 1.10 and 1.1 are two labels.
            found = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
        except json.JSONDecodeError:
            found = None
        if not isinstance(found, dict):
            raise UserError(
                f"{path}, line {number}: not a JSON object. JSON Lines has one per line, such "
                'as {"text": "Where is my card?", "label": "delivery"}.'
            )
        objects[number] = found
    names = list({name: None for found in objects.values() for name in found})
    rows = [Record(n, [_typed(found.get(name)) for name in names]) for n, found in objects.items()]
    return Records(rows, names)


def _parquet(path: Path) -> Records:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a whole Parquet file ({error}). Save it again.") from None
    columns = [map(_typed, column.to_pylist()) for column in table.columns]
    rows = [Record(n, list(cells)) for n, cells in enumerate(zip(*columns, strict=True), 1)]
    return Records(rows, table.column_names)


def _workbook(path: Path, wanted: str | None) -> Records:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        if wanted is not None and wanted not in book.sheet_names:
            raise UserError(f"{path}: {unknown('sheet', wanted, book.sheet_names)}")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in ([wanted] if wanted else book.sheet_names)
        }
    except CalamineError as error:
        raise UserError(f"{path} is not a readable workbook ({error}). Save it again.") from None
    used = {name: cells for name, cells in sheets.items() if cells}
    if len(used) > 1:
        raise UserError(
            f"{path} has several sheets: {some(used)}. Choose one with --sheet or the "
            "study's `sheet`."
        )
    cells = next(iter(used.values()), [])
    return Records([Record(n, [_typed(cell) for cell in row]) for n, row in enumerate(cells, 1)])


def _typed(value: object) -> str:
    """A typed cell as its owner sees it. Spreadsheets keep every number as a float."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)
