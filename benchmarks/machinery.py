"""Whole commands with a hand-written fast path, and with the library's way in its place."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from augbench.storage import paths
from benchmarks.timing import cache_without_store, reviews, row, timed

NO_SERVER = "from augbench.workflow import warm; warm.start = lambda *_: []"
#: Each piece's command, and the code that switches it off.
PIECES = {
    "The fork server, `make run`": (
        ["run", paths.WORKFLOW / "config.yaml", "--out", "study"],
        NO_SERVER,
    ),
    "The fork server, 15 arms on 300 questions": (["run", "study.yaml"], NO_SERVER),
    "The decoding loop": (
        ["augment", "texts.txt", "--separator", "none", "--method", "gpt2", "--out", "more.csv"],
        "from augbench.engines.causal import CausalLM; CausalLM.is_plain = False",
    ),
}


def seconds(arguments: list, first: str = "pass") -> float:
    command = [sys.executable, "-c", f"{first}; from augbench.cli.app import main; main()"]
    with TemporaryDirectory() as folder, cache_without_store():
        Path(folder, "texts.txt").write_text("\n".join(reviews(100)), encoding="utf-8")
        Path(folder, "study.yaml").write_text("datasets: {trec: {sample: 300}}")
        how = {"cwd": folder, "check": True, "capture_output": True}
        return timed(partial(subprocess.run, [*command, *arguments], **how))[1]


if __name__ == "__main__":
    row("Piece", "With it, s", "Without, s", "Ratio")
    for name, (arguments, off) in PIECES.items():
        ours, plain = seconds(arguments), seconds(arguments, off)
        row(name, f"{ours:.1f}", f"{plain:.1f}", f"{plain / ours:.2f}")
