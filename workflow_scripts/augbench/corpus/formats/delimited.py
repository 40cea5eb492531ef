"""CSV, TSV and plain lists of texts: their separator, their quotes and their rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from augbench.common.errors import UserError
from augbench.corpus.formats.grid import (
    TITLE_ROWS,
    Row,
    all_names,
    from_rows,
    is_filled,
    known_names,
)
from augbench.corpus.formats.source import MAX_BYTES, Source
from augbench.corpus.marks import unmarked
from augbench.corpus.records import Records, Request, plain

SEPARATORS = "\t,;|"
#: In place of a separator, where each row is one cell. No text file that is read holds it.
NONE = "\0"


class Dialect(NamedTuple):
    separator: str
    #: Whether a space follows each separator, as in `text, label`.
    spaced: bool = False
    quote: str = '"'

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        csv.field_size_limit(MAX_BYTES)
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.spaced,
            quotechar=self.quote,
            strict=strict,
        )

    def widths(self, lines: list[str]) -> list[int]:
        return [len(row) for row in self.reader(lines) if row]


def read_delimited(source: Source, request: Request) -> Records:
    how, head = request.how, source.head
    if how.separator:
        dialect = _dialect(head, NONE if how.separator == "none" else how.separator)
    else:
        dialects = [_dialect(head, separator) for separator in SEPARATORS]
        dialect = _likeliest(head, [own for own in dialects if _may_split(source, request, own)])
    guessed = how.quote is None and _has_single_quotes(head, dialect)
    dialect = dialect._replace(quote="'" if guessed else how.quote or '"')
    records = from_rows(source.path, _rows(source, dialect), request)
    if guessed:
        records.notes.append("Read ' as the quote around a cell. To keep it, add --quote '\"'.")
    return unmarked(records)


def regularity(widths: Iterable[int]) -> float:
    """The share of records that have the commonest width above one."""
    counts = Counter(widths)
    wide = (count for width, count in counts.items() if width > 1)
    return max(wide, default=0) / max(counts.total(), 1)


def _dialect(head: list[str], separator: str) -> Dialect:
    line = head[0][:10_000] if head else ""
    spaced = separator not in "\t " and 0 < line.count(separator) == line.count(f"{separator} ")
    return Dialect(separator, spaced)


def has_header(head: list[str], dialect: Dialect, request: Request) -> bool:
    for row in dialect.reader(head[:TITLE_ROWS]):
        known = known_names(request).intersection(map(plain, row))
        # "Question, can I pay later" starts with a column's name too.
        terse = not dialect.spaced or all(len(cell.split()) <= 2 for cell in row)
        if len(row) > 1 and all_names(row) and (len(known) > 1 or (known and terse)):
            return True
    return False


def _may_split(source: Source, request: Request, dialect: Dialect) -> bool:
    """Where a list of texts will do, a comma is punctuation unless the file shows otherwise."""
    how, head = request.how, source.head
    if request.labelled or how.label is not None or has_header(head[:1], dialect, request):
        return True
    widths = dialect.widths(head)
    if how.header or how.text is not None:
        return max(widths[:1] or [0]) > 1 or regularity(widths) > 0.5
    mark = re.escape(dialect.separator)
    tight = re.compile(r"(?<!\d),(?!\s)|,(?!\s|\d{3}\b)" if mark == "," else rf"{mark}(?! )")
    is_tight = dialect.separator == "\t" or 2 * sum(map(bool, map(tight.search, head))) > len(
        widths
    )
    if regularity(widths) > 0.5 and has_header(head, dialect, request):
        return True
    if source.suffix in (".csv", ".tsv"):
        return is_tight or not request.whole_lines
    return is_tight and regularity(widths) >= (0.9 if request.whole_lines else 0.6)


def _likeliest(head: list[str], dialects: list[Dialect]) -> Dialect:
    def score(dialect: Dialect) -> float:
        widths = dialect.widths(head)
        # A first row that splits is likely a header: rows that differ from it are then faults.
        return regularity(widths) + (0.3 if widths and widths[0] > 1 else 0)

    best = max(dialects, key=score, default=None)
    return best if best and score(best) > 0.5 else Dialect(NONE)


def _has_single_quotes(head: list[str], dialect: Dialect) -> bool:
    """Whether they make the rows more regular, or stand around a cell in most rows."""
    mark = re.escape(dialect.separator)
    quoted = sum(bool(re.search(rf"(?:^|{mark} ?)'.*'(?:{mark}|$)", line)) for line in head)
    if not quoted or dialect.separator == NONE:
        return False
    try:
        single = [len(row) for row in dialect._replace(quote="'").reader(head, strict=True)]
    except csv.Error:
        return False
    double = dialect.widths(head)
    usual = 2 * quoted > len(head) or regularity(double) < 1
    return usual and regularity(single) == 1 and len(single) >= len(double)


def _rows(source: Source, dialect: Dialect) -> Iterator[Row]:
    def bare() -> Iterator[Row]:
        return ((number, line.split(dialect.separator)) for number, line in source.numbered())

    def widths(rows: Iterable[Row]) -> list[int]:
        return [len(cells) for _, cells in rows if is_filled(cells)]

    if dialect.quote == "none" or source.how.separator == "none":
        return bare()
    if source.how.quote or dialect.separator not in ("\t", NONE):
        return _quoted(source, dialect)
    # Spreadsheets quote these, and corpora don't: there a stray quote would swallow whole rows.
    is_list = dialect.separator == NONE and source.suffix not in (".csv", ".tsv")
    if not is_list and any(dialect.quote in piece for piece in source.pieces()):
        with suppress(UserError):
            as_quoted, as_bare = widths(_quoted(source, dialect)), widths(bare())
            swallows = len(as_bare) > len(as_quoted) and dialect.separator != NONE
            if not swallows or regularity(as_bare) < regularity(as_quoted):
                return _quoted(source, dialect)
    return bare()


def _quoted(source: Source, dialect: Dialect) -> Iterator[Row]:
    reader, line, quote = dialect.reader(source.lines(), strict=True), 1, dialect.quote
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        example = '"say ""hi"" twice"'.replace('"', quote)
        raise UserError(
            f"{source.path}, line {line}: a quote opens a cell but does not close it. Put the "
            f"whole text in quotes, and double the quotes inside it: {example}. If quotes are "
            "only text in this file, add --quote none."
        ) from None
