"""spaCy's `cats`: an object that gives each category a number from 0 to 1."""

from typing import Any

from augbench.corpus.exports.base import UNLABELLED, Answer, Columns, Tool, holds, vote


class Spacy(Tool):
    name = "spaCy"
    own = ("ents", "sents", "tokens", "spans", "meta")

    def wrote(self, columns: Columns) -> bool:
        return holds(columns, "cats", dict)

    def questions(self, columns: Columns, asked: str | None) -> list[str]:
        return ["cats"]

    def answers(self, columns: Columns, question: str) -> list[Answer]:
        cats = [own or {} for own in columns[question].nested]
        names = {name for own in cats for name in own}

        def answer(own: dict[str, Any]) -> Answer:
            known = {name: float(own[name]) for name in own if own[name] is not None}
            chosen = [name for name, value in known.items() if value >= 0.5]
            # With one category, its absence is the other class.
            if len(names) == 1 and not chosen:
                chosen = [f"not {name}" for name in known]
            return [vote(chosen)] if known else UNLABELLED

        return list(map(answer, cats))
