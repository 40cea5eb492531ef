"""What the user has said about suspected labels: in the list itself, and in earlier lists."""

import glob
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from augbench.common.errors import UserError
from augbench.corpus.corrections import Review, label_key, review_key
from augbench.corpus.settings import Reading
from augbench.storage.hashing import file_sha256
from augbench.storage.json_files import json_in
from augbench.workflow import layout

#: In `reviewed`, these say no. Any other mark says yes.
UNMARKED = ("", "0", "no", "n", "false")


class Lists(NamedTuple):
    """One data set's lists of suspects in a results folder."""

    folder: Path
    dataset: str

    def file(self, template: str) -> Path:
        return self.folder / template.format(dataset=self.dataset)

    def written(self) -> set[str]:
        record = self.file(layout.SUSPECTS_WRITTEN)
        return set(record.read_text(encoding="utf-8").split()) if record.exists() else set()

    def edited(self) -> list[Path]:
        usual, written = self.file(layout.SUSPECTS), self.written()
        every = [usual, *sorted(usual.parent.glob(f"{glob.escape(usual.stem)} (*).csv"))]
        return [own for own in every if own.is_file() and file_sha256(own) not in written]

    def marked(self) -> tuple[dict[Path, list[Review]], list[str]]:
        """The marks in each edited list that has some, and why any list cannot be read."""
        found, faults = {}, []
        for file in self.edited():
            try:
                found[file] = list(self._marks_in(file))
            except UserError as error:
                faults.append(f"No marks were taken from a list of suspects. {error}")
        return {file: marks for file, marks in found.items() if marks}, faults

    def reviews(self) -> list[Review]:
        """Of two for one row, the later counts."""
        kept = self.file(layout.REVIEWED)
        found = [*(self._marks_in(kept, every=True) if kept.is_file() else ())]
        found += (review for marks in self.marked()[0].values() for review in marks)
        return list({review_key(own.text, own.label): own for own in found}.values())

    def _marks_in(self, file: Path, every: bool = False) -> Iterator[Review]:
        from augbench.corpus.table import read_table

        # Deleting every row is no fault.
        if len(file.read_bytes().strip().splitlines()) < 2:
            return
        try:
            table = read_table(file, Reading(header=True), labelled=False)
        except UserError as error:
            # The reader's advice names options that do not apply here.
            cause = str(error).partition(". ")[0].rstrip(".")
            raise UserError(f"{cause}. Save it as CSV in UTF-8, with only its rows.") from None
        if not table.has_named(["text", "label"]):
            raise UserError(f"{file} has lost its column `text` or `label`. Restore it.")
        listed = json_in(self.file(layout.SUSPECTS_LISTED))

        def cells(name: str) -> list[str]:
            found = table.has_named([name])
            return table.columns[table.find(name, name)] if found else [""] * len(table.lines)

        columns = map(cells, ("text", "label", "correction", "reviewed"))
        for text, label, correction, mark in zip(*columns, strict=True):
            before = [] if every else listed.get(review_key(text), [])
            if before and label_key(label) not in map(label_key, before):
                # The user has typed over the label.
                label, correction = before[-1], correction or label
            if every or correction.strip() or mark.strip().lower() not in UNMARKED:
                yield Review(text, label, correction.strip(), str(file.relative_to(self.folder)))

    def listing(self, texts: list[str], labels: list[str]) -> str:
        """The record of which labels the lists have shown, with these added."""
        listed = json_in(self.file(layout.SUSPECTS_LISTED))
        for text, label in zip(texts, labels, strict=True):
            key = review_key(text)
            listed[key] = [*(own for own in listed.get(key, []) if own != label), label]
        return json.dumps(listed)
