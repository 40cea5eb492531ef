"""What the benchmarks share: texts, a stopwatch and a table."""

import time

import numpy as np

from augbench.corpus.rows import read_rows
from augbench.corpus.settings import Origin
from augbench.downloads.catalog import catalog
from augbench.downloads.fetch import fetch


def questions(count: int):
    """Texts and labels of TREC questions drawn at random."""
    origin = Origin(**catalog()["trec"].read)
    drawn = read_rows(fetch("trec") / origin.path, origin).frame.sample(count, random_state=0)
    return drawn["text"].tolist(), drawn["label"].to_numpy()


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
