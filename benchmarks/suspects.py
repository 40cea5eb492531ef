"""How many of the first 50 likely wrong labels are among 5% that were flipped on purpose."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.timing import labelled, row

ROWS, FLIPPED, SHOWN = 2000, 100, 50


def main() -> None:
    (texts, labels), rng = labelled("ag_news", ROWS), np.random.default_rng(0)
    flipped = rng.choice(ROWS, FLIPPED, replace=False)
    labels[flipped] = (labels[flipped] + rng.integers(1, 4, FLIPPED)) % 4
    # Only the plain classifiers vote.
    settings = {"datasets": {"news": {"path": "news.csv"}}, "augmenters": []}
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame({"text": texts, "label": labels}).to_csv(Path(folder, "news.csv"), index=False)
        (file := Path(folder, "study.yaml")).write_text(yaml.safe_dump(settings))
        subprocess.run(
            [sys.executable, "-m", "augbench", "run", file], check=True, stdout=sys.stderr
        )
        found = pd.read_csv(Path(folder, "results/suspects/news.csv"))["row_id"].isin(flipped)
    row(f"Flipped among the first {SHOWN}", "Listed", f"Of the {FLIPPED} flipped, listed")
    row(f"{found[:SHOWN].mean():.0%}", len(found), found.sum())


if __name__ == "__main__":
    main()
