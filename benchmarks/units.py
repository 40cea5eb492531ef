"""A whole study of a file in units of one plain fine-tuning, beside its printed estimate of time.

    python -m benchmarks.units [DATASET:ROWS ...]

The unit is transformers' fine-tuning of e5-small-v2 on 500 questions: 5 epochs, batches of 32,
float32. Downloads are done, and the store is empty. Each run is a process of its own.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import pandas as pd
import transformers

from augbench.classifiers.tuned import Tuned
from augbench.engines.cpus import cores
from augbench.engines.settings import STRONGER_ENCODER
from augbench.storage import paths
from benchmarks import networks
from benchmarks.accuracy import drawn
from benchmarks.timing import cache_without_store, row, timed

ROWS = 500
COMMAND = ["-m", "augbench", "run", "rows.csv", "--out", "study"]
SNAKEMAKE = ["-m", "snakemake", "-s", paths.WORKFLOW / "Snakefile", f"-c{cores()}"]
#: Snakemake runs the study file that the run before it wrote.
WAYS = {
    "`augbench run FILE`": COMMAND,
    "With `--quick`": [*COMMAND, "--quick"],
    "Quick, from Python": ["-c", "import augbench; augbench.run('rows.csv', 'study', quick=True)"],
    "Quick, through Snakemake": [*SNAKEMAKE, "--configfile", "study/study.yaml"],
}


def unit() -> float:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    rows, fresh, _ = drawn("trec", ROWS)
    # The peer's fit ends in a prediction, which gets one row.
    both = pd.concat([rows, fresh[:1]])
    texts, labels = both["text"].to_numpy(object), pd.factorize(both["label"])[0]
    model = Tuned(encoder=STRONGER_ENCODER, epochs=5, batch=32)
    networks.plain(model.model_copy(update={"epochs": 1}), texts[:9], labels[:9], 8, 0)
    return timed(partial(networks.plain, model, texts, labels, ROWS, 0))[1]


def main() -> None:
    row("Run", "Input", "Seconds", "Units", "Its own estimate")
    row("The unit", f"{ROWS} of trec", f"{(one := unit()):.0f}", 1, "")
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "check": True}
    for dataset, count in (case.split(":") for case in sys.argv[1:] or [f"trec:{ROWS}"]):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            drawn(dataset, int(count))[0].to_csv("rows.csv", index=False)
            for way, arguments in WAYS.items():
                shutil.rmtree(Path("study", "results"), ignore_errors=True)
                with cache_without_store():
                    run = partial(subprocess.run, [sys.executable, *arguments], **how)
                    done, seconds = timed(run)
                estimate = "".join(re.findall(r"about (.*?) on \d", done.stdout))
                row(
                    way, f"{count} of {dataset}", f"{seconds:.0f}", f"{seconds / one:.2f}", estimate
                )


if __name__ == "__main__":
    main()
