from collections.abc import Iterator, Sequence
from random import Random
from typing import TYPE_CHECKING, Self

import regex
from pydantic import Field, PositiveInt, model_validator

from augbench.common.settings import Asset
from augbench.engines.hardware import Device
from augbench.engines.settings import ModelName
from augbench.transforms.augmenters.base import Rejected, Request, TextOrRejection
from augbench.transforms.augmenters.form import placeholders
from augbench.transforms.augmenters.model_based import ModelAugmenter

if TYPE_CHECKING:
    from augbench.engines.causal import CausalLM
    from augbench.engines.prompts import Prompt


class Gpt2(ModelAugmenter):
    """Keeps the start of a text and lets a language model write the rest."""

    name: str = "gpt2"
    #: Any causal language model.
    model: ModelName = "openai-community/gpt2"
    #: The text is cut at a character drawn from this range, or in half if it is shorter.
    cut: tuple[PositiveInt, PositiveInt] = (80, 120)
    #: The model writes as many tokens as were cut off, within these limits.
    least_tokens: PositiveInt = 10
    most_tokens: PositiveInt = 200
    top_p: float = Field(0.9, gt=0, le=1)
    #: 0 always takes the likeliest token.
    temperature: float = Field(1.0, ge=0)
    version, faithful_version = 2, 1
    citation = "Kesgin and Amasyali 2024"

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        if self.cut[0] > self.cut[1] or self.least_tokens > self.most_tokens:
            raise ValueError("`cut` and the limits on tokens go from the smaller to the larger")
        return self

    def assets(self) -> list[Asset]:
        return [Asset(self.model)]

    def engines(self, device: Device) -> list["CausalLM"]:
        from augbench.engines.causal import CausalLM

        return [self.engine(CausalLM, self.model, device)]

    def kept(self, request: Request) -> int:
        """How many characters stay: whole words, at least one, and all that is protected."""
        text, position = request.text, Random(request.copy_seed).randint(*self.cut)
        position = position if len(text) > position else len(text) // 2
        protected = self.words(text).protected_end()
        ends = [word.end() for word in regex.finditer(r"\S+", text)]
        least = next((end for end in ends if end >= protected), ends[-1])
        return max([least, *(end for end in ends if end <= position)])

    def prompt(self, request: Request, engine: "CausalLM") -> "Prompt":
        from augbench.engines.prompts import Prompt

        encoding, kept = engine.model.tokenizer.encode(request.text), self.kept(request)
        length = max(1, sum(start < kept for start, _ in encoding.offsets))
        context = engine.model.max_tokens
        new = min(max(len(encoding) - length, self.least_tokens), self.most_tokens, context // 2)
        # A prompt that is too long for the model loses its start, though the copy does not.
        skipped = max(0, length + new - context)
        return Prompt(tuple(encoding.ids[skipped:]), length - skipped, new, request.copy_seed)

    def rewrite(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[TextOrRejection]]]:
        [engine] = self.engines(device)
        prompts = [self.prompt(request, engine) for request in requests]
        for rows, tokens in engine.continuations(prompts, self.top_p, self.temperature):
            # Decoded after the prompt's last token, as some tokenizers drop a leading space.
            leads = [[prompts[row].tokens[prompts[row].length - 1]] for row in rows]
            decode = engine.model.tokenizer.decode
            written = [
                decode(lead + new, False)[len(decode(lead, False)) :]
                for lead, new in zip(leads, tokens, strict=True)
            ]
            yield (
                rows,
                [self._joined(requests[row], new) for row, new in zip(rows, written, strict=True)],
            )

    def _joined(self, request: Request, written: str) -> TextOrRejection:
        # The last token may be only part of a character.
        written = written.rstrip("\ufffd").rstrip()
        if not any(map(str.isalnum, written)):
            return Rejected("empty")
        start = request.text[: self.kept(request)]
        if self.faithful:
            return start + written
        # The model must neither extend the last word nor add a line or cell.
        copy = start + regex.sub(r"\s+", " ", f" {written}" if written[0].isalnum() else written)
        if placeholders(copy) != placeholders(request.text):
            return Rejected("changed placeholders")
        return copy + request.text[len(request.text.rstrip()) :]
