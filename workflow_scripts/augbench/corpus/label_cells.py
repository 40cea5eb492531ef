"""A table's labels: one per row, a list in one cell, or a column of 0 and 1 for each label."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Literal

from augbench.common.errors import UserError, counted, some
from augbench.corpus.formats.fasttext import LABEL
from augbench.corpus.labels import Label
from augbench.corpus.records import as_cell, unpacked
from augbench.corpus.settings import Column, Reading
from augbench.corpus.table import Table

FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "x"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", ""), False),
}
# Two columns of 0 and 1 are as likely to be a label and something else.
LEAST_GUESSED_FLAGS = 3
LIST_SEPARATORS = "|;,#"

LabelType = Literal["str", "int", "float", "bool"]
#: Each row's labels. None where the row says nothing.
Sets = list[tuple[str, ...] | None]


def label_columns(
    table: Table, given: Column | list[Column] | None, taken: set[int], labelled: bool
) -> list[int]:
    """None at all only if the rows need not be `labelled`."""
    if given is not None:
        return table.find_all(given, "label")
    free, sparse = table.free(taken), table.sparse(taken)
    flags = [
        i for i in free if _are_flags(table.fields[i].sample) and _are_flags(table.fields[i].cells)
    ]
    likely = set(table.likely_labels(taken))
    if len(flags) >= LEAST_GUESSED_FLAGS and (len(likely) != 1 or sparse) and likely <= set(flags):
        table.notes.append(f"Took a label from each of the columns {table.described(flags)}.")
        return flags
    if not labelled and not likely.intersection(free):
        if free:
            table.notes.append(
                f"Took no label from {table.described(free)}: too few rows share a value. If "
                "they are labels, say so with --label."
            )
        return []
    return [table.label_column(taken)]


def label_sets(table: Table, columns: list[int], how: Reading) -> Sets:
    if len(columns) > 1:
        if how.label_separator:
            raise UserError(f"{table.path}: a label separator goes with one label column.")
        return _flagged(table, columns)
    sets = _listed(table, columns[0], how)
    distinct = set(sets)
    # A cell has no other way to list nothing. The formats of tools have.
    several = any(own is not None and len(own) != 1 for own in distinct)
    if not several or None not in distinct or table.records.tool or how.multi_label is False:
        return sets
    blank = table.place(row for row, own in enumerate(sets) if own is None)
    table.notes.append(f"Read an empty cell as none of the labels ({blank}).")
    return [own or () for own in sets]


def as_labels(table: Table, sets: Sets, how: Reading) -> list[Label | None]:
    """None for a row that must be skipped. Data with one label in every row is single-label."""
    counts = Counter(sets)
    names = {own: _separated(own, how.label_separator) for own in counts if own is not None}
    odd = next((own for own in names if len(names[own]) != 1), None)
    if odd is not None and how.multi_label is False:
        raise UserError(
            f"{table.path}, {table.place([sets.index(odd)])}: {counted(len(names[odd]), 'label')} "
            "where one was expected. Give the row one label, or set `multi_label: true`."
        )
    uses = Counter[str]()
    for own, labels in names.items():
        uses.update(dict.fromkeys(labels, counts[own]))
    spelt, notes = _spellings(uses)
    table.notes.extend(notes + _gaps(set(spelt.values())))
    if how.multi_label or odd is not None:
        lists = {own: sorted({spelt[name] for name in names[own]}) for own in names}
        return [None if own is None else lists[own].copy() for own in sets]
    single: dict[object, Label] = {own: spelt[names[own][0]] for own in names}
    return list(map(single.get, sets))


def _gaps(classes: set[str]) -> list[str]:
    """A note on what may be a program's word for no label. Beside 0 and 1, -1 is a sentiment."""
    odd = sorted(name for name in classes if name.lower() in ("nan", "null", "#n/a"))
    if {"-1", "0", "1", "2"} <= classes and "-2" not in classes:
        odd.append("-1")
    return [f"Read {name!r} as a class. If it means no label, clear those cells." for name in odd]


def _separated(labels: Iterable[str], separator: str | None) -> tuple[str, ...]:
    parts = (part for own in labels for part in (own.split(separator) if separator else [own]))
    return tuple(dict.fromkeys(filter(None, map(str.strip, parts))))


