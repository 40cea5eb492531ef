"""Each stage's time and peak memory as the rows grow. Arguments are rows and classifiers.

Texts are spliced from halves of two tweets of one class. So that 400,000 texts take minutes, the
encoder is the default one cut down to one thin layer, and two of the five folds are run. Its
vectors are as wide as ever, and every row is trained on, so memory is that of a whole study.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml

from augbench.engines.settings import DEFAULT_ENCODER
from augbench.storage.downloads.models import find_model
from benchmarks.timing import cache_without_store, row, rows_of


def spliced(count: int) -> pd.DataFrame:
    frame, rng = rows_of("emotion"), random.Random(0)
    words = {label: own.str.split().tolist() for label, own in frame.groupby("label")["text"]}
    labels = rng.choices(frame["label"].tolist(), k=count)
    pairs = (rng.sample(words[label], 2) for label in labels)
    texts = [" ".join(a[: len(a) // 2 + 1] + b[len(b) // 2 :]) for a, b in pairs]
    return pd.DataFrame({"text": texts, "label": labels})


def save_thin_encoder(folder: Path) -> None:
    from transformers import AutoModel, set_seed

    set_seed(0)
    find_model(DEFAULT_ENCODER).copy_to(folder)
    thin = {"num_hidden_layers": 1, "intermediate_size": 32, "ignore_mismatched_sizes": True}
    AutoModel.from_pretrained(find_model(DEFAULT_ENCODER).folder, **thin).save_pretrained(folder)


def receipts_for(count: int, classifiers: list[str], folder: Path) -> pd.DataFrame:
    spliced(count).to_csv(folder / f"{count}.csv", index=False)
    settings = {
        "datasets": {"tweets": {"path": f"{count}.csv"}},
        "augmenters": ["rd"],
        "classifiers": classifiers,
        "encoder": "encoder",
        "evaluation": {"folds": 5, "folds_run": 2, "repeats": 1},
        "output": str(count),
    }
    (file := folder / f"{count}.yaml").write_text(yaml.safe_dump(settings))
    subprocess.run([sys.executable, "-m", "augbench", "run", file], check=True, stdout=sys.stderr)
    found = [json.loads(path.read_bytes()) for path in folder.glob(f"{count}/receipts/**/*.json")]
    for receipt in found:
        receipt["stage"] = receipt["job"].get("classifier", receipt["stage"])
    stages = pd.DataFrame(found).sort_values("finished").groupby("stage", sort=False)
    return stages.agg({"seconds": "sum", "peak_mb": "max"})


def main() -> None:
    counts = [int(own) for own in sys.argv[1:] if own.isdecimal()] or [1000, 10_000, 100_000]
    classifiers = [own for own in sys.argv[1:] if own.isalpha()] or ["tfidf", "linear", "mlp"]
    with tempfile.TemporaryDirectory() as name, cache_without_store():
        save_thin_encoder(Path(name, "encoder"))
        tables = [receipts_for(count, classifiers, Path(name)) for count in counts]
    row("Stage", *(f"{count:,} rows" for count in counts))
    for stage in tables[0].index:
        row(stage, *(f"{t['seconds'][stage]:.1f} s, {t['peak_mb'][stage]:,} MB" for t in tables))


if __name__ == "__main__":
    main()
