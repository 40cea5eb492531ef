"""The exported model's score on fresh rows, beside AutoIntent's and SetFit's.

    python -m benchmarks.accuracy SIDE [DATASET:ROWS ...]

A side is `quick`, `full`, `unlabelled` (quick, with 2,000 such texts), `autointent` or `setfit`.
The peers pin other libraries, so PEER_PYTHON names the Python of an environment that has them.
With AUGBENCH_SOURCE set to another checkout's workflow_scripts, that release is measured.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from augbench.corpus.labels import class_numbers
from augbench.corpus.splits import take_stratified
from augbench.corpus.units import find_units
from augbench.engines.settings import STRONGER_ENCODER
from augbench.experiment.analysis.metrics import chosen_metric, score
from augbench.storage.downloads.catalog import catalog
from augbench.storage.downloads.models import find_model
from benchmarks.timing import row, rows_of

# None had a part in choosing a recipe. That was done on ag_news, crowd, emotion, mr and trec.
DATASETS = ("banking77", "cr", "dbpedia_14", "enisear", "sms_spam", "sst1", "subj")
CASES = [f"{name}:{rows}" for name in (*DATASETS, "tweet_eval_offensive") for rows in (100, 300)]
FRESH, UNLABELLED = 1000, 2000


def drawn(dataset: str, count: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Rows to train on, to test on and to leave unlabelled. Their classes have their real names."""
    frame, rng = rows_of(dataset)[["text", "label"]], np.random.default_rng(0)
    frame = frame.iloc[np.unique(find_units(frame["text"].tolist()), return_index=True)[1]]
    names = {
        str(code): name for code, name in catalog()[dataset].read.get("descriptions", {}).items()
    }
    frame = frame.assign(label=frame["label"].replace(names)).sample(frac=1, random_state=0)
    fresh, rest = frame[: (size := min(FRESH, len(frame) // 2))], frame[size:]
    labels = class_numbers(rest["label"])[1]
    taken = take_stratified(labels, np.arange(len(rest)), count, rng.random(len(rest)), least=1)
    return rest[taken], fresh, rest[~taken][:UNLABELLED]


def commands(side: str) -> list[list]:
    """They turn train.csv and fresh.csv into out.csv."""
    if side in ("autointent", "setfit"):
        script, encoder = Path(__file__).with_name("peers.py"), find_model(STRONGER_ENCODER).folder
        return [[os.environ.get("PEER_PYTHON", sys.executable), "-P", script, side, encoder]]
    options = {"full": [], "quick": ["--quick"], "unlabelled": ["--quick", "--unlabelled=more.csv"]}
    own = [sys.executable, "-m", "augbench"]
    return [
        [*own, "run", "train.csv", "--out", "study", *options[side]],
        [*own, "predict", "study/results/models/train", "fresh.csv", "--out", "out.csv"],
    ]


def measured(side: str, dataset: str, count: int) -> tuple:
    train, fresh, others = drawn(dataset, count)
    classes = sorted({*train["label"], *fresh["label"]})
    metric = chosen_metric("auto", class_numbers(train["label"])[1], ())
    source = {"PYTHONPATH": own} if (own := os.environ.get("AUGBENCH_SOURCE")) else {}
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in {"train": train, "fresh": fresh["text"], "more": others["text"]}.items():
            rows.to_csv(Path(folder, f"{name}.csv"), index=False)
        started = time.perf_counter()
        for command in commands(side):
            how = {"cwd": folder, "env": os.environ | source, "capture_output": True, "text": True}
            if (done := subprocess.run(command, **how)).returncode:
                return metric, "refused", done.stderr.strip().splitlines()[-1][:100]
        seconds = time.perf_counter() - started
        predicted = pd.read_csv(Path(folder, "out.csv"), dtype=str)["prediction"].str.lstrip("'")
        said = [line for file in Path(folder).glob("study/*/verdict.txt") for line in file.open()]
    truth, found = (class_numbers(own, classes)[1] for own in (fresh["label"], predicted))
    model = next((line.split(".")[0].strip() for line in said if "Model: " in line), "")
    return metric, f"{100 * score(metric, truth, found).value:.1f}", f"{seconds:.0f} s", model


if __name__ == "__main__":
    for dataset, count in (case.split(":") for case in sys.argv[2:] or CASES):
        row(sys.argv[1], dataset, count, *measured(sys.argv[1], dataset, int(count)))
