"""doccano's JSON and JSON Lines, which list the labels, and its CSV, which joins them with #."""

from augbench.corpus.exports.base import Answer, Columns, Tool, holds, vote


def _joined(cells: list[str]) -> dict[str, list[str]]:
    """The cells that hold several labels. `C#` is one."""
    parts = {cell: [part.strip() for part in cell.split("#")] for cell in set(cells)}
    return {cell.strip(): own for cell, own in parts.items() if len(own) > 1 and all(own)}


class Doccano(Tool):
    name = "doccano"
    own = ("id", "comments", "entities", "relations")

    def wrote(self, columns: Columns) -> bool:
        if "id" not in columns or not columns.keys() & {"text", "data"}:
            return False
        if holds(columns, "cats", list) and "entities" in columns:
            return True
        if "label" not in columns:
            return False
        if holds(columns, "comments", list):
            return True
        # Older versions leave no mark but the shape of their labels.
        cells = columns["label"].sample
        parts = {part for own in _joined(cells).values() for part in own}
        if (len(columns) == 3 or "text" not in columns) and holds(columns, "label", list):
            return any(type(x) is str for own in columns["label"].head().nested for x in own or ())
        return not parts.isdisjoint(map(str.strip, cells))

    def questions(self, columns: Columns, asked: str | None) -> list[str]:
        return ["cats" if holds(columns, "cats", list) else "label"]

    def answers(self, columns: Columns, question: str) -> list[Answer]:
        values = columns[question].nested
        joined = _joined([own for own in values if type(own) is str])
        return [[vote(joined.get(own, own) if type(own) is str else own)] for own in values]
