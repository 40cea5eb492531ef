from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, Self

import regex
from pydantic import NonNegativeInt, model_validator

from augbench.common.errors import UserError
from augbench.common.settings import Asset
from augbench.engines.hardware import Device
from augbench.engines.prompts import FILTERED, Question, Reply
from augbench.engines.settings import ChatSettings
from augbench.storage.hashing import seed_from
from augbench.text.segmenting import has_letters
from augbench.transforms.augmenters.base import (
    Labelled,
    Made,
    Rejected,
    SetAugmenter,
    TextOrRejection,
)
from augbench.transforms.augmenters.edits import CarefulAugmenter
from augbench.transforms.augmenters.form import laid_out_like
from augbench.transforms.augmenters.model_based import checked

PROMPTS = {
    "paraphrase": (
        "Rewrite the text below in other words. Keep its meaning, tone and language. Do not "
        "answer it. Reply with the new text only.\n\nText: {text}"
    ),
    "examples": (
        'These texts all have the label "{label}":\n\n{text}\n\nWrite one new text of the same '
        "kind, with the same label, in the same language and style. Reply with the new text only."
    ),
}
_PLACEHOLDER = regex.compile(r"\{(text|label)\}")
_PREAMBLE = regex.compile(
    r"(?:[^\n]{0,100}:\s*\n|(?:new |rewritten )?text:|[-*] |1\. )\s*", regex.IGNORECASE
)
_QUOTED = regex.compile(r'["“]([^"“”]*)["”]')


class Llm(SetAugmenter, CarefulAugmenter, ChatSettings):
    """Asks an instruction model for a paraphrase, or for a new text of the row's class."""

    name: str = "llm"
    task: Literal["paraphrase", "examples"] = "paraphrase"
    #: For `examples`: how many other training rows of the class the prompt shows.
    examples: NonNegativeInt = 2
    #: In place of the task's own. It must hold {text}, and may hold {label}.
    prompt: str | None = None
    version = 3

    @model_validator(mode="after")
    def _shows_the_text(self) -> Self:
        if self.prompt is not None and "{text}" not in self.prompt:
            raise ValueError("`prompt` must hold {text}, where the row's text goes")
        return self

    @property
    def costs_per_fold(self) -> bool:
        return self.task == "examples"

    @property
    def shows_examples(self) -> bool:
        return self.task == "examples" and self.examples > 0

    @property
    def guards_form(self) -> bool:
        return super().guards_form and self.task == "paraphrase"

    def assets(self) -> list[Asset]:
        return [] if self.url else [Asset(self.model)]

    def together(self, rows: Labelled, device: Device) -> Sequence[Made]:
        from augbench.engines.chat import replies

        template = self.prompt or PROMPTS[self.task]
        if None in rows.labels and (self.task == "examples" or "{label}" in template):
            raise UserError("This prompt shows each text's label, so the texts need labels.")
        wanted = list(rows.wanted())
        shown = self._examples(rows) if self.task == "examples" else dict.fromkeys(wanted, ())
        questions = {}
        for row, copy in (pair for pair in wanted if has_letters(rows.texts[pair[0]])):
            texts, label = [rows.texts[own] for own in (row, *shown[row, copy])], rows.labels[row]
            names = ", ".join(map(str, label)) if isinstance(label, list) else str(label)
            parts = {"text": "\n\n".join(texts), "label": names or "none"}
            prompt = _PLACEHOLDER.sub(lambda match, parts=parts: parts[match[1]], template)
            # English has about four bytes a token, so this is twice the longest text.
            tokens = 24 + max(len(text.encode()) for text in texts) // 2
            questions[row, copy] = Question(prompt, seed_from(rows.seeds[row], copy), tokens)
        found = dict(zip(questions, replies(list(questions.values()), self, device), strict=True))
        return [
            Made(self._judged(rows.texts[row], found[row, copy]), examples=shown[row, copy])
            if (row, copy) in found
            else Made(rows.texts[row])
            for row, copy in wanted
        ]

    def _examples(self, rows: Labelled) -> dict[tuple[int, int], tuple[int, ...]]:
        """The next rows on a shuffled ring, so that most prompts recur from fold to fold."""
        classes = defaultdict(list)
        for row, label in enumerate(rows.labels):
            classes[str(label)].append(row)
        shown = {}
        for ring in classes.values():
            for copy in range(max(rows.copies[row] for row in ring)):
                ring.sort(key=lambda row: seed_from(rows.seeds[row], copy, "ring"))
                steps = range(1, min(self.examples, len(ring) - 1) + 1)
                for place, row in enumerate(ring):
                    shown[row, copy] = tuple(ring[(place + step) % len(ring)] for step in steps)
        return shown

    def _judged(self, source: str, reply: Reply) -> TextOrRejection:
        if reply.text == FILTERED:
            return Rejected("filtered")
        text = reply.answer
        if not _PREAMBLE.match(source) and (preamble := _PREAMBLE.match(text)):
            text = text[preamble.end() :]
        # Models go on with more versions, or with remarks.
        first = text if "\n" in source else text.partition("\n")[0].strip()
        if not reply.complete and first == text:
            return Rejected("truncated")
        if not _QUOTED.fullmatch(source) and (quoted := _QUOTED.fullmatch(first)):
            first = quoted[1]
        if self.task == "paraphrase" and first and not self.words(source).survive_in(first):
            return Rejected("lost protected text")
        return checked(source, laid_out_like(source, first) if self.guards_form else first)
