"""Argilla's records: nested, flat, and of version 1. Suggestions are no labels."""

from typing import Any

from augbench.corpus.exports.base import (
    DISCARDED,
    DRAFT,
    UNLABELLED,
    Answer,
    Columns,
    Tool,
    holds,
    nested_or_none,
    vote,
)
from augbench.corpus.records import plain

REASONS = {"discarded": DISCARDED, "draft": DRAFT}
PENDING = "marked as pending"


def _answer(values: Any, statuses: Any) -> Answer:
    """From each annotator's value and status. A response without a status was submitted."""
    if not values:
        return UNLABELLED
    reasons = [REASONS.get(plain(own)) for own in statuses or [None] * len(values)]
    votes = [vote(own) for own, reason in zip(values, reasons, strict=True) if not reason]
    return votes or str(reasons[0])


def _responses(given: Any) -> Answer:
    """From a list of objects, which Hugging Face Datasets turns into an object of lists."""
    if isinstance(given, dict):
        return _answer(given["value"], given.get("status"))
    responses = given or []
    return _answer([own["value"] for own in responses], [own.get("status") for own in responses])


class Argilla(Tool):
    name = "Argilla"
    nested = "fields"

    def wrote(self, columns: Columns) -> bool:
        return "responses" in columns and holds(columns, "fields", dict)

    def is_own(self, name: str) -> bool:
        return True

    def questions(self, columns: Columns, asked: str | None) -> list[str]:
        return list({name: None for own in columns["responses"].nested for name in own or ()})

    def answers(self, columns: Columns, question: str) -> list[Answer]:
        found = [_responses((own or {}).get(question)) for own in columns["responses"].nested]
        # This form drops each response's status. Only the record's tells a draft from an answer.
        statuses = list(nested_or_none(columns, "status"))
        if "completed" not in statuses:
            return found
        pairs = zip(found, statuses, strict=True)
        return [PENDING if x == "pending" and isinstance(own, list) else own for own, x in pairs]


class FlatArgilla(Tool):
    name = "Argilla"
    own = ("id", "status", "_server_id", "inserted_at", "updated_at", "external_id", "metadata")

    def wrote(self, columns: Columns) -> bool:
        marks = (".responses.users", ".responses.status", ".suggestion.agent")
        return any(name.endswith((*marks, "-suggestion-metadata")) for name in columns)

    def is_own(self, name: str) -> bool:
        return name in self.own or any(
            x in name for x in (".responses", ".suggestion", "-suggestion")
        )

    def questions(self, columns: Columns, asked: str | None) -> list[str]:
        if asked in columns and str(asked).endswith(".responses"):
            return [str(asked)]
        return [
            name.removesuffix(".responses")
            for name in columns
            if name.endswith(".responses") or f"{name}-suggestion" in columns
        ]

    def answers(self, columns: Columns, question: str) -> list[Answer]:
        name = f"{question.removesuffix('.responses')}.responses"
        if name not in columns:
            return list(map(_responses, columns[question].nested))
        return list(map(_answer, columns[name].nested, nested_or_none(columns, f"{name}.status")))


class FirstArgilla(Tool):
    name = "Argilla"
    own = (
        *("inputs", "prediction", "prediction_agent", "annotation_agent", "multi_label", "id"),
        *("explanation", "metadata", "status", "event_timestamp", "metrics", "vectors"),
    )
    nested = "inputs"

    def wrote(self, columns: Columns) -> bool:
        return {"annotation", "annotation_agent", "status"} <= columns.keys()

    def questions(self, columns: Columns, asked: str | None) -> list[str]:
        return ["annotation"]

    def answers(self, columns: Columns, question: str) -> list[Answer]:
        pairs = zip(columns[question].nested, map(plain, columns["status"].cells), strict=True)
        reasons = {"discarded": DISCARDED, "edited": DRAFT}
        return [
            reasons.get(status) or (UNLABELLED if value is None else [vote(value)])
            for value, status in pairs
        ]
