"""Replies to prompts, from a local instruction model or an OpenAI-compatible server.

Every reply is stored, so none is paid for twice.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from augbench.common.errors import UserError
from augbench.engines.hardware import Device
from augbench.engines.prompts import Prompt, Question, Replies, Reply
from augbench.engines.settings import ChatSettings
from augbench.storage.hashing import digest
from augbench.storage.store import Store

VERSION = 1


def replies(questions: Sequence[Question], settings: ChatSettings, device: Device) -> list[Reply]:
    if settings.url:
        from augbench.engines.server import Server

        source: Any = Server(settings)
    else:
        source = LocalChat(settings, device)

    drawn = {"temperature": settings.temperature, "top_p": settings.top_p}
    store = Store("replies", {"version": VERSION, **drawn, **source.identity})

    def stored(asked: Sequence[Question], *mark: str) -> list[Reply]:
        def compute(places: list[int]) -> Iterator[tuple[list[int], pa.Table]]:
            for rows, found in source.answer([asked[place] for place in places]):
                table = pa.Table.from_pylist([reply._asdict() for reply in found])
                yield [places[row] for row in rows], table

        keys = [digest(*question, *mark) for question in asked]
        return [Reply(**row) for row in store.fetch(keys, compute).to_pylist()] if keys else []

    first = stored(questions)
    # Release 0.3 stored replies without an answer, and stored rows cannot be replaced.
    failed = [one for one, reply in zip(questions, first, strict=True) if not reply.answer]
    again = iter(stored(failed, "again"))
    return [reply if reply.answer else next(again) for reply in first]


class LocalChat:
    def __init__(self, settings: ChatSettings, device: Device) -> None:
        from augbench.engines.causal import CausalLM
        from augbench.engines.pretrained import kept

        self.settings = settings
        self.engine = kept(CausalLM, settings.model, settings.precision, device)
        self.identity = self.engine.identity

    def answer(self, questions: Sequence[Question]) -> Replies:
        model = self.engine.model
        tokenizer = model.load_tokenizer()
        if not tokenizer.chat_template:
            raise UserError(f"{model.name} has no chat template. Choose an instruction model.")
        prompts = {}
        for row, (prompt, seed, tokens) in enumerate(questions):
            chat = [{"role": "user", "content": prompt}]
            ids = tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, return_dict=False, enable_thinking=False
            )
            if len(ids) + tokens <= model.max_tokens:
                prompts[row] = Prompt(tuple(ids), len(ids), tokens, seed)
            else:
                yield [row], [Reply("", False)]
        rows, drawn = list(prompts), (self.settings.top_p, self.settings.temperature)
        for done, written in self.engine.continuations(list(prompts.values()), *drawn):
            own = [rows[place] for place in done]
            pairs = zip(own, written, strict=True)
            yield own, [Reply(tokenizer.decode(new), len(new) < prompts[r].new) for r, new in pairs]
