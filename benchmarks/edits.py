"""The word edits through `augbench.augment`, on one core, and the start-up of each command.

Edits are against nlpaug's own, or its word deletion where it has none or needs a download.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from nlpaug.augmenter.word import RandomWordAug

import augbench
from benchmarks.leaks import METHODS
from benchmarks.timing import cache_without_store, paragraphs, reviews, row, timed

COPIES, RATE = 3, 0.1
PEERS = {
    "rd": RandomWordAug("delete", aug_p=RATE, aug_max=None),
    "rd_one": RandomWordAug("delete", aug_max=1),
    "rs": RandomWordAug("swap", aug_p=RATE, aug_max=None),
    "permutation": RandomWordAug("swap", aug_p=1, aug_max=None),
}
NLPAUG = """
import sys, pandas as pd
from nlpaug.augmenter.word import RandomWordAug
texts = pd.read_csv(sys.argv[1])["text"].tolist()
pd.Series(RandomWordAug("delete", aug_p=0.1).augment(texts * 3)).to_csv(sys.argv[2])
"""


def edits(samples: list[list[str]]) -> None:
    row("Method", "Peer", *["Copies/s", "Peer's", "Ratio"] * len(samples))
    for method, settings in METHODS.items():
        peer, cells = method if method in PEERS else "rd", []
        for texts in samples:
            ours = partial(
                augbench.augment, method=method, copies=COPIES, language="en", **settings
            )
            with cache_without_store():
                ours(["Loading comes first."], labels=["a"])
                seconds = timed(partial(ours, texts, labels=["a"] * len(texts)))[1]
            theirs = timed(partial(PEERS[peer].augment, texts * COPIES))[1]
            cells += [f"{COPIES * len(texts) / spent:,.0f}" for spent in (seconds, theirs)]
            cells.append(f"{theirs / seconds:.2f}")
        row(method, f"nlpaug's {peer}", *cells)


def commands(texts: list[str]) -> None:
    def seconds(*arguments) -> float:
        run = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
        return timed(run, repeats=3)[1]

    row("Command", "Seconds", "Baseline", "Its seconds", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "texts.csv"), Path(folder, "out.csv")
        pd.DataFrame({"text": texts}).to_csv(source, index=False)
        bare = ("python", "-c", "pass")
        for command, (name, *baseline) in {
            ("--help",): bare,
            ("list",): bare,
            ("cache",): bare,
            ("augment", source, "--method", "rd", "--out", target): (
                "nlpaug",
                "-c",
                NLPAUG,
                source,
                target,
            ),
        }.items():
            ours, theirs = seconds("-m", "augbench", *command), seconds(*baseline)
            row(command[0], f"{ours:.2f}", name, f"{theirs:.2f}", f"{theirs / ours:.2f}")


def main() -> None:
    texts = reviews(3000)
    edits([texts, paragraphs(texts, 10)])
    commands(texts)


if __name__ == "__main__":
    main()
