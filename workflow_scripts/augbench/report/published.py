"""The papers' own figures, as printed."""

import csv

from augbench import paths


def published(paper: str, table: str) -> list[dict[str, str]]:
    with (paths.WORKFLOW / "data" / "published" / paper / f"{table}.csv").open() as file:
        return list(csv.DictReader(file))
