"""A study of the schema's defaults against a script of transformers and scikit-learn.

Ours runs through the command with an empty store, and then with one more augmenter.
The script has a process per core and is handed our folds and copies. It has no cache, so it
ordinarily runs whole again. At best, its owner runs only the new arms.
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from joblib import Parallel, delayed

from augbench.corpus.splits import Splits
from augbench.engines.cpus import cores
from augbench.engines.settings import DEFAULT_ENCODER
from augbench.storage.downloads.models import find_model
from benchmarks.timing import Stage, cache_without_store, timed

ADDED, GRID = "rs", (0.25, 1, 4, 16, 64, 256, 1024)
CHECKPOINTS, UPDATES_BETWEEN, BATCH = 30, 22, 32


def encoder():
    import torch
    from transformers import AutoModel, AutoTokenizer

    folder = find_model(DEFAULT_ENCODER).folder
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    known = {}

    @torch.inference_mode()
    def encode(texts):
        new = sorted(set(texts) - known.keys(), key=len)
        for start in range(0, len(new), BATCH):
            batch = tokenizer(new[start : start + BATCH], padding=True, return_tensors="pt")
            summed = (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
            vectors = torch.nn.functional.normalize(summed).numpy()
            known.update(zip(new[start : start + BATCH], vectors, strict=True))
        return np.stack([known[text] for text in texts])

    return encode


def tfidf(texts, train):
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|\S")
    return words.fit(texts[train]).transform(texts)


def logistic(features, labels, train, split, solver="newton-cg"):
    """C is chosen as ours is: outwards from the middle, while the validation loss falls.

    On these rows, Newton's method is faster than the default solver.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss

    model = LogisticRegression(solver=solver, warm_start=True, max_iter=300)
    weights = np.full(len(train), len(split.train) / len(train))

    def tried(c):
        model.set_params(alpha=1 / c).fit(features[train], labels[train], weights)
        chances = model.predict_proba(features[split.validation])
        loss = log_loss(labels[split.validation], chances, labels=model.classes_)
        return loss, model.score(features[split.test], labels[split.test])

    best = first = tried(GRID[3])
    for direction in (GRID[4:], GRID[2::-1]):
        for c in direction if best is first else ():
            if (found := tried(c)) >= best:
                break
            best = found
    return best[1]


def mlp(vectors, labels, train, split):
    from sklearn.metrics import log_loss
    from sklearn.neural_network import MLPClassifier

    model, rng, found = (
        MLPClassifier((64, 64), alpha=0, batch_size=BATCH),
        np.random.default_rng(0),
        [],
    )
    for _ in range(CHECKPOINTS):
        rows = rng.permutation(train)[: UPDATES_BETWEEN * BATCH]
        model.partial_fit(4 * vectors[rows], labels[rows], classes=np.unique(labels))
        chances = model.predict_proba(4 * vectors[split.validation])
        loss = log_loss(labels[split.validation], chances, labels=model.classes_)
        found.append((loss, model.score(4 * vectors[split.test], labels[split.test])))
    return min(found)[1]


def accuracies(texts, vectors, labels, sources, split):
    warnings.simplefilter("ignore")
    train = np.flatnonzero(np.isin(sources, split.train))
    return {
        "tfidf": logistic(tfidf(texts, train), labels, train, split),
        "linear": logistic(vectors, labels, train, split),
        "mlp": mlp(vectors, labels, train, split),
    }


def scripted(results: Path, augmenter: str, encode) -> pd.Series:
    rows = pd.read_parquet(results / "rows/trec.parquet").rename(columns={"row_id": "source_id"})
    copies = [] if augmenter == "none" else [results / f"augmented/trec/{augmenter}.parquet"]
    pool = pd.concat([rows, *map(pd.read_parquet, copies)])
    texts, labels = pool["text"].to_numpy(object), pd.factorize(pool["label"])[0]
    data = (texts, encode(texts), labels, np.searchsorted(rows["source_id"], pool["source_id"]))
    splits = Splits.load(results / "work/trec/splits.npz").each()
    return pd.DataFrame(Parallel(cores())(delayed(accuracies)(*data, s) for s in splits)).mean()


def stages():
    settings = {"datasets": {"trec": {"sample": 1000}}, "augmenters": ["aeda", "sr", "rd"]}
    # The script does neither.
    settings["evaluation"] = {"refit": False, "noisy": False}
    first = ["none", "duplicate", *settings["augmenters"]]
    with tempfile.TemporaryDirectory() as name, cache_without_store():
        file, results = Path(name, "study.yaml"), Path(name, "results")
        command = [sys.executable, "-m", "augbench", "run", file]
        run, ours = partial(subprocess.run, command, check=True, capture_output=True), []
        for more in ([], [ADDED]):
            settings["augmenters"] += more
            file.write_text(yaml.safe_dump(settings))
            ours.append(timed(run)[1])
        encode, loading = timed(encoder)
        peer = {a: timed(partial(scripted, results, a, encode)) for a in [*first, ADDED]}
        board = pd.read_csv(results / "leaderboard.csv").groupby("classifier")["accuracy"].mean()
    cold = loading + sum(peer[augmenter][1] for augmenter in first)
    theirs = pd.DataFrame([found for found, _ in peer.values()]).mean()
    check = f"Mean accuracy {board.mean():.1%}; the script's {theirs.mean():.1%}"
    yield Stage("A study from cold", "1,000 questions", ours[0], {"A script": cold}, check)
    peers = {
        "The script again": cold + peer[ADDED][1],
        "Its new arms alone": loading + peer[ADDED][1],
    }
    yield Stage("One more augmenter", "1,000 questions", ours[1], peers)
