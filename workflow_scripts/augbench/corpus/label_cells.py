"""A table's labels: one per row, a list in one cell, or a column of 0 and 1 for each label."""

import ast
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from augbench.corpus.labels import Label
from augbench.corpus.settings import Column, Reading
from augbench.corpus.table import Table
from augbench.errors import UserError, counted, some

FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "x"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", ""), False),
}
# Two columns of 0 and 1 are as likely to be a label and something else.
LEAST_GUESSED_FLAGS = 3
LIST_SEPARATORS = "|;,"

LabelType = Literal["str", "int", "float", "bool"]
#: Each row's labels. None where the row says nothing.
Sets = list[list[str] | None]


def label_columns(table: Table, given: Column | list[Column] | None, taken: set[int]) -> list[int]:
    if given is not None:
        return table.find_all(given, "label")
    flags = [i for i in table.free(taken) if all(_flag(c) is not None for c in table.columns[i])]
    likely = set(table.likely_labels(taken))
    if len(flags) >= LEAST_GUESSED_FLAGS and len(likely) != 1 and likely <= set(flags):
        table.notes.append(f"Took a label from each of the columns {table.described(flags)}.")
        return flags
    return [table.label_column(taken)]


def read_labels(table: Table, columns: list[int], how: Reading) -> list[Label | None]:
    """None for a row that must be skipped. Data with one label in every row is single-label."""
    sets = _flagged(table, columns) if len(columns) > 1 else _listed(table, columns[0], how)
    odd = next((row for row, own in enumerate(sets) if own is not None and len(own) != 1), None)
    if odd is not None and how.multi_label is False:
        raise UserError(
            f"{table.path}, line {table.lines[odd]}: {counted(len(sets[odd] or ()), 'label')} "
            "where one was expected. Give the row one label, or set `multi_label: true`."
        )
    if odd is not None and len(columns) == 1 and None in sets:
        # A list has no other way to be empty.
        lines = [line for line, own in zip(table.lines, sets, strict=True) if own is None]
        table.notes.append(f"Read an empty cell as none of the labels (line {some(lines)}).")
        sets = [own or [] for own in sets]
    multi_label = how.multi_label or odd is not None
    labels, notes = one_spelling([own if multi_label or not own else own[0] for own in sets])
    table.notes += notes
    return labels


def label_type(table: Table, columns: list[int], labels: Sequence[Label | None]) -> LabelType:
    """What a typed format made of the labels, if each still stands for a value of its own."""
    given = table.types.get(str(table.column_name(columns[0]))) if len(columns) == 1 else None
    names = {x for own in labels if own for x in ([own] if isinstance(own, str) else own)}
    if given == {"bool"} and {name.lower() for name in names} <= {"true", "false"}:
        return "bool"
    if given and given <= {"int", "float"}:
        with suppress(ValueError):
            if len(set(map(int if given == {"int"} else float, names))) == len(names):
                return "int" if given == {"int"} else "float"
    return "str"


def one_spelling(labels: Sequence[Label | None]) -> tuple[list[Label | None], list[str]]:
    """Labels that differ only in case take their commonest spelling. Also returns a note."""
    counts = Counter(x for own in labels if own for x in ([own] if isinstance(own, str) else own))
    spellings: dict[str, str] = {}
    for name, _ in counts.most_common():
        spellings.setdefault(name.lower(), name)
    merged = [f"{x!r} as {spellings[x.lower()]!r}" for x in counts if spellings[x.lower()] != x]

    def respelt(own: Label | None) -> Label | None:
        if isinstance(own, list):
            return sorted({spellings[name.lower()] for name in own})
        return own and spellings[own.lower()]

    return list(map(respelt, labels)), [f"Read the label {some(merged)}."] if merged else []


def list_hint(classes: Sequence[str]) -> str:
    """Advice if some classes are others joined. A name may hold a comma, so it is not assumed."""
    known = set(classes)
    for separator in LIST_SEPARATORS:
        for name in classes:
            parts = {part.strip() for part in name.split(separator)}
            if len(parts) > 1 and parts & known:
                return (
                    f"If {name[:40]!r} is a list of labels, say so with --label-separator "
                    f"'{separator}' or the study's `label_separator`."
                )
    return ""


def _flag(cell: str) -> bool | None:
    return FLAGS.get(cell.strip().lower())


def _flagged(table: Table, columns: list[int]) -> Sets:
    names = [str(table.column_name(i)) for i in columns]
    rows = list(zip(*(table.columns[i] for i in columns), strict=True))
    spells_no = any(cell.strip() and not _flag(cell) for row in rows for cell in row)
    sets: Sets = []
    for line, row in zip(table.lines, rows, strict=True):
        flags = list(map(_flag, row))
        if None in flags:
            place = flags.index(None)
            raise UserError(
                f"{table.path}, line {line}: the column {names[place]!r} holds "
                f"{row[place][:40]!r}. With several label columns, each must hold 0 or 1."
            )
        unlabelled = spells_no and not "".join(row).strip()
        sets.append(None if unlabelled else [n for n, on in zip(names, flags, strict=True) if on])
    used = {name for own in sets for name in own or ()}
    if unused := [name for name in names if name not in used]:
        table.notes.append(f"No row has the label {some(map(repr, unused))}.")
    return sets


def _listed(table: Table, column: int, how: Reading) -> Sets:
    cells = [cell.strip() for cell in table.columns[column]]
    bracketed = {cell: _bracketed(cell) for cell in set(cells)}
    lists = [own for own in bracketed.values() if own is not None]
    if how.multi_label is False and not all(cell.startswith('["') for cell in cells if cell):
        bracketed = {}
    elif _are_marks(lists):
        bracketed = {
            cell: own and [str(place) for place, mark in enumerate(own) if _flag(mark)]
            for cell, own in bracketed.items()
        }

    def parts(cell: str) -> list[str] | None:
        if (own := bracketed.get(cell)) is None:
            own = cell.split(how.label_separator) if how.label_separator else [cell]
        return list(dict.fromkeys(filter(None, map(str.strip, own)))) if cell else None

    return list(map(parts, cells))


def _bracketed(cell: str) -> list[str] | None:
    """A list as JSON or Python writes it."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    try:
        found = ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return None
    return list(map(str, found)) if isinstance(found, list) else None


def _are_marks(lists: list[list[str]]) -> bool:
    """Whether lists such as [0, 1, 0] have a place for each label, rather than naming labels."""
    lengths = set(map(len, lists))
    flags = all(_flag(mark) is not None for own in lists for mark in own)
    return len(lengths) == 1 and min(lengths) > 1 and flags
