"""What the benchmarks share: texts, a stopwatch and a table."""

import time
from functools import partial

import numpy as np

from augbench.corpus.rows import read_rows
from augbench.corpus.settings import Origin
from augbench.downloads.assembly import table_of
from augbench.downloads.catalog import catalog


def drawn(dataset: str, count: int) -> list[str]:
    """Texts drawn at random from a data set of the catalogue."""
    origin = Origin(**catalog()[dataset].read)
    frame = read_rows(table_of(dataset, origin.path), origin).frame
    return frame["text"].sample(count, random_state=0).tolist()


questions, reviews = partial(drawn, "trec"), partial(drawn, "mr")


def paragraphs(texts: list[str], each: int) -> list[str]:
    return [" ".join(texts[start : start + each]) for start in range(0, len(texts), each)]


def timed(work, repeats: int = 1):
    """The result and the shortest time."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return result, min(seconds)


def cosines(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return (ours * theirs).sum(axis=1) / lengths


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
