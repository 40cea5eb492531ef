"""Whether `augbench run FILE --quick` quotes the score that its model gets on fresh rows.

`python -m benchmarks.quotes [intervals|imbalance] [RUNS]`
"""

import json
import random
import string
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.pipeline import make_pipeline

import augbench
from benchmarks.timing import row, rows_of

ROWS, FRESH, MONTHS = 400, 2000, 6
DATASETS = ("ag_news", "emotion", "mr", "trec")
#: With the rows to train on. None of them had a part in choosing how to decide for macro F1.
IMBALANCED = list(product(("crowd", "emotion", "pemo", "sms_spam"), (300, 1000)))


def as_it_is(rows, fresh, rng):
    return rows, fresh


def with_near_duplicates(rows, fresh, rng):
    """Half the rows come again up to three times: quoted, signed, or with a word dropped."""

    def again(text):
        words = text.split()
        place = rng.randrange(len(words))
        shorter = " ".join(words[:place] + words[place + 1 :]) or text
        signed = f"{text} -- Sent from my phone. This message is confidential."
        return rng.choice([f"RT @user{rng.randrange(99)}: {text}", signed, shorter])

    sources = rows[: len(rows) // 2]
    copies = sources.loc[sources.index.repeat([rng.randint(1, 3) for _ in sources.index])]
    return pd.concat([rows, copies.assign(text=copies["text"].map(again))]), fresh


def with_drift(rows, fresh, rng):
    """Some rows name a campaign that gives their class away, and each month has new ones."""
    share, labels = rng.uniform(0.4, 0.9), sorted({*rows["label"], *fresh["label"]})
    campaigns = {
        key: " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(2))
        for key in product(range(1, MONTHS + 1), labels)
    }

    def dated(own, months):
        texts = [
            f"{campaigns[month, label]} {text}" if rng.random() < share else text
            for month, text, label in zip(months, own["text"], own["label"], strict=True)
        ]
        return own.assign(text=texts, date=[f"2024-{m:02}-{rng.randint(1, 28):02}" for m in months])

    months = [rng.randrange(1, MONTHS) for _ in range(len(rows))]
    return dated(rows, months), dated(fresh, [MONTHS] * len(fresh))


def drawn(dataset, count, seed):
    every = rows_of(dataset)[["text", "label"]].sample(frac=1, random_state=seed)
    return every[:count], every[count : count + FRESH]


def studied(rows, fresh):
    """What the exported model's card says, and the model's scores on the fresh rows."""
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(file := Path(folder, "rows.csv"), index=False)
        command = [sys.executable, "-m", "augbench", "run", file, "--quick", "--out", folder + "/s"]
        subprocess.run(command, check=True, capture_output=True)
        model = Path(folder, "s/results/models/rows")
        said = json.loads((model / "model.json").read_bytes())["training"]
        return said, scores(fresh, augbench.load(model).predict(fresh["text"]))


def scores(fresh, predicted):
    return {
        "accuracy": accuracy_score(fresh["label"], predicted),
        "macro_f1": f1_score(fresh["label"], predicted, average="macro"),
    }


def intervals(runs, forms=(as_it_is, with_near_duplicates, with_drift)):
    found = []
    for seed, dataset, form in product(range(runs), DATASETS, forms):
        said, true = studied(*form(*drawn(dataset, ROWS, seed), random.Random(seed)))
        low, high, score = said["score_low"], said["score_high"], true[said["metric"]]
        found.append((form.__name__, low <= score <= high, high - low, said["score"] - score))
        figures = (f"{100 * value:.1f}" for value in (said["score"], low, high, score))
        row(dataset, form.__name__, seed, said["classifier"], said.get("basis"), *figures)
    table = pd.DataFrame(found, columns=["form", "holds", "width", "quoted less true"])
    print(table.groupby("form").mean().round(3))


def imbalance(runs):
    row("Data set", "Rows", "Seed", "Model", "Metric", "Macro F1", "Weighted tf-idf")
    for seed, (dataset, count) in product(range(runs), IMBALANCED):
        rows, fresh = drawn(dataset, count, seed)
        peer = make_pipeline(TfidfVectorizer(), LogisticRegression(class_weight="balanced"))
        theirs = scores(fresh, peer.fit(rows["text"], rows["label"]).predict(fresh["text"]))
        said, ours = studied(rows, fresh)
        figures = (f"{100 * own['macro_f1']:.1f}" for own in (ours, theirs))
        row(dataset, count, seed, said["classifier"], said["metric"], *figures)


if __name__ == "__main__":
    for name in sys.argv[1:2] or ("intervals", "imbalance"):
        globals()[name](int(sys.argv[2]) if sys.argv[2:] else 3)
