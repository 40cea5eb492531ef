"""The 2021 paper's preprocessing: its time on tweets, and how often contractions come out right."""

import subprocess
import sys

import numpy as np
import regex

from augbench.text.contractions import expand_contractions
from augbench.text.steps import STEPS, run_steps
from benchmarks.timing import row, rows_of, timed

CHAIN = ("contractions", "strip", "lower", "stop_words", "min_length", "lemmas", "tfidf_filter")
# Writers' own full forms are the answers.
FULL = regex.compile(
    r"\b(i|you|he|she|it|we|they|that|there|who) (is|has|had|would)\b(?!')", regex.I
)


def clean(count: int) -> None:
    """Beyond 40,000, the tweets repeat."""
    texts = np.resize(rows_of("crowd")["text"].to_numpy(object), count)
    steps = [STEPS[name]() for name in (*CHAIN, "min_length")]
    seconds = timed(lambda: run_steps(steps, texts, np.arange(count)))[1]
    row(f"{count:,} tweets", f"{seconds:.1f} s")


def contractions(dataset: str) -> None:
    pairs = []
    for text in rows_of(dataset)["text"]:
        for match in FULL.finditer(text):
            verb = match[2].lower()
            pairs.append((f"{match[1]}'{verb[-1]}{text[match.end() :]}", verb))
    shares = (
        np.mean(
            [
                expand_contractions(text, context).split()[1].lower().startswith(verb)
                for text, verb in pairs
            ]
        )
        for context in (True, False)
    )
    row(dataset, f"{len(pairs):,}", *(f"{share:.1%}" for share in shares))


def main() -> None:
    if sys.argv[1:]:
        return clean(int(sys.argv[1]))
    for count in (10_000, 40_000, 160_000):
        # A new process each, so that loading WordNet counts and no word is remembered.
        subprocess.run([sys.executable, "-m", "benchmarks.preprocessing", str(count)], check=True)
    row("Data set", "Contracted", "Right by context", "Right by table")
    for dataset in ("crowd", "ag_news", "pemo"):
        contractions(dataset)


if __name__ == "__main__":
    main()
