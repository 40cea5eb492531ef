"""Iterative Mask Filling."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from random import Random
from string import ascii_lowercase
from typing import TYPE_CHECKING

from pydantic import Field, PositiveInt

from augbench.common.settings import Asset
from augbench.engines.hardware import Device
from augbench.engines.settings import ModelName
from augbench.text import lexicon
from augbench.transforms.augmenters.base import Request, TextOrRejection
from augbench.transforms.augmenters.model_based import ModelAugmenter
from augbench.transforms.augmenters.words import Words, is_fixed

if TYPE_CHECKING:
    from augbench.engines.masked import Gap, MaskedLM

# Texts that advance together, a word a round. A killed job loses the work on these.
IN_PROGRESS = {"cpu": 160, "cuda": 4096}
# Words of context on each side of the mask, so that time grows in step with a text's length.
CONTEXT = 64


@dataclass
class Draft:
    request: int
    text: Words
    rng: Random
    #: The word that is masked next.
    place: int = 0

    def skip_words_beyond(self, letters: set[str]) -> None:
        """The model would put English in the place of a word that it cannot spell."""
        words = self.text.words
        while self.place < len(words) and not letters.issuperset(words[self.place].lower()):
            self.place += 1

    def gap(self) -> "Gap":
        from augbench.engines.masked import Gap

        words, gaps, place = self.text.words, self.text.gaps, self.place
        before = [gaps[i] + words[i] for i in range(max(0, place - CONTEXT), place)]
        after = [
            words[i] + gaps[i + 1] for i in range(place + 1, min(place + 1 + CONTEXT, len(words)))
        ]
        # Without a full stop to see, the model expects one in place of the last word.
        stop = "" if self.text.faithful or gaps[-1].strip() else "."
        return Gap("".join(before) + gaps[place], gaps[place + 1] + "".join(after) + stop)


class BertImf(ModelAugmenter):
    """Masks each word in turn, and lets BERT choose what stands there."""

    name: str = "bert_imf"
    #: Any masked language model.
    model: ModelName = "google-bert/bert-base-uncased"
    #: One of this many best words is drawn, in proportion to its probability.
    top_k: PositiveInt = 5
    #: Words below this probability are no candidates. With none left, the word stays.
    least_probability: float = Field(0.0, ge=0, le=1)
    version, faithful_version = 2, 1
    citation = "Kesgin and Amasyali 2024"

    def assets(self) -> list[Asset]:
        return [Asset(self.model)]

    def engines(self, device: Device) -> list["MaskedLM"]:
        from augbench.engines.masked import MaskedLM

        return [self.engine(MaskedLM, self.model, device)]

    def acceptable(self, word: str) -> bool:
        if self.faithful:
            return word.isalnum() or word in ".,!?;:'\"-()"
        return word.isalpha() and not is_fixed(word) and (len(word) > 1 or word in "aAiI")

    def rewrite(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[TextOrRejection]]]:
        [engine] = self.engines(device)
        allowed = engine.allowing(self.acceptable)
        letters = set(ascii_lowercase + "'’-").union(
            *map(str.lower, compress(engine.words, allowed))
        )
        # Texts of similar length share batches best.
        waiting = deque(sorted(range(len(requests)), key=lambda i: -len(requests[i].text)))
        drafts: list[Draft] = []
        while waiting or drafts:
            while waiting and len(drafts) < IN_PROGRESS[engine.device]:
                request = requests[waiting[0]]
                drafts.append(
                    Draft(waiting.popleft(), self.words(request.text), Random(request.copy_seed))
                )
            for draft in () if self.faithful else drafts:
                draft.skip_words_beyond(letters)
            if done := [draft for draft in drafts if draft.place == len(draft.text)]:
                yield [d.request for d in done], [d.text.joined(d.text.words) for d in done]
            if drafts := [draft for draft in drafts if draft.place < len(draft.text)]:
                tokens, chances = engine.fill(
                    [draft.gap() for draft in drafts], allowed, self.top_k
                )
                for draft, own, weights in zip(
                    drafts, tokens.tolist(), chances.tolist(), strict=True
                ):
                    self._write(draft, [engine.words[token] for token in own], weights)

    def _write(self, draft: Draft, candidates: list[str], chances: list[float]) -> None:
        weights = [chance if chance >= self.least_probability else 0 for chance in chances]
        if any(weights):
            [new], old = draft.rng.choices(candidates, weights), draft.text.words[draft.place]
            if not self.faithful:
                new = old if new.lower() == old.lower() else lexicon.cased_like(old, new)
            draft.text.words[draft.place] = new
        draft.place += 1


class TinyImf(BertImf):
    """As bert_imf, with a BERT of two layers."""

    name: str = "tiny_imf"
    #: The weights that prajjwal1/bert-tiny was converted from.
    model: ModelName = "google/bert_uncased_L-2_H-128_A-2"
