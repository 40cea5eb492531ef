"""Label Studio's JSON, and its flat forms JSON-MIN, CSV and TSV."""

from collections.abc import Hashable, Sequence
from typing import Any

from augbench.corpus.exports.base import (
    CANCELLED,
    UNLABELLED,
    Answer,
    Columns,
    Tool,
    Vote,
    holds,
    nested_or_none,
    vote,
)

KINDS = ("choices", "taxonomy", "rating")


def _labels(value: Any) -> Vote:
    """A choice's name or names, a taxonomy's paths or a rating. Flat forms may list these."""
    if type(value) is str:
        return (value,)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict):
        if "taxonomy" in value:
            return vote([" > ".join(path) for path in value["taxonomy"]])
        return vote(value.get("choices", value.get("rating", value)))
    return vote(value)


class LabelStudio(Tool):
    name = "Label Studio"
    nested = "data"

    def wrote(self, columns: Columns) -> bool:
        marks = columns.keys() & {"annotations", "completions", "predictions"}
        return bool(marks or columns.keys() <= {"id", "data"}) and holds(columns, "data", dict)

    def is_own(self, name: str) -> bool:
        return True

    def _annotations(self, columns: Columns) -> list[list[dict[str, Any]]]:
        name = "annotations" if "annotations" in columns else "completions"
        return [own or [] for own in nested_or_none(columns, name)]

    def questions(self, columns: Columns, asked: str | None) -> list[str]:
        found = {
            result["from_name"]: None
            for annotations in self._annotations(columns)
            for annotation in annotations
            for result in annotation.get("result") or ()
            # A choice that has a start is about a span of the text.
            if result.get("type") in KINDS and result["value"].get("start") is None
        }
        return list(found)

    def answers(self, columns: Columns, question: str) -> list[Answer]:
        def chosen(annotation: dict[str, Any]) -> Vote:
            for result in annotation.get("result") or ():
                if result.get("from_name") == question:
                    return _labels({result["type"]: result["value"][result["type"]]})
            return ()

        def answer(annotations: list[dict[str, Any]]) -> Answer:
            done = [x for x in annotations if not (x.get("was_cancelled") or x.get("skipped"))]
            if len(done) > 1:
                done = [own for own in done if own.get("ground_truth")] or done
            return list(map(chosen, done)) or (CANCELLED if annotations else UNLABELLED)

        return list(map(answer, self._annotations(columns)))


class FlatLabelStudio(Tool):
    """A record per annotation, in which the questions look like any other column."""

    name = "Label Studio"
    own = (
        *("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time"),
        *("agreement", "history", "was_cancelled"),
    )

    def wrote(self, columns: Columns) -> bool:
        cells = (cell for column in columns.values() for cell in column.head().cells)
        return {"annotation_id", "annotator"} <= columns.keys() or any(
            cell.startswith('{"choices":') for cell in cells
        )

    def questions(self, columns: Columns, asked: str | None) -> list[str]:
        return [name for name in columns if name == asked or name not in self.own]

    def answers(self, columns: Columns, question: str) -> list[Answer]:
        cancelled = nested_or_none(columns, "was_cancelled")
        made = columns.get("annotation_id", columns[question]).cells
        return [
            CANCELLED
            if skipped and str(skipped).lower() == "true"
            else (UNLABELLED if value is None and not annotation else [_labels(value)])
            for value, annotation, skipped in zip(
                columns[question].nested, made, cancelled, strict=True
            )
        ]

    def tasks(self, columns: Columns, texts: list[str]) -> Sequence[Hashable] | None:
        ids = columns["id"].cells if "id" in columns else []
        return list(zip(ids, texts, strict=True)) if len(set(ids)) < len(ids) else None
