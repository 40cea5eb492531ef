"""Data sets whose labels are not in the file of their texts, joined into one table."""

import json
from pathlib import Path

from augbench.storage import atomic
from augbench.storage.downloads.catalog import catalog
from augbench.storage.downloads.fetch import fetch


def table_of(name: str, path: Path) -> Path:
    """The entry's file `path`, which is first assembled if the entry says how."""
    folder, parts = fetch(name), catalog()[name].assemble
    if parts is not None:

        def lines(file: str) -> list[str]:
            return (folder / file).read_text(encoding="utf-8").removesuffix("\n").split("\n")

        rows = []
        for part in parts:
            texts = lines(part.texts)
            labels = lines(part.labels) if part.labels else [part.label] * len(texts)
            rows += [
                {"text": t.strip(), "label": label} for t, label in zip(texts, labels, strict=True)
            ]
        atomic.write_text(folder / path, "".join(json.dumps(row) + "\n" for row in rows))
    return folder / path
