"""What the benchmarks share: texts, a stopwatch and a table."""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

from augbench.corpus.labels import class_numbers
from augbench.corpus.rows import read_rows
from augbench.engines.hardware import fast_precision
from augbench.storage import paths
from augbench.storage.downloads.assembly import table_of
from augbench.storage.downloads.catalog import catalog
from augbench.storage.downloads.gensim_environment import gensim_python
from augbench.study.schema import Dataset


class Stage(NamedTuple):
    """A row of the table in stages.py."""

    name: str
    given: str
    seconds: float
    #: Each peer's seconds for the same work, the ordinary peer's first.
    peers: dict[str, float]
    #: How the results compare.
    check: str = ""


def rows_of(dataset: str, part: str = "path"):
    """`part` may also be `test`, which has no rows in most data sets."""
    origin = Dataset(**catalog()[dataset].read)
    if not (file := getattr(origin, part)):
        return pd.DataFrame(columns=["text", "label"])
    return read_rows(table_of(dataset, file), origin).frame


def labelled(dataset: str, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Texts drawn at random from a data set of the catalogue, with their class numbers."""
    frame = rows_of(dataset).sample(count, random_state=0)
    return frame["text"].to_numpy(object), class_numbers(frame["label"])[1]


def drawn(dataset: str, count: int) -> list[str]:
    return labelled(dataset, count)[0].tolist()


questions, reviews = partial(drawn, "trec"), partial(drawn, "mr")


def paragraphs(texts: list[str], each: int) -> list[str]:
    return [" ".join(texts[start : start + each]) for start in range(0, len(texts), each)]


@contextmanager
def cache_without_store():
    """Downloads and converted models stay at hand, for this process and those that it starts."""
    with tempfile.TemporaryDirectory() as folder:
        for section in ("downloads", "models", "converted", "fingerprints"):
            Path(folder, section).symlink_to(paths.cache(section))
        with patch.dict(os.environ, {paths.CACHE_VARIABLE: folder}):
            yield


def gensim_vectors(file: Path):
    """Peers need gensim in this process, which must have the Python of gensim's environment."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    sys.path.append(str(gensim_python().parents[1] / "lib" / version / "site-packages"))
    from gensim.models import KeyedVectors

    return KeyedVectors.load_word2vec_format(str(file))


def timed(work, repeats: int = 1):
    """The result and the shortest time."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return result, min(seconds)


def in_turns(*works, rounds: int = 3):
    """Each one's result and shortest time. They alternate, as a shared machine's speed drifts."""
    runs = [list(map(timed, works)) for _ in range(rounds)]
    return [min(own, key=lambda run: run[1]) for own in zip(*runs, strict=True)]


def halved_if_faster():
    """A peer's bfloat16, where the CPU has instructions for it."""
    import torch

    return torch.autocast("cpu", torch.bfloat16, fast_precision("cpu", int8=False) == "bfloat16")


def cosines(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return (ours * theirs).sum(axis=1) / lengths


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
