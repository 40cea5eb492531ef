"""Records as a table: finding the header, and the text and label columns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from statistics import fmean

import regex

from augbench.corpus.records import Record, read_records
from augbench.corpus.settings import Column, Reading, as_list
from augbench.errors import UserError, counted, some

TEXT_NAMES = {
    *("text", "texts", "sentence", "body", "content", "message", "comment", "comment_text"),
    *("review", "tweet", "utterance", "question", "query", "document", "sms"),
}
LABEL_NAMES = {
    *("label", "labels", "class", "category", "target", "intent", "sentiment", "topic"),
    *("emotion", "tag"),
}
TITLE_ROWS = 20
SAMPLED_ROWS = 20_000


def _plain(name: object) -> str:
    return str(name).strip().casefold()


@dataclass
class Table:
    path: Path
    #: None for a file without a header.
    names: list[str] | None
    columns: list[list[str]]
    lines: list[int]
    #: What was guessed or passed over, for the user to see.
    notes: list[str] = field(default_factory=list)
    #: What a typed format says of a column's values, by the column's name.
    types: dict[str, set[str]] = field(default_factory=dict)

    def column_name(self, index: int) -> Column:
        """How a study would refer to this column."""
        unique = self.names and self.names[index] and self.names.count(self.names[index]) == 1
        return self.names[index] if self.names and unique else index

    def has_named(self, columns: list[Column]) -> bool:
        names = set(map(_plain, self.names or []))
        return all(isinstance(column, str) and _plain(column) in names for column in columns)

    def find(self, column: Column, role: str) -> int:
        names = self.names or []
        if isinstance(column, str):
            matches = [i for i, name in enumerate(names) if name == column] or [
                i for i, name in enumerate(names) if _plain(name) == _plain(column)
            ]
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise UserError(
                    f"{self.path} has {len(matches)} columns named {column!r}. Give the {role} "
                    f"column by number: {some(matches)}."
                )
        if str(column).isdecimal() and int(column) < len(self.columns):
            return int(column)
        raise UserError(
            f"{self.path} has no {role} column {column!r}. Its columns are "
            f"{self.described(list(range(len(self.columns))))}."
        )

    def find_all(self, given: Column | list[Column] | None, role: str) -> list[int]:
        return [self.find(column, role) for column in as_list(given)]

    def text_columns(self, given: Column | list[Column] | None, taken: set[int]) -> list[int]:
        if given is not None:
            return self.find_all(given, "text")
        free, named = self.free(taken), self._named(TEXT_NAMES, taken)
        alone = len(free) == 1 and free != self._named(LABEL_NAMES, taken)
        prose = free if alone else [i for i in free if _is_prose(self.columns[i])]
        return [self._only(named if len(named) == 1 else prose, "text", free)]

    def likely_labels(self, taken: set[int]) -> list[int]:
        free = self.free(taken)
        repeating = free if len(free) == 1 else [i for i in free if _repeats(self.columns[i])]
        return self._named(LABEL_NAMES, taken) or repeating

    def label_column(self, taken: set[int]) -> int:
        free, likely = self.free(taken), self.likely_labels(taken)
        if not free and not likely:
            raise UserError(
                f"{self.path} has no column left for the labels. It needs a text and a label "
                "in each row, separated by a comma, tab or semicolon (else set the separator)."
            )
        return self._only(likely, "label", free)

    def free(self, taken: set[int]) -> list[int]:
        """The other columns that hold anything but row numbers."""
        others = ((i, cells) for i, cells in enumerate(self.columns) if i not in taken)
        return [i for i, cells in others if any(cells) and not _is_numbering(cells)]

    def texts(self, columns: list[int]) -> list[str]:
        parts = zip(*(self.columns[i] for i in columns), strict=True)
        return [" ".join(filter(None, cells)) for cells in parts]

    def _named(self, usual: set[str], taken: set[int]) -> list[int]:
        names = enumerate(self.names or [])
        return [i for i, name in names if i not in taken and _plain(name) in usual]

    def _only(self, likely: list[int], role: str, free: list[int]) -> int:
        if len(likely) != 1:
            choices = self.described(likely or free or list(range(len(self.columns))))
            raise UserError(
                f"{self.path}: cannot tell which column holds the {role}. Choose among "
                f"{choices} with --{role} or the study's `{role}`."
                + " Name several if each holds 0 or 1 for one label."
                * (role == "label")
            )
        self.notes.append(f"Took the {role} from column {self.described(likely)}.")
        return likely[0]

    def described(self, indices: list[int]) -> str:
        def shown(index: int) -> str:
            name = self.column_name(index)
            return (
                repr(name) if isinstance(name, str) else f"{name} ({self.columns[index][0][:24]!r})"
            )

        return some(map(shown, indices), 12)


def _is_numbering(cells: list[str]) -> bool:
    return len(cells) > 3 and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def _is_prose(cells: list[str]) -> bool:
    sample = [cell for cell in cells[:SAMPLED_ROWS] if cell.strip()] or [""]
    # Scripts without spaces count by the character.
    words = fmean(
        len(regex.findall(r"[\p{Han}\p{Hiragana}\p{Thai}]|\p{L}+", cell)) for cell in sample[:500]
    )
    spaced = any(" " in cell.strip() or not cell.isascii() for cell in sample)
    return spaced and words >= 2 and (words >= 6 or len(set(sample)) > len(sample) / 3)


def _repeats(cells: list[str]) -> bool:
    """Whether a column could be labels: several values, which recur."""
    step = len(cells) // SAMPLED_ROWS + 1
    values = Counter(filter(None, map(_plain, cells[::step])))
    return 1 < len(values) <= max(2, values.total() / 2)


def read_table(path: Path, how: Reading, labelled: bool) -> Table:
    return next(read_parts(path, how, labelled))


def read_parts(
    path: Path,
    how: Reading,
    labelled: bool,
    usual_name: Column | None = None,
    size: int | None = None,
) -> Iterator[Table]:
    """`size` rows at a time. `usual_name` is one more word by which a header can be recognised."""
    records = read_records(path, how, labelled)
    names, rows, notes = records.names, list(islice(records.rows, size)), []
    if names is None:
        start = _header_position(rows, how, usual_name)
        if start is not None:
            if start:
                notes.append(f"Passed over {counted(start, 'line')} above the header.")
            names, rows = [cell.strip() for cell in rows[start].cells], rows[start + 1 :]
    if not rows:
        raise UserError(f"{path} has a header but no rows. It needs a row for each text.")
    width = _width(names, rows)
    while rows:
        _check_width(path, rows, width)
        columns = [[row.cells[i] for row in rows] for i in range(width)]
        lines = [row.line for row in rows]
        yield Table(path, names and names[:width], columns, lines, notes, records.types)
        rows = list(islice(records.rows, size))


def _width(names: list[str] | None, rows: list[Record]) -> int:
    width = len(names) if names else Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    while (
        names and not names[width - 1] and not any("".join(row.cells[width - 1 :]) for row in rows)
    ):
        width -= 1
    return width


def _check_width(path: Path, rows: list[Record], width: int) -> None:
    """Empty cells at the right are ignored; any other difference in width is a fault."""
    for row in rows:
        if len(row.cells) < width or any(map(str.strip, row.cells[width:])):
            raise UserError(
                f"{path}, line {row.line}: {counted(len(row.cells), 'cell')} where {width} were "
                "expected. Put quotes around a text that holds the separator or a line break, "
                "or set the separator."
            )


def _header_position(rows: list[Record], how: Reading, usual_name: Column | None) -> int | None:
    if how.header is False:
        return None
    given = [*as_list(how.text), *as_list(how.label), how.group, how.time]
    given += how.translations.values()
    asked = {_plain(name) for name in given if isinstance(name, str) and not name.isdecimal()}
    known = TEXT_NAMES | LABEL_NAMES | asked
    if isinstance(usual_name, str):
        known |= {_plain(usual_name)}
    tops = [[_plain(cell) for cell in row.cells if cell.strip()] for row in rows[:TITLE_ROWS]]
    first = next((place for place, cells in enumerate(tops) if len(cells) > 1), 0)
    for place, cells in enumerate(tops):
        if _all_names(cells) and len(known.intersection(cells)) >= 2:
            return place
    if how.header or asked.intersection(tops[first]):
        return first
    return first if _reads_as_header(rows[first].cells, rows[first + 1 :], known) else None


def _all_names(cells: list[str]) -> bool:
    return all(len(cell) <= 60 and len(cell.split()) <= 6 for cell in cells)


def _reads_as_header(cells: list[str], below: list[Record], known: set[str]) -> bool:
    """A header's cells are short, and none of them recurs in a column of labels."""
    top = [_plain(cell) for cell in cells]
    columns = [
        [_plain(row.cells[i]) for row in below if i < len(row.cells)] for i in range(len(top))
    ]
    recurs = any(name and name in column for name, column in zip(top, columns, strict=True))
    if recurs or not _all_names(top):
        return False
    if known.intersection(top):
        return True
    like_words = not any(regex.search(r"^[\d.]+$|[.!]$", name) for name in top)
    short = all(len(name.split()) <= 3 for name in top)
    return len(top) > 1 and like_words and short and any(map(_repeats, columns))
