"""Translates sentences by beam search, with OPUS-MT (Marian) or T5-style models."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from augbench.engines.base import PROBES, Engine
from augbench.engines.batching import run_batches, token_batches
from augbench.storage.hashing import digest
from augbench.storage.store import Store

# Raise both versions of `back_translation` with it.
VERSION = 1
# Source tokens times beams.
TOKEN_BUDGET = {"int8": 2400, "cpu": 2400, "cuda": 65_536}
LANGUAGE_NAMES = {
    **{"en": "English", "de": "German", "fr": "French", "es": "Spanish", "it": "Italian"},
    **{"nl": "Dutch", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "zh": "Chinese"},
}
# OPUS-MT's models for several target languages want one named, as in `>>cmn_Hans<<`.
LANGUAGE_TOKENS = {
    "zh": "cmn_Hans",
    "nl": "nld",
    "de": "deu",
    "fr": "fra",
    "es": "spa",
    "pt": "por",
}


class Hypothesis(NamedTuple):
    text: str
    #: The mean log-probability of its tokens.
    score: float
    #: False if it ran into the limit on length.
    complete: bool


_HYPOTHESES = pa.list_(
    pa.struct([("text", pa.string()), ("score", pa.float32()), ("complete", pa.bool_())])
)


class Translator(Engine):
    auto_class = "AutoModelForSeq2SeqLM"
    int8_types = ("marian", "t5", "mt5")
    #: The relative change in the probes' loss. t5-small in int8 is at 0.056 on some CPUs, where
    #: its round trips stay about as close to their sources as those in float32.
    tolerance = 0.08

    def prefix(self, source: str, target: str) -> str:
        """What the model must be told: T5 needs its task, and some of OPUS-MT the language."""
        if self.model.config.get("model_type") != "marian":
            source, target = (LANGUAGE_NAMES.get(code, code) for code in (source, target))
            return f"translate {source} to {target}: "
        known = self.model.files.json("vocab.json")
        tokens = (f">>{code}<<" for code in (target, LANGUAGE_TOKENS.get(target)))
        return next((f"{token} " for token in tokens if token in known), "")

    def afresh(self, sentences: Sequence[str], beams: int) -> list[list[Hypothesis]]:
        """As `stored`, without the store."""
        found: dict[int, list[Hypothesis]] = {}
        for rows, own in self.translate(sentences, beams) if sentences else ():
            found.update(zip(rows, own, strict=True))
        return [found[row] for row in range(len(sentences))]

    def stored(self, sentences: Sequence[str], beams: int) -> list[list[Hypothesis]]:
        """Each sentence's hypotheses, best first; none if it is too long for the model."""

        def compute(places: list[int]) -> Iterator[tuple[list[int], pa.Table]]:
            for rows, found in self.translate([sentences[place] for place in places], beams):
                yield (
                    [places[row] for row in rows],
                    pa.table({"found": pa.array(found, _HYPOTHESES)}),
                )

        if not sentences:
            return []
        store = Store(
            "translations", {"version": VERSION, "beams": beams, **self.identity}, quiet=True
        )
        table = store.fetch([digest(sentence) for sentence in sentences], compute)
        return [[Hypothesis(**one) for one in found] for found in table["found"].to_pylist()]

    def translate(
        self, sentences: Sequence[str], beams: int
    ) -> Iterator[tuple[list[int], list[list[Hypothesis]]]]:
        ids = self.tokenizer(list(sentences), verbose=False)["input_ids"]
        fitting = [row for row in range(len(ids)) if len(ids[row]) <= self.model.max_tokens]
        if too_long := sorted(set(range(len(ids))) - set(fitting)):
            yield too_long, [[] for _ in too_long]
        int8 = self.precision == "int8"
        search, _ = (
            (self._search_int8, self._int8) if int8 else (self._search_torch, self.torch_model)
        )

        def run(batch: list[int]) -> list[list[tuple[list[int], float]]]:
            sources = [ids[fitting[row]] for row in batch]
            return search(sources, beams, self._limit(max(sources, key=len)))

        budget = TOKEN_BUDGET["int8" if int8 else self.device] // beams
        batches = token_batches([len(ids[row]) for row in fitting], budget)
        for batch, found in run_batches(run, batches, self.workers):
            rows = [fitting[row] for row in batch]
            decoded = (
                [self._hypothesis(*one, self._limit(ids[row])) for one in own]
                for row, own in zip(rows, found, strict=True)
            )
            yield rows, list(decoded)

    def _limit(self, source: list[int]) -> int:
        """A translation that is longer than this has run away."""
        return min(2 * len(source) + 10, self.model.max_tokens - 1)

    def _hypothesis(self, tokens: list[int], score: float, limit: int) -> Hypothesis:
        complete = self.tokenizer.eos_token_id in tokens[:limit]
        end = tokens.index(self.tokenizer.eos_token_id) if complete else limit
        # Special tokens stay in the text, where the caller's checks find them.
        return Hypothesis(self.tokenizer.decode(tokens[:end]).strip(), score, complete)

    def _search_int8(self, sources: list[list[int]], beams: int, limit: int) -> list:
        results = self._int8.translate_batch(
            [self.tokenizer.convert_ids_to_tokens(source) for source in sources],
            beam_size=beams,
            num_hypotheses=beams,
            max_decoding_length=limit,
            return_scores=True,
            return_end_token=True,
        )
        to_ids = self.tokenizer.convert_tokens_to_ids
        return [list(zip(map(to_ids, r.hypotheses), r.scores, strict=True)) for r in results]

    def _search_torch(self, sources: list[list[int]], beams: int, limit: int) -> list:
        import torch

        tokens, mask = self.model.padded(sources, self.device)
        with torch.inference_mode():
            output = self.torch_model.generate(
                tokens,
                attention_mask=mask,
                do_sample=False,
                num_beams=beams,
                num_return_sequences=beams,
                max_new_tokens=limit,
                # Marian would force an end, and so hide that a translation was cut off.
                forced_eos_token_id=None,
                return_dict_in_generate=True,
                output_scores=True,
            )
        scores = output.sequences_scores.tolist() if beams > 1 else [0.0] * len(sources)
        found = list(zip(output.sequences[:, 1:].tolist(), scores, strict=True))
        return [found[start : start + beams] for start in range(0, len(found), beams)]

    @cached_property
    def tokenizer(self) -> Any:
        return self.model.load_tokenizer()

    @cached_property
    def _int8(self) -> Any:
        return self.int8_model("Translator")

    def probe(self) -> np.ndarray:
        """The loss of each probe as its own translation, which needs no second language."""
        import torch

        ids = [row[: self.model.max_tokens] for row in self.tokenizer(list(PROBES))["input_ids"]]
        if self.precision == "int8":
            tokens = [self.tokenizer.convert_ids_to_tokens(row) for row in ids]
            scored = self._int8.score_batch(tokens, [row[:-1] for row in tokens])
            return -np.array([np.mean(result.log_probs) for result in scored])
        with torch.inference_mode():
            rows = (torch.tensor([row], device=self.device) for row in ids)
            return np.array([self.torch_model(row, labels=row).loss.item() for row in rows])

    def deviation(self, fast: np.ndarray, exact: np.ndarray) -> float:
        return float(np.abs(fast - exact).sum() / np.maximum(exact, 1).sum())
