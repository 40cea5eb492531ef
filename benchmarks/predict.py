"""`augbench predict` against SetFit's `predict` on a file, each as a new process.

    python -m benchmarks.predict MODEL [ROWS]

MODEL is an exported `tuned` model. SetFit gets its encoder, with a logistic head. Needs
`pip install setfit`.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.timing import row, rows_of

SETFIT = """
import sys, pandas as pd
from sentence_transformers import SentenceTransformer
from setfit import SetFitModel
from sklearn.linear_model import LogisticRegression
body, rows = SentenceTransformer(sys.argv[1]), pd.read_csv(sys.argv[2])
head = LogisticRegression().fit(body.encode(rows["text"][:12].tolist()), [*range(6)] * 2)
model = SetFitModel(body, head)
rows["prediction"] = model.predict(rows["text"].tolist(), batch_size=64, as_numpy=True)
rows.to_csv(sys.argv[3], index=False)
"""


def measured(*arguments) -> tuple[float, int]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss // 1024


def main(model: str, most: str = "100000") -> None:
    words, rng = rows_of("trec")["text"].str.split().tolist(), random.Random(0)
    row("Rows", "Seconds", "SetFit's", "Ratio", "Peak MB", "SetFit's")
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "new.csv"), Path(folder, "out.csv")
        for count in (int(most) // 10, int(most)):
            pairs = (rng.sample(words, 2) for _ in range(count))
            texts = [" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in pairs]
            pd.DataFrame({"text": texts}).to_csv(source, index=False)
            ours = measured("-m", "augbench", "predict", model, source, "--out", target)
            peer = measured("-c", SETFIT, Path(model, "encoder"), source, target)
            times = (f"{value:.1f}" for value in (ours[0], peer[0], peer[0] / ours[0]))
            row(f"{count:,}", *times, ours[1], peer[1])


if __name__ == "__main__":
    main(*sys.argv[1:])