def label_type(table: Table, columns: list[int], labels: Sequence[Label | None]) -> LabelType:
    """What a typed format made of the labels, if each still stands for a value of its own."""
    if not table.records.typed or len(columns) != 1:
        return "str"
    values = table.fields[columns[0]].values
    given = set(map(type, values))
    if list in given:
        if _are_marks([list(map(as_cell, own)) for own in values[:500] if isinstance(own, list)]):
            return "str"
        given |= {type(item) for own in values if isinstance(own, list) for item in own}
    given -= {list, type(None)}
    if given == {bool}:
        return "bool"
    if given and all(own is int or issubclass(own, float) for own in given):
        names = set(_flat(labels))
        with suppress(ValueError):
            if len(set(map(int if given == {int} else float, names))) == len(names):
                return "int" if given == {int} else "float"
    return "str"


def _flat(labels: Iterable[Label | None]) -> Iterable[str]:
    return (x for own in labels if own for x in ([own] if isinstance(own, str) else own))


def label_key(name: str) -> str:
    """Labels with the same key are one class: `Spam` and `spam`, or `1.0` and `1`."""
    return re.sub(r"^([-+]?\d+)\.0+$", r"\1", _folded(name))


def _folded(name: str) -> str:
    """macOS spells the accents of a folder's name in another way than a file's text has them."""
    return unicodedata.normalize("NFKC", name).lower()


def _spellings(uses: Counter[str]) -> tuple[Mapping[str, str], list[str]]:
    """Each label's commonest spelling, or that of a whole number, and a note."""
    chosen: dict[str, str] = {}
    for name in sorted(uses, key=lambda own: (label_key(own) != _folded(own), -uses[own])):
        chosen.setdefault(label_key(name), name)
    spelt = {name: chosen[label_key(name)] for name in uses}
    merged = [f"{name!r} as {own!r}" for name, own in spelt.items() if name != own]
    return spelt, [f"Read the label {some(merged)}."] if merged else []


def one_spelling(labels: Sequence[Label | None]) -> tuple[list[Label | None], list[str]]:
    """For labels from several files. Also returns a note."""
    spelt, notes = _spellings(Counter(_flat(labels)))

    def respelt(own: Label | None) -> Label | None:
        return sorted({spelt[x] for x in own}) if isinstance(own, list) else own and spelt[own]

    return list(map(respelt, labels)), notes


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


def _are_flags(cells: Iterable[str]) -> bool:
    return all(_flag(cell) is not None for cell in set(cells))


def _flagged(table: Table, columns: list[int]) -> Sets:
    names = [str(table.column_name(i)) for i in columns]
    rows = list(zip(*(table.fields[i].cells for i in columns), strict=True))
    distinct = dict.fromkeys(rows)
    spells_no = any(cell.strip() and not _flag(cell) for row in distinct for cell in row)
    sets: dict[tuple[str, ...], tuple[str, ...] | None] = {}
    for row in distinct:
        flags = list(map(_flag, row))
        if None in flags:
            place = flags.index(None)
            raise UserError(
                f"{table.path}, {table.place([rows.index(row)])}: the column {names[place]!r} "
                f"holds {row[place][:40]!r}. With several label columns, each must hold 0 or 1."
            )
        chosen = tuple(name for name, on in zip(names, flags, strict=True) if on)
        sets[row] = None if spells_no and not "".join(row).strip() else chosen
    used = {name for own in sets.values() for name in own or ()}
    if unused := [name for name in names if name not in used]:
        table.notes.append(f"No row has the label {some(map(repr, unused))}.")
    return list(map(sets.__getitem__, rows))


def _listed(table: Table, column: int, how: Reading) -> Sets:
    table.check_flat(column, "label", lists=True)
    field = table.fields[column]
    found = {cell: unpacked(cell) for cell in set(field.cells)}
    if any(cell.count("__label__") > 1 for cell in found):
        found = {cell: LABEL.findall(cell) or own for cell, own in found.items()}
    lists = {cell: list(map(as_cell, own)) for cell, own in found.items() if isinstance(own, list)}
    in_text = list not in set(map(type, field.values))
    if how.multi_label is False and in_text and not all(c.strip()[:2] in ('["', "") for c in found):
        lists = {}
    elif _are_marks(list(lists.values())):
        lists = {
            cell: [str(place) for place, mark in enumerate(own) if _flag(mark)]
            for cell, own in lists.items()
        }
    sets = {
        cell: None if own is None else _separated(lists.get(cell, [cell]), how.label_separator)
        for cell, own in found.items()
    }
    return list(map(sets.__getitem__, field.cells))


def _are_marks(lists: list[list[str]]) -> bool:
    """Whether lists such as [0, 1, 0] have a place for each label, rather than naming labels."""
    lengths = set(map(len, lists))
    return len(lengths) == 1 and min(lengths) > 1 and all(map(_are_flags, lists))
