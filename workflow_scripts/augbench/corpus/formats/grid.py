"""Rows of cells as records: finding the header, and checking each row's width."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import regex

from augbench.common.errors import UserError, counted
from augbench.corpus.records import (
    LABEL_NAMES,
    SAMPLED_ROWS,
    TEXT_NAMES,
    Block,
    Field,
    Records,
    Request,
    as_cell,
    plain,
)
from augbench.corpus.settings import as_list

TITLE_ROWS = 20
#: The exports of labelling tools may have no other usual name in their header.
TOOLS_NAMES = {"annotations", "annotation_id", "annotator", "responses", "suggestions"}
#: A line's number and its cells.
Row = tuple[int, Sequence[Any]]


def is_filled(cells: Iterable[Any]) -> bool:
    return any(cell is not None and (type(cell) is not str or cell.strip()) for cell in cells)


def from_rows(path: Path, rows: Iterable[Row], request: Request) -> Records:
    rest, names, notes = iter(rows), None, []
    top = list(islice((row for row in rest if is_filled(row[1])), SAMPLED_ROWS))
    if not top:
        return Records(None, [])
    cells = [list(map(as_cell, row)) for _, row in top]
    if (start := _header_position(cells, request)) is not None:
        if start:
            notes.append(f"Passed over {counted(start, 'line')} above the header.")
        names, top = [cell.strip() for cell in cells[start]], top[start + 1 :]
    if not top:
        raise UserError(f"{path} has a header but no rows. It needs a row for each text.")
    batches = request.batches(chain(top, rest))
    first = next(batches)
    width = _width(names, [row for _, row in (max(first, top, key=len) if names else top)])
    blocks = (_block(path, batch, width) for batch in chain([first], batches))
    return Records(names and names[:width], blocks, notes)


def in_blocks(rows: Iterable[Row], request: Request) -> Iterator[Block]:
    """For rows that are known to be equally wide."""
    return (_transposed(batch, len(batch[0][1])) for batch in request.batches(rows))


def _transposed(rows: list[Row], width: int) -> Block:
    cells = [row for _, row in rows]
    fields = [Field(list(map(itemgetter(i), cells))) for i in range(width)]
    return Block([line for line, _ in rows], fields)


def _width(names: list[str] | None, rows: list[Sequence[Any]]) -> int:
    width = len(names) if names else Counter(map(len, rows)).most_common(1)[0][0]
    while names and not names[width - 1] and not any(is_filled(row[width - 1 :]) for row in rows):
        width -= 1
    return width


def _block(path: Path, rows: list[Row], width: int) -> Block:
    """Empty cells at the right are ignored; any other difference in width is a fault."""
    rows = [row for row in rows if len(row[1]) == width or is_filled(row[1])]
    for line, cells in rows:
        if len(cells) != width and (len(cells) < width or is_filled(cells[width:])):
            single = any(str(cell).startswith("'") for cell in cells)
            raise UserError(
                f"{path}, line {line}: {counted(len(cells), 'cell')} where {width} were "
                "expected. Put quotes around a text that holds the separator or a line break, "
                "or set the separator." + ' For single quotes, add --quote "\'".' * single
            )
    return _transposed(rows, width)


def _asked_names(request: Request) -> set[str]:
    how = request.how
    given = [*as_list(how.text), *as_list(how.label), how.group, how.time]
    given += how.translations.values()
    return {plain(name) for name in given if isinstance(name, str) and not name.isdecimal()}


def known_names(request: Request) -> set[str]:
    """The words that mark a header."""
    usual = {plain(request.usual_name)} if isinstance(request.usual_name, str) else set()
    return TEXT_NAMES | LABEL_NAMES | TOOLS_NAMES | _asked_names(request) | usual


def _header_position(rows: list[list[str]], request: Request) -> int | None:
    if request.how.header is False:
        return None
    known = known_names(request)
    tops = [[plain(cell) for cell in row if cell.strip()] for row in rows[:TITLE_ROWS]]
    first = next((place for place, cells in enumerate(tops) if len(cells) > 1), 0)
    for place, cells in enumerate(tops):
        if all_names(cells) and len(known.intersection(cells)) >= 2:
            return place
    if request.how.header or _asked_names(request).intersection(tops[first]):
        return first
    return first if _reads_as_header(rows[first], rows[first + 1 :], known) else None


def all_names(cells: list[str]) -> bool:
    return all(len(cell) <= 60 and len(cell.split()) <= 6 for cell in cells)


def _reads_as_header(cells: list[str], below: list[list[str]], known: set[str]) -> bool:
    """A header's cells are short, and none of them recurs in a column of labels."""
    top = [plain(cell) for cell in cells]
    columns = [[plain(row[i]) for row in below if i < len(row)] for i in range(len(top))]
    recurs = any(name and name in column for name, column in zip(top, columns, strict=True))
    if recurs or not all_names(top):
        return False
    if known.intersection(top):
        return True
    like_words = not any(regex.search(r"^[\d.]+$|[.!]$", name) for name in top)
    short = all(len(name.split()) <= 3 for name in top)
    return len(top) > 1 and like_words and short and any(map(repeats, columns))


def repeats(cells: list[str]) -> bool:
    """Whether a column could be labels: several values, which recur."""
    values = Counter(filter(None, map(plain, cells)))
    return 1 < len(values) <= max(2, values.total() / 2)
