"""What `augbench leaks` finds of planted pairs and flags among unrelated rows, and its time."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import augbench
from augbench.corpus.twins import find_twins
from benchmarks.timing import drawn, row, timed

VECTORS, OPPOSITES = {"vectors": "word2vec_sample"}, {"opposites": "a:b", "flipped": 1}
METHODS = {
    **{name: {} for name in ("aeda", "rd", "rs", "ri", "sr", "permutation", "rd_one")},
    **dict.fromkeys(("w2v", "sr_one", "rsi"), VECTORS),
    **dict.fromkeys(("antonym", "negation"), OPPOSITES),
}
DATASETS = {"ag_news": 7600, "mr": 7600, "trec": 5400}
PLANTED = 500


def found_share(method: str, others: list[str], test: list[str]) -> float:
    """Only copies that the method's own edit changed count."""
    made = augbench.augment(test, method, 1, labels=["a"] * len(test), **METHODS[method])
    made = made[made["flipped" if "flipped" in made else "changed"]]
    twins = find_twins([*others, *made["text"]], test)
    return made["source_id"].isin(twins["test"]).mean()


def seconds_for(rows: int, texts: list[str]) -> float:
    """Two files of this many rows each, through the command. Texts are spliced from halves."""
    rng, words = random.Random(0), [text.split() for text in texts]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("train.csv", "test.csv", "pairs.csv")]
        for file in files[:2]:
            pairs = (rng.sample(words, 2) for _ in range(rows))
            spliced = [" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in pairs]
            pd.DataFrame({"text": spliced}).to_csv(file, index=False)
        command = [sys.executable, "-m", "augbench", "leaks", *files[:2], "--out", files[2]]
        seconds = timed(lambda: subprocess.run(command, capture_output=True))[1]
        assert files[2].exists()
    return seconds


def main() -> None:
    texts = {name: drawn(name, count) for name, count in DATASETS.items()}
    halves = [(own[::2], own[1::2]) for own in texts.values()]
    row("", *texts)
    row("Unrelated halves", *(f"{len(find_twins(a, b)) / len(b):.1%}" for a, b in halves))
    for method in METHODS:
        row(method, *(f"{found_share(method, a, b[:PLANTED]):.1%}" for a, b in halves))
    for rows in map(int, sys.argv[1:] or (10_000, 100_000)):
        row(f"{rows:,} rows a file", f"{seconds_for(rows, texts['ag_news']):.1f} s")


if __name__ == "__main__":
    main()
