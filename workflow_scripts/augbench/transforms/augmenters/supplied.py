"""Rows that were augmented elsewhere, as an arm of the study."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import PrivateAttr

from augbench.common.errors import UserError
from augbench.common.settings import ExistingFile
from augbench.corpus.settings import Reading
from augbench.engines.hardware import Device
from augbench.text.segmenting import normalised
from augbench.transforms.augmenters.base import (
    Labelled,
    Made,
    Rejected,
    SetAugmenter,
    TextOrRejection,
)

if TYPE_CHECKING:
    import pandas as pd

NOT_SUPPLIED = "not supplied"
NUMBERING = "`source_id` is the source's position among your data's records, from 0."


class Supplied(SetAugmenter):
    """Takes copies from a file with the columns source_id and text."""

    name: str = "supplied"
    path: ExistingFile
    encoding: str = "utf-8"
    sheet: str | None = None

    scope = "row"
    keeps_form = False
    _copies: dict[int, list[TextOrRejection]] | None = PrivateAttr(None)

    def files(self) -> list[Path]:
        return [self.path]

    def matched(self, real: "pd.DataFrame", records: int) -> tuple[Self, int, list[str]]:
        """With the file read and checked against the real rows, its number of rows, and notes."""
        from augbench.corpus.rows import checked_texts
        from augbench.corpus.table import read_table

        how = Reading(text="text", group="source_id", encoding=self.encoding, sheet=self.sheet)
        table = read_table(self.path, how, labelled=True)
        ids = table.columns[table.find("source_id", "source")]
        texts = checked_texts(table, table.text_columns("text", set()))
        labels = table.columns[table.find("label", "label")] if table.has_named(["label"]) else None
        label_of = dict(zip(real["row_id"], real["label"], strict=True))
        key_of = dict(zip(real["row_id"], map(normalised, real["text"]), strict=True))
        real_keys, copies = set(key_of.values()), defaultdict[int, list[TextOrRejection]](list)
        for row, (line, given, text) in enumerate(zip(table.lines, ids, texts, strict=True)):
            where, number = f"{self.path}, line {line}", given.strip().removesuffix(".0")
            if not number.isdecimal() or (source := int(number)) >= records:
                raise UserError(f"{where}: no row has the id {given[:20]!r}. {NUMBERING}")
            own, stated = label_of.get(source), labels[row].strip() if labels else ""
            if stated and isinstance(own, str) and stated.lower() != own.lower():
                raise UserError(
                    f"{where}: the label is {stated[:40]!r}, but row {source} has {own!r}. "
                    f"A copy keeps its source's label. {NUMBERING}"
                )
            # That other row may be a test row.
            is_twin = normalised(text) in real_keys and normalised(text) != key_of.get(source)
            copies[source].append(Rejected("equals another row") if is_twin else text)
        matched = self.model_copy()
        matched._copies = dict(copies)
        return matched, len(ids), [f"{self.path.name}: {note}" for note in table.notes]

    def together(self, rows: Labelled, device: Device) -> Sequence[Made]:
        if self._copies is None:
            raise UserError("`supplied` reads copies and makes none. Use it in a study.")
        own = [self._copies.get(row_id, []) for row_id in rows.ids]
        return [
            Made(own[row][copy] if copy < len(own[row]) else Rejected(NOT_SUPPLIED))
            for row, copy in rows.wanted()
        ]
