"""Turns texts into vectors: CTranslate2 in int8 on a CPU where that is faithful, else torch."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from augbench.engines.batching import run_batches, token_batches
from augbench.engines.hardware import Device, choose_device, cores
from augbench.engines.pooling import Pooling, unit_length
from augbench.engines.pretrained import Pretrained, has_ctranslate2
from augbench.engines.settings import EncoderSettings
from augbench.errors import UserError
from augbench.hashing import digest
from augbench.store import Store

VERSION = 1
TOKEN_BUDGET = {"int8": 512, "cpu": 2048, "cuda": 65_536}
# Texts are tokenised and sorted this many at a time, which bounds memory.
WINDOW = 16_384
INT8_ARCHITECTURES = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert")
LEAST_COSINE = 0.99
PROBES = (
    "Where is my parcel?",
    "ok",
    "The second act drags, but the ending is worth the wait.",
    "Shares fell 3.2% on Tuesday after the company cut its forecast for the full year.",
    "can't log in since the update!! pls help",
    "I was charged twice for one order. I have written three times and nobody has answered.",
)

#: Token ids in, one vector per text out.
Forward = Callable[[list[list[int]]], np.ndarray]


class Encoder:
    def __init__(self, settings: EncoderSettings, device: Device = "auto") -> None:
        self.model = Pretrained(settings.model)
        self.device = choose_device(device)
        self.pooling = Pooling(settings.model, self.model.files)
        own_limit = self.model.files.json("sentence_bert_config.json").get("max_seq_length")
        self.max_tokens = min(settings.max_tokens or own_limit or 512, self.model.max_tokens)
        self.precision: str = settings.precision
        if self.precision == "auto":
            self.precision = (
                "int8" if self.device == "cpu" and self._int8_is_faithful() else "float32"
            )
        self.store = Store("vectors", self.identity)

    @property
    def identity(self) -> dict[str, object]:
        return {
            "version": VERSION,
            "model": self.model.fingerprint,
            "precision": self.precision,
            "max_tokens": self.max_tokens,
        }

    def stored(self, texts: Sequence[str]) -> np.ndarray:
        """The texts' vectors, computing only those that the store lacks."""

        def compute(places: list[int]) -> Iterator[tuple[list[int], pa.Table]]:
            for rows, vectors in self._batches([texts[place] for place in places]):
                yield [places[row] for row in rows], vector_table(vectors)

        return table_vectors(self.store.fetch([digest(text) for text in texts], compute))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """The texts' vectors, without the store. Needs at least one text."""
        rows, vectors = zip(*self._batches(texts), strict=True)
        return np.concatenate(vectors)[np.argsort(np.concatenate(rows))]

    def count_cut(self, texts: Sequence[str]) -> int:
        """How many of the texts are longer than the model reads."""
        # Byte-level vocabularies spend at most a token a byte.
        long = [text for text in texts if len(text.encode()) > self.max_tokens - 3]
        encode = self._tokenizer.encode
        return sum(len(encode(text)) == self.max_tokens for text in long)

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        encodings = self._tokenizer.encode_batch_fast([text.strip() for text in texts])
        # A tokenizer that adds no special tokens gives nothing for an empty text.
        return [encoding.ids or [0] for encoding in encodings]

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], np.ndarray]]:
        int8 = self.precision == "int8"
        forward = self._int8 if int8 else self._torch
        for start in range(0, len(texts), WINDOW):
            ids = self.token_ids(texts[start : start + WINDOW])
            # Unpadded, an int8 vector is the same to the bit whatever shares its batch.
            budget = TOKEN_BUDGET["int8" if int8 else self.device]
            batches = token_batches([len(row) for row in ids], budget, padded=not int8)

            def run(rows: list[int], ids: list[list[int]] = ids) -> np.ndarray:
                return forward([ids[row] for row in rows])

            for rows, vectors in run_batches(run, batches, cores() if int8 else 1):
                yield [start + row for row in rows], vectors

    @cached_property
    def _tokenizer(self) -> Any:
        self.model.tokenizer.enable_truncation(self.max_tokens)
        return self.model.tokenizer

    @cached_property
    def _int8(self) -> Forward:
        import ctranslate2

        # A worker per core beats one worker with threads, as batches are small.
        model = ctranslate2.Encoder(
            str(self.model.ctranslate2("int8")), inter_threads=cores(), intra_threads=1
        )
        return lambda ids: self.pooling(
            np.asarray(model.forward_batch(ids).last_hidden_state), [len(row) for row in ids]
        )

    @cached_property
    def torch_model(self) -> Any:
        precision = "float16" if self.precision == "float16" else "float32"
        model = self.model.load_torch("AutoModel", self.device, precision)
        return model.get_encoder() if model.config.is_encoder_decoder else model

    def _torch(self, ids: list[list[int]]) -> np.ndarray:
        import torch

        lengths = [len(row) for row in ids]
        padding = self.model.config.get("pad_token_id") or 0
        tokens = torch.tensor([row + [padding] * (max(lengths) - len(row)) for row in ids])
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        with torch.inference_mode():
            output = self.torch_model(tokens.to(self.device), attention_mask=mask.to(self.device))
        return self.pooling(output.last_hidden_state.float().cpu().numpy(), lengths)

    def _int8_is_faithful(self) -> bool:
        """Quantising ruins some models, so each is compared once with float32."""
        if not has_ctranslate2() or self.model.config.get("model_type") not in INT8_ARCHITECTURES:
            return False

        def compare(draft: Path) -> None:
            ids = self.token_ids(PROBES)
            exact = unit_length(self._torch(ids))
            del self.torch_model
            try:
                cosine = float((exact * unit_length(self._int8(ids))).sum(axis=1).mean())
            except UserError:
                cosine = 0.0  # The converter does not know this variant.
            draft.write_text(json.dumps({"cosine": cosine}), encoding="utf-8")

        check = self.model.derived("encoder-int8.json", compare)
        return bool(json.loads(check.read_bytes())["cosine"] >= LEAST_COSINE)


def vector_table(vectors: np.ndarray) -> pa.Table:
    """Vectors as raw bytes, which Parquet reads many times faster than lists of floats."""
    kind = pa.binary(4 * vectors.shape[1])
    data = pa.py_buffer(np.ascontiguousarray(vectors, "<f4"))
    return pa.table({"vector": pa.Array.from_buffers(kind, len(vectors), [None, data])})


def table_vectors(table: pa.Table) -> np.ndarray:
    column = table["vector"].combine_chunks()
    width = column.type.byte_width // 4
    flat = np.frombuffer(column.buffers()[1], "<f4", len(column) * width, column.offset * width * 4)
    return flat.reshape(-1, width)
