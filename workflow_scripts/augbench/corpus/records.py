"""A file's records as lists of strings, exactly as typed. Each format has one reader."""

import codecs
import csv
import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, starmap
from pathlib import Path
from typing import Any, NamedTuple

import regex

from augbench.corpus.settings import Reading
from augbench.errors import UserError, some, unknown

MAX_BYTES = 1_000_000_000
BLOCK_BYTES = 4_000_000
SEPARATORS = "\t,;|"
#: As many research corpora and fastText have it.
LABEL_FIRST = r"(?:__label__(?=\S)|(?=\d+(?: |$)))(?P<label>\S+)(?: (?!__label__)(?P<text>.*))?"
SNIFFED_RECORDS, SNIFFED_CHARACTERS = 500, 5_000_000


class Record(NamedTuple):
    #: As an editor or spreadsheet numbers it.
    line: int
    cells: list[str]


#: Reads a text file anew on each call. Every line but the last ends in a line feed.
Lines = Callable[[], Iterator[str]]


@dataclass
class Records:
    #: Read as they are asked for, except from a workbook.
    rows: Iterator[Record]
    #: Set where the format itself names its columns.
    names: list[str] | None = None
    #: The types that the format gave each column's values, or the items of its lists.
    types: dict[str, set[str]] = field(default_factory=dict)


def read_records(path: Path, how: Reading, labelled: bool) -> Records:
    """Empty rows are not records. An unlabelled file may be a plain list of texts."""
    if not path.is_file():
        raise UserError(f"{path}: no such file. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over the limit of 1 GB. Save a sample of it.")
    suffix, lines = path.suffix.lower(), partial(_decoded, path, how.encoding)
    if not path.stat().st_size:
        found = Records(iter(()))
    elif how.pattern:
        found = _patterned(path, lines, how.pattern)
    elif suffix in (".parquet", ".pq"):
        found = _parquet(path)
    elif suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        found = _workbook(path, how.sheet)
    elif suffix in (".jsonl", ".ndjson", ".json"):
        found = _json_lines(path, lines)
    elif not how.separator and _starts_with_labels(_head(lines)):
        found = _patterned(path, lines, LABEL_FIRST)
    else:
        head = _head(lines)
        is_table = labelled or suffix == ".csv" or how.label is not None
        # In a list of texts, a comma with a space after it is only punctuation.
        candidates = "".join(s for s in SEPARATORS if is_table or not _is_spaced(head, s))
        separator = how.separator or _separator(head, candidates)
        found = Records(_delimited(path, lines, separator, _is_spaced(head, separator)))
    rows = _filled(found.rows)
    if not (first := next(rows, None)):
        raise UserError(f"{path} is empty. It needs a row for each text.")
    return Records(chain([first], rows), found.names, found.types)


def _filled(rows: Iterable[Record]) -> Iterator[Record]:
    return (row for row in rows if any(map(str.strip, row.cells)))


def _decoded(path: Path, encoding: str) -> Iterator[str]:
    import webencodings

    # Legacy encodings cannot be told apart for certain, and a wrong guess garbles text.
    codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
    newlines, rest, passed = io.IncrementalNewlineDecoder(None, translate=True), "", 0
    try:
        with path.open("rb") as file:
            blocks = iter(partial(file.read, BLOCK_BYTES), b"")
            for text in chain(webencodings.iter_decode(blocks, codec, "strict")[0], [""]):
                if "\0" in text:
                    raise UserError(
                        f"{path} is not {encoding} text: it has zero bytes. If it is UTF-16, set "
                        "the encoding to utf-16-le; if it is a workbook or Parquet, end its name "
                        "in .xlsx or .parquet."
                    )
                # splitlines() would also break at U+0085 and U+2028, which occur inside texts.
                *whole, rest = (rest + newlines.decode(text, final=not text)).split("\n")
                passed += len(whole)
                yield from (f"{line}\n" for line in whole)
    except UnicodeDecodeError as error:
        line = passed + error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path}, line {line}: not {encoding} text. Name the file's encoding with --encoding "
            "or the study's `encoding` (cp1252 for Excel's CSV in Western languages), or save it "
            "as UTF-8."
        ) from None
    yield rest


def _head(lines: Lines) -> str:
    head = io.StringIO()
    for line in lines():
        head.write(line[:SNIFFED_CHARACTERS])
        if head.tell() >= SNIFFED_CHARACTERS:
            break
    return head.getvalue()


def _numbered(lines: Lines) -> Iterator[tuple[int, str]]:
    return ((n, line.removesuffix("\n")) for n, line in enumerate(lines(), 1) if line.strip())


def _regularity(widths: Counter[int]) -> float:
    """The share of records that have the commonest width above one."""
    wide = (count for width, count in widths.items() if width > 1)
    return max(wide, default=0) / max(widths.total(), 1)


def _is_spaced(text: str, separator: str) -> bool:
    """Whether the first line has a space after each separator, as in `text, label`."""
    line = text[:10_000].lstrip().partition("\n")[0]
    return separator != "\t" and 0 < line.count(separator) == line.count(f"{separator} ")


