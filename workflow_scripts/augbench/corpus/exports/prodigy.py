"""Prodigy's `db-out`: options that were chosen, or a label that was accepted or rejected."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from augbench.corpus.exports.base import (
    IGNORED,
    REJECTED,
    UNLABELLED,
    Answer,
    Columns,
    Tool,
    Unfit,
    nested_or_none,
    vote,
)
from augbench.corpus.exports.spacy import Spacy
from augbench.corpus.records import as_cell, plain

REASONS = {"reject": REJECTED, "ignore": IGNORED}


class Prodigy(Tool):
    name = "Prodigy"
    own = ("answer", "accept", "options", "meta", "score", "priority", "spans", "tokens", "config")

    def wrote(self, columns: Columns) -> bool:
        if "answer" not in columns or not columns.keys() & {"accept", "label", "_task_hash"}:
            return False
        answers = set(map(plain, columns["answer"].sample)) - {""}
        return bool(answers) and answers <= {"accept", *REASONS}

    def is_own(self, name: str) -> bool:
        return name in self.own or name.startswith("_")

    def questions(self, columns: Columns, asked: str | None) -> list[str]:
        if asked in ("answer", "accept", "label") and asked in columns:
            return [asked]
        return [name for name in ("accept", "label", "cats") if name in columns][:1]

    def answers(self, columns: Columns, question: str) -> list[Answer]:
        given = list(map(plain, columns["answer"].cells))
        if question == "answer":
            return [
                [(x,)] if x in ("accept", "reject") else REASONS.get(x, UNLABELLED) for x in given
            ]
        if question == "cats":
            pairs = zip(given, Spacy().answers(columns, question), strict=True)
            return [own if x == "accept" else REASONS.get(x, UNLABELLED) for x, own in pairs]
        chosen, shown = (list(nested_or_none(columns, name)) for name in ("accept", "label"))
        if "accept" not in columns and "reject" in given and len(set(map(as_cell, shown))) == 1:
            raise Unfit(
                f"has only the label {shown[0]!r}, accepted or rejected. To learn those two "
                "answers, add --label answer."
            )
        keys = self.tasks(columns, []) or range(len(given))
        # Each label is asked about in a record of its own.
        tallies = defaultdict[Hashable, Counter[str]](Counter)
        repeated = {key for key, count in Counter(keys).items() if count > 1}
        for key, answer, options, label in zip(keys, given, chosen, shown, strict=True):
            if key in repeated and options is None and answer in ("accept", "reject"):
                tallies[key].update(dict.fromkeys(vote(label), 1 if answer == "accept" else -1))

        def answered(key: Hashable, answer: str, options: object, label: object) -> Answer:
            if answer != "accept":
                return REASONS.get(answer, UNLABELLED)
            if options is None and key in tallies:
                return [vote(list(+tallies[key]))] if +tallies[key] else REJECTED
            return [vote(label if options is None else options)]

        return list(map(answered, keys, given, chosen, shown))

    def tasks(self, columns: Columns, texts: list[str]) -> Sequence[Hashable] | None:
        """Without a hash, only questions about one label each are known to share their text."""
        if "text" not in columns or not ("_input_hash" in columns or "accept" not in columns):
            return None
        return list(zip(nested_or_none(columns, "_input_hash"), columns["text"].cells, strict=True))
