"""Turns texts into vectors."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from augbench.engines.backbone import CPU_TOKENS, Backbone, on_host
from augbench.engines.batching import in_order, run_batches, token_batches
from augbench.engines.hardware import Device
from augbench.engines.pooling import Pooling
from augbench.engines.ready import token_ids
from augbench.engines.settings import EncoderSettings
from augbench.storage.downloads.models import find_model
from augbench.storage.hashing import digest
from augbench.storage.store import Store

VERSION = 1
# Texts are tokenised and sorted this many at a time, which bounds memory.
WINDOW = 4096
E5 = re.compile(r"intfloat/(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?(@.+)?")


class Encoder:
    def __init__(
        self, settings: EncoderSettings, device: Device = "auto", tokenizer: Path | None = None
    ) -> None:
        """`tokenizer` is a file that spares making one in the cache."""
        self.backbone = Backbone(settings.model, settings.precision, device)
        self.model, self.precision = self.backbone.model, self.backbone.precision
        self.pooling = Pooling(settings.model, self.model.files.folder)
        self.model.tokenizer_file = tokenizer
        self.prefix = prefix_of(settings)
        own_limit = self.model.files.json("sentence_bert_config.json").get("max_seq_length")
        self.max_tokens = min(settings.max_tokens or own_limit or 512, self.model.max_tokens)
        if self.prefix and not self.pooling.with_prefix:
            # Its own end token is none of a text's.
            alone = self.tokenizer.encode(self.prefix)
            self.pooling.skipped = len(alone) - alone.special_tokens_mask[-1]

    @cached_property
    def identity(self) -> dict[str, Any]:
        own = {"version": VERSION, "max_tokens": self.max_tokens, **self.backbone.identity}
        return own | ({"prefix": self.prefix} if self.prefix else {})

    @cached_property
    def store(self) -> Store:
        return Store("vectors", self.identity)

    def stored(self, texts: Sequence[str]) -> np.ndarray:
        """The texts' vectors, computing only those that the store lacks."""

        def compute(places: list[int]) -> Iterator[tuple[list[int], pa.Table]]:
            for rows, vectors in self._batches([texts[place] for place in places]):
                yield [places[row] for row in rows], vector_table(vectors)

        return table_vectors(self.store.fetch([digest(text) for text in texts], compute))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """The texts' vectors, without the store. Needs at least one text."""
        return in_order(self._batches(texts))

    def with_dropout(self, texts: Sequence[str], seeds: Sequence[int]) -> np.ndarray:
        """A pass with the model's own dropout on. Each text's follows from its seed alone."""
        from augbench.engines.dropout import DropoutByRow

        ids, device = self.token_ids(texts), self.backbone.device

        def run(rows: list[int]) -> np.ndarray:
            with DropoutByRow([seeds[row] for row in rows], device):
                hidden = self._trainee.hidden([ids[row] for row in rows])
            return on_host(self.pooling(hidden, [len(ids[row]) for row in rows]))

        # DeBERTa draws one mask for a whole batch's relative positions.
        alone = self.model.config.get("relative_attention")
        budget = 1 if alone else self._trainee.token_budget(CPU_TOKENS)
        # Padding would change the shape of a text's masks, and so its draws.
        batches = token_batches(list(map(len, ids)), budget, padded=False)
        return in_order(run_batches(run, batches))

    def count_cut(self, texts: Sequence[str]) -> int:
        """How many of the texts fill all the tokens that the model reads."""
        # Byte-level vocabularies spend at most a token a byte.
        whole = (self.prefix + text for text in texts)
        long = [text for text in whole if len(text.encode()) > self.max_tokens - 3]
        return sum(len(self.tokenizer.encode(text)) == self.max_tokens for text in long)

    def token_ids(self, texts: Iterable[str]) -> list[list[int]]:
        return token_ids(self.tokenizer, self.prefix, texts)

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], np.ndarray]]:
        for start in range(0, len(texts), WINDOW):
            ids = self.token_ids(texts[start : start + WINDOW])

            def pool(hidden: Any, rows: list[int], ids: list = ids) -> Any:
                return self.pooling(hidden, [len(ids[row]) for row in rows])

            for rows, vectors in self.backbone.reduced(ids, pool):
                yield [start + row for row in rows], vectors

    @cached_property
    def tokenizer(self) -> Any:
        self.model.tokenizer.enable_truncation(self.max_tokens)
        return self.model.tokenizer

    @cached_property
    def _trainee(self) -> Backbone:
        """CTranslate2 has no dropout."""
        trainee = Backbone(self.model.name, "float32", self.backbone.device)
        # Fused attention would draw its own masks.
        trainee.torch_model.set_attn_implementation("eager")
        trainee.torch_model.train()
        return trainee


def prefix_of(settings: EncoderSettings) -> str:
    if settings.prefix is not None:
        return settings.prefix
    own = find_model(settings.model).json("config_sentence_transformers.json")
    prompts = {name.lower(): text for name, text in (own.get("prompts") or {}).items()}
    uses = (str(own.get("default_prompt_name")).lower(), "classification", "query")
    # E5 states its prefix only in the prose of its model cards.
    usual = "query: " if E5.fullmatch(settings.model) else ""
    return next(filter(None, map(prompts.get, uses)), usual)


def vector_table(vectors: np.ndarray) -> pa.Table:
    """Vectors as raw bytes, which Parquet reads many times faster than lists of floats."""
    kind = pa.binary(4 * vectors.shape[1])
    data = pa.py_buffer(np.ascontiguousarray(vectors, "<f4"))
    return pa.table({"vector": pa.Array.from_buffers(kind, len(vectors), [None, data])})


def table_vectors(table: pa.Table) -> np.ndarray:
    # The table's own method copies nothing if there is only one chunk.
    [column] = table.combine_chunks()["vector"].chunks
    width = column.type.byte_width // 4
    flat = np.frombuffer(column.buffers()[1], "<f4", len(column) * width, column.offset * width * 4)
    return flat.reshape(-1, width)