def _csv_reader(lines: Iterable[str], separator: str, spaced: bool, strict: bool) -> Any:
    csv.field_size_limit(MAX_BYTES)
    return csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=strict)


def _separator(head: str, candidates: str) -> str:
    def regularity(separator: str) -> float:
        rows = _csv_reader(io.StringIO(head), separator, _is_spaced(head, separator), strict=False)
        widths = [len(row) for row in islice(filter(None, rows), SNIFFED_RECORDS)]
        # A first row that splits is likely a header: rows that differ from it are then faults.
        return _regularity(Counter(widths)) + (0.3 if widths and widths[0] > 1 else 0)

    scores = {separator: regularity(separator) for separator in candidates}
    best = max(scores, key=scores.__getitem__)
    if scores[best] > 0.5:
        return best
    return "," if "," in candidates and not scores[","] else "none"


def _starts_with_labels(head: str) -> bool:
    """Whether each line has a recurring number before its first space, and is no table's row."""
    lines = [line for line in head.split("\n")[:SNIFFED_RECORDS] if line.strip()]
    found = [regex.fullmatch(LABEL_FIRST, line) for line in lines]
    labels = {match["label"] for match in found if match}
    if not lines or not all(found) or 2 * len(labels) > len(lines):
        return False
    readers = (_csv_reader(lines, separator, False, strict=False) for separator in SEPARATORS)
    return all(_regularity(Counter(map(len, rows))) < 0.9 for rows in readers)


def _delimited(path: Path, lines: Lines, separator: str, spaced: bool) -> Iterator[Record]:
    if separator == "none":
        return (Record(number, [line]) for number, line in _numbered(lines))
    quoted = partial(_quoted, path, lines, separator, spaced)
    if separator != "\t":
        return quoted()

    # Spreadsheets quote TSV and corpora don't: there a stray quote would swallow whole rows.
    def bare() -> Iterator[Record]:
        return (Record(number, line.split("\t")) for number, line in _numbered(lines))

    as_bare = Counter(len(row.cells) for row in _filled(bare()))
    try:
        as_quoted = Counter(len(row.cells) for row in _filled(quoted()))
    except UserError:
        return bare()
    swallows = as_bare.total() > as_quoted.total()
    return bare() if swallows and _regularity(as_bare) >= _regularity(as_quoted) else quoted()


def _quoted(path: Path, lines: Lines, separator: str, spaced: bool) -> Iterator[Record]:
    reader, line = _csv_reader(lines(), separator, spaced, strict=True), 1
    try:
        for cells in reader:
            yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"{path}, line {line}: a quote opens a cell but does not close it. Put the whole "
            'text in quotes, and double the quotes inside it: "say ""hi"" twice".'
        ) from None


def _patterned(path: Path, lines: Lines, pattern: str) -> Records:
    compiled = regex.compile(pattern)

    def record(number: int, line: str) -> Record:
        if not (match := compiled.fullmatch(line)):
            raise UserError(f"{path}, line {number}: does not match the pattern {pattern}")
        return Record(number, [cell or "" for cell in match.groupdict().values()])

    return Records(starmap(record, _numbered(lines)), list(compiled.groupindex))


def _json_lines(path: Path, lines: Lines) -> Records:
    # Numbers stay as written: 1.10 and 1.1 are two labels.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)

    def objects(decoder: json.JSONDecoder = decoder) -> Iterator[tuple[int, dict]]:
        for number, line in _numbered(lines):
            try:
                found = decoder.decode(line)
            except json.JSONDecodeError:
                found = None
            if not isinstance(found, dict):
                raise UserError(
                    f"{path}, line {number}: not a JSON object. JSON Lines has one per line, such "
                    'as {"text": "Where is my card?", "label": "delivery"}.'
                )
            yield number, found

    types: dict[str, set[str]] = {}
    for _, found in objects(json.JSONDecoder(parse_constant=lambda _: None)):
        for name, value in found.items():
            values = value if isinstance(value, list) else [value]
            types.setdefault(name, set()).update(type(x).__name__ for x in values if x is not None)
    names = list(types)
    rows = (Record(n, [_typed(found.get(name)) for name in names]) for n, found in objects())
    return Records(rows, names, types)


def _parquet(path: Path) -> Records:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def names_then_rows() -> Iterator[list[str]]:
        try:
            file = pq.ParquetFile(path)
            yield file.schema_arrow.names
            for batch in file.iter_batches(SNIFFED_RECORDS):
                columns = [map(_typed, column.to_pylist()) for column in batch.columns]
                yield from map(list, zip(*columns, strict=True))
        except (pa.ArrowException, OSError) as error:
            raise UserError(
                f"{path} is not a whole Parquet file ({error}). Save it again."
            ) from None

    names = next(rows := names_then_rows())
    kinds = {"int": pa.types.is_integer, "float": pa.types.is_floating, "bool": pa.types.is_boolean}
    types = {
        own.name: {
            k for k, fits in kinds.items() if fits(getattr(own.type, "value_type", own.type))
        }
        for own in pq.read_schema(path)
    }
    return Records(starmap(Record, enumerate(rows, 1)), names, types)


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
    return Records(Record(n, [_typed(cell) for cell in row]) for n, row in enumerate(cells, 1))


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
