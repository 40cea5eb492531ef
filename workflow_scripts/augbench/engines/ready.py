"""An encoder that was converted ahead of time. It needs no torch, and writes nothing."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from augbench.engines.batching import in_order, run_batches, token_batches
from augbench.engines.cpus import cores
from augbench.engines.pooling import Pooling

TOKENIZER, READING, CONVERTED = "tokenizer.json", "reading.json", "ctranslate2"
INT8_TOKENS = 512

_running = WeakKeyDictionary[Any, Any]()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_running.clear)


def until_fork(owner: Any, start: Callable[[], Any]) -> Any:
    """Keeps what has threads of its own. A fork would copy it without them, and then hang."""
    if (found := _running.get(owner)) is None:
        found = _running[owner] = start()
    return found


def started(kind: str, folder: str, workers: int, **options: Any) -> Any:
    """One of CTranslate2's models."""
    import ctranslate2

    # Loading limits the calling thread's OpenMP to one core, which would slow torch down.
    with ThreadPoolExecutor(1) as apart:
        options |= {"inter_threads": workers, "intra_threads": 1}
        return apart.submit(getattr(ctranslate2, kind), folder, **options).result()


def token_ids(tokenizer: Any, prefix: str, texts: Iterable[str]) -> list[list[int]]:
    """One at a time, as the tokenizer's own threads do not survive a fork either."""
    # A tokenizer that adds no special tokens gives nothing for an empty text.
    return [tokenizer.encode(prefix + text.strip()).ids or [0] for text in texts]


class ReadyEncoder:
    """It holds its files in memory, so it can be pickled, and outlives a newer export."""

    def __init__(self, original: Path, ready: Path) -> None:
        from tokenizers import Tokenizer

        reading = json.loads((ready / READING).read_bytes())
        self.prefix, self.pooling = reading["prefix"], Pooling(original.name, original)
        self.pooling.skipped = reading["skipped"]
        self.tokenizer = Tokenizer.from_buffer((ready / TOKENIZER).read_bytes())
        self.files = {file.name: file.read_bytes() for file in (ready / CONVERTED).iterdir()}

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        ids, workers = token_ids(self.tokenizer, self.prefix, texts), cores()
        model = until_fork(
            self, lambda: started("Encoder", "ready", workers, files=dict(self.files))
        )

        def run(rows: list[int]) -> np.ndarray:
            hidden = np.asarray(model.forward_batch([ids[row] for row in rows]).last_hidden_state)
            return self.pooling(hidden, [hidden.shape[1]] * len(rows))

        batches = token_batches(list(map(len, ids)), INT8_TOKENS, padded=False)
        return in_order(run_batches(run, batches, min(workers, len(batches))))
