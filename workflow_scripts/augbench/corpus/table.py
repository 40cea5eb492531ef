"""Records as a table: finding its columns by name, and guessing the text and the label."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import regex

from augbench.common.errors import UserError, some
from augbench.corpus.exports import tool_of
from augbench.corpus.exports.base import Columns, Tool
from augbench.corpus.formats import read_records
from augbench.corpus.formats.grid import repeats
from augbench.corpus.records import LABEL_NAMES, TEXT_NAMES, Field, Records, Request, as_cell, plain
from augbench.corpus.settings import Column, Reading, as_list


@dataclass
class Table:
    path: Path
    #: None for a file without a header.
    names: list[str] | None
    fields: list[Field]
    lines: Sequence[int]
    records: Records
    #: The labelling tool that wrote it, and the columns as the tool wrote them.
    tool: Tool | None = None
    exported: Columns = field(default_factory=dict)
    #: Columns of bookkeeping, which are never guessed.
    aside: set[int] = field(default_factory=set)

    @property
    def notes(self) -> list[str]:
        return self.records.notes

    @property
    def columns(self) -> list[list[str]]:
        return [own.cells for own in self.fields]

    def check_flat(self, column: int, role: str, lists: bool = False) -> None:
        """Refuses objects and lists, which would be read as their JSON. `lists` may be plain."""
        values = self.fields[column].values if self.records.typed else []
        for row, own in enumerate(values if {list, dict} & set(map(type, values)) else []):
            parts = own if lists and type(own) is list else [own]
            if any(isinstance(part, list | dict) for part in parts):
                raise UserError(
                    f"{self.path}, {self.place([row])}: the {role} in {self.described([column])} "
                    f"is nested: {as_cell(own)[:60]}. Choose another column with --{role}, or "
                    f"save a row for each text, with the {role} under a key of its own."
                )

    @property
    def places(self) -> Sequence[int | str]:
        return self.fields[0].cells if self.records.unit == "file" else self.lines

    def place(self, rows: Iterable[int]) -> str:
        """Where the user finds these rows."""
        places = self.places
        return f"{self.records.unit} {some(places[row] for row in rows)}"

    def column_name(self, index: int) -> Column:
        """How a study would refer to this column."""
        unique = self.names and self.names[index] and self.names.count(self.names[index]) == 1
        return self.names[index] if self.names and unique else index

    def has_named(self, columns: Sequence[Column]) -> bool:
        names = set(map(plain, self.names or []))
        return all(isinstance(column, str) and plain(column) in names for column in columns)

    def find(self, column: Column, role: str) -> int:
        names = self.names or []
        if isinstance(column, str):
            matches = [i for i, name in enumerate(names) if name == column] or [
                i for i, name in enumerate(names) if plain(name) == plain(column)
            ]
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise UserError(
                    f"{self.path} has {len(matches)} columns named {column!r}. Give the {role} "
                    f"column by number: {some(matches)}."
                )
        if str(column).isdecimal() and int(column) < len(self.fields):
            return int(column)
        raise UserError(
            f"{self.path} has no {role} column {column!r}. Its columns are "
            f"{self.described(range(len(self.fields)))}."
        )

    def find_all(self, given: Column | list[Column] | None, role: str) -> list[int]:
        return [self.find(column, role) for column in as_list(given)]

    def text_columns(self, given: Column | list[Column] | None, taken: set[int]) -> list[int]:
        if given is not None:
            return self.find_all(given, "text")
        free, named = self.free(taken), self.named(TEXT_NAMES, taken)
        alone = len(free) == 1 and free != self.named(LABEL_NAMES, taken)
        prose = free if alone else [i for i in free if _is_prose(self.fields[i].sample)]
        return [self._only(named if len(named) == 1 else prose, "text", free)]

    def sparse(self, taken: set[int]) -> list[int]:
        """The other columns that are mostly empty."""
        samples = ((i, self.fields[i].sample) for i in self.free(taken))
        return [i for i, cells in samples if 2 * sum(map(bool, map(str.strip, cells))) < len(cells)]

    def likely_labels(self, taken: set[int]) -> list[int]:
        """A mostly empty column is the label only by its name, and if no fuller one has such."""
        named, sparse = self.named(LABEL_NAMES, taken), self.sparse(taken)
        full = [i for i in self.free(taken) if i not in sparse]
        repeating = full if len(full) == 1 else [i for i in full if repeats(self.fields[i].sample)]
        return [i for i in named if i in full] or named or repeating

    def label_column(self, taken: set[int]) -> int:
        free, likely = self.free(taken), self.likely_labels(taken)
        if not free and not likely:
            raise UserError(
                f"{self.path} has no column left for the labels. It needs a text and a label "
                "in each row, separated by a comma, tab or semicolon. Else set the separator, or "
                "describe the lines, as in --pattern '(?P<text>.*)@(?P<label>.*)'."
            )
        if not likely and free == self.sparse(taken):
            raise UserError(
                f"{self.path}: no column has a label in most rows. If the labels are in "
                f"{self.described(free)} all the same, say so with --label or the study's `label`."
            )
        return self._only(likely, "label", free)

    def free(self, taken: set[int]) -> list[int]:
        """The other columns that hold anything but row numbers."""
        others = ((i, own) for i, own in enumerate(self.fields) if i not in taken | self.aside)
        filled = ((i, own) for i, own in others if any(own.sample) or any(own.cells))
        return [i for i, own in filled if not _is_numbering(own.sample)]

    def texts(self, columns: list[int]) -> list[str]:
        if len(columns) == 1:
            return self.fields[columns[0]].cells
        parts = zip(*(self.fields[i].cells for i in columns), strict=True)
        return [" ".join(filter(None, cells)) for cells in parts]

    def named(self, usual: set[str], taken: set[int]) -> list[int]:
        names = enumerate(self.names or [])
        return [i for i, name in names if i not in taken | self.aside and plain(name) in usual]

    def _only(self, likely: list[int], role: str, free: list[int]) -> int:
        if len(likely) != 1:
            choices = self.described(likely or free or range(len(self.fields)))
            raise UserError(
                f"{self.path}: cannot tell which column holds the {role}. Choose among "
                f"{choices} with --{role} or the study's `{role}`."
                + " Name several if each holds 0 or 1 for one label."
                * (role == "label")
            )
        self.notes.append(f"Took the {role} from column {self.described(likely)}.")
        return likely[0]

    def described(self, indices: Iterable[int]) -> str:
        def shown(index: int) -> str:
            name, first = self.column_name(index), self.fields[index].take([0]).cells[0]
            return repr(name) if isinstance(name, str) else f"{name} ({first[:24]!r})"

        return some(map(shown, indices), 12)


def _is_numbering(cells: list[str]) -> bool:
    return len(cells) > 3 and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def _is_prose(cells: list[str]) -> bool:
    sample = [cell for cell in cells if cell.strip()] or [""]
    # Scripts without spaces count by the character.
    words = fmean(
        len(regex.findall(r"[\p{Han}\p{Hiragana}\p{Thai}]|\p{L}+", cell[:1000]))
        for cell in sample[:500]
    )
    spaced = any(" " in cell.strip() or not cell.isascii() for cell in sample)
    return spaced and words >= 2 and (words >= 6 or len(set(sample)) > len(sample) / 3)


def read_table(path: Path, how: Reading, labelled: bool) -> Table:
    return next(read_parts(path, Request(how, labelled)))


def read_parts(path: Path, request: Request) -> Iterator[Table]:
    """What a tool's export nests, such as Label Studio's `data`, becomes further columns."""
    records = read_records(path, request)
    names, tool, inner = records.names or [], None, list[str]()
    for number, (lines, fields) in enumerate(records.blocks):
        exported = dict(zip(map(plain, names), fields, strict=False))
        if not number:
            tool = tool_of(exported)
            if name := tool.name if tool else records.tool:
                records.notes.insert(0, f"Recognised the format of {name}.")
        aside = {i for i, name in enumerate(names) if tool and tool.is_own(plain(name))}
        aside |= {0} if records.unit == "file" else set()
        more = {}
        if tool and tool.nested in exported:
            objects = [x if isinstance(x, dict) else {} for x in exported[tool.nested].nested]
            inner = inner if number else list({key: None for own in objects for key in own})
            for key in inner:
                name = f"{tool.nested}.{key}" if plain(key) in exported else key
                more[name] = Field([own.get(key) for own in objects])
        columns = records.names and [*names, *more], [*fields, *more.values()]
        yield Table(path, *columns, lines, records, tool, exported, aside)
