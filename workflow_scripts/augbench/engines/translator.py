"""Translates sentences by beam search, with OPUS-MT (Marian) or T5-style models."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from augbench.engines.base import PROBES, Engine
from augbench.engines.batching import run_batches, spread, token_batches
from augbench.storage.hashing import digest
from augbench.storage.store import Store

# Raise both versions of `back_translation` with it.
VERSION = 1
# Source tokens times beams.
CPU_TOKENS = 2400
# Hypotheses are scored in parts, with this many logits each.
LOGITS_AT_ONCE = 2**26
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
# Release 0.3 left these out, so what it stored from the models that know them must not be used.
LATER_TOKENS = {"ar": "ara", "bg": "bul", "vi": "vie"}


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
        codes = (target, (LANGUAGE_TOKENS | LATER_TOKENS).get(target))
        return next((f">>{code}<< " for code in codes if code in self._targets), "")

    @cached_property
    def _targets(self) -> set[str]:
        known = self.model.files.json("vocab.json")
        return {token[2:-2] for token in known if token.startswith(">>") and token.endswith("<<")}

    @property
    def identity(self) -> dict[str, Any]:
        later = sorted(self._targets.intersection(LATER_TOKENS.values()))
        return super().identity | ({"targets": later} if later else {})

    def afresh(self, sentences: Sequence[str], beams: int) -> list[list[Hypothesis]]:
        """As `stored`, without the store."""
        found: dict[int, list[Hypothesis]] = {}
        for rows, own in self.translate(sentences, beams) if sentences else ():
            found.update(zip(rows, own, strict=True))
        return [found[row] for row in range(len(sentences))]

    def stored(
        self, sentences: Sequence[str], beams: int, quiet: bool = True
    ) -> list[list[Hypothesis]]:
        """Each sentence's hypotheses, best first; none if it is too long for the model."""

        def compute(places: list[int]) -> Iterator[tuple[list[int], pa.Table]]:
            for rows, found in self.translate([sentences[place] for place in places], beams):
                yield (
                    [places[row] for row in rows],
                    pa.table({"found": pa.array(found, _HYPOTHESES)}),
                )

        if not sentences:
            return []
        store = Store("translations", {"version": VERSION, "beams": beams, **self.identity}, quiet)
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

        budget = self.token_budget(CPU_TOKENS) // beams
        batches = token_batches([len(ids[row]) for row in fitting], budget)
        for batch, found in run_batches(run, spread(batches, self.workers), self.workers):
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
            written = self.torch_model.generate(
                tokens,
                attention_mask=mask,
                do_sample=False,
                num_beams=beams,
                num_return_sequences=beams,
                max_new_tokens=limit,
                # Marian would force an end, and so hide that a translation was cut off.
                forced_eos_token_id=None,
            )
            scores = self._scores(tokens, mask, written) if beams > 1 else [0.0] * len(sources)
        found = list(zip(written[:, 1:].tolist(), scores, strict=True))
        return [found[start : start + beams] for start in range(0, len(found), beams)]

    def _scores(self, tokens: Any, mask: Any, written: Any) -> list[float]:
        """`generate` gives scores only together with every step's logits, which take gigabytes."""
        import torch

        model, beams, scores = self.torch_model, len(written) // len(tokens), []
        encoded = model.get_encoder()(tokens, attention_mask=mask).last_hidden_state
        at_once = max(1, LOGITS_AT_ONCE // (written.shape[1] * model.config.vocab_size))
        for rows in torch.arange(len(written), device=self.device).split(at_once):
            logits = model(
                encoder_outputs=(encoded[rows // beams],),
                attention_mask=mask[rows // beams],
                decoder_input_ids=written[rows, :-1],
                use_cache=False,
            ).logits
            wanted = written[rows, 1:]
            logs = logits.float().log_softmax(2).take_along_dim(wanted[..., None], 2)[..., 0]
            ends = (wanted == self.tokenizer.eos_token_id).long()
            before_end = ends.cumsum(1) == ends
            scores += ((logs * before_end).sum(1) / before_end.sum(1)).tolist()
        return scores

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
