"""`tfidf` and `linear` against scikit-learn, on one core: the same rows, weights and search for C.

Each fits three splits of 1,000 rows with three copies. The peer gets the faster of two solvers.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import augbench
from augbench.classifiers import CLASSIFIERS
from augbench.classifiers.base import FitRequest
from augbench.corpus.pool import RowPool
from augbench.corpus.splits import Split
from augbench.engines.encoder import Encoder
from augbench.engines.settings import EncoderSettings
from benchmarks.study import logistic, tfidf
from benchmarks.timing import Stage, in_turns, labelled

ROWS, SPLITS, DATASETS = 1000, 3, ("trec", "dbpedia_14")


def ours(name, pool, splits, trains):
    fits = [FitRequest(own, s.validation, s.test, 0) for own, s in zip(trains, splits, strict=True)]
    pairs = zip(CLASSIFIERS[name]().fit(pool, fits, "cpu"), splits, strict=True)
    return [(found.probabilities.argmax(1) == pool.labels(s.test)).mean() for found, s in pairs]


def peer(name, pool, splits, trains, solver):
    labels = pool.targets.argmax(1)
    return [
        logistic(
            tfidf(pool.features, train) if name == "tfidf" else pool.features,
            *(labels, train, split, solver),
        )
        for train, split in zip(trains, splits, strict=True)
    ]


def stages():
    for dataset in DATASETS:
        real, labels = labelled(dataset, ROWS)
        made, rng = augbench.augment(real, "rd", 3), np.random.default_rng(0)
        texts = np.concatenate([real, made["text"].to_numpy(object)])
        sources, copy = np.r_[:ROWS, made["source_id"]], np.r_[np.zeros(ROWS, int), made["copy"]]
        known = (np.eye(labels.max() + 1, dtype=np.float32)[labels[sources]], sources[:, None])
        parts = (np.split(rng.permutation(ROWS), [680, 800]) for _ in range(SPLITS))
        splits = [
            replace(Split.training_on(train), validation=validation, test=test)
            for train, validation, test in parts
        ]
        trains = [np.flatnonzero(np.isin(sources, split.train)) for split in splits]
        vectors = Encoder(EncoderSettings()).encode(texts.tolist())
        for name, features in {"tfidf": texts, "linear": vectors}.items():
            given = (name, RowPool(features, *known, copy, copy > 0), splits, trains)
            # The limit reaches only the libraries that are loaded by then.
            for side in (ours, partial(peer, solver="lbfgs")):
                side(*given[:2], splits[:1], trains[:1])
            with threadpool_limits(1):
                peers = (partial(peer, *given, solver) for solver in ("lbfgs", "newton-cg"))
                own, *theirs = in_turns(partial(ours, *given), *peers)
            theirs = min(theirs, key=lambda run: run[1])
            check = f"Accuracy {np.mean(own[0]):.1%}; peer's {np.mean(theirs[0]):.1%}"
            given = f"{SPLITS} fits on {dataset}"
            yield Stage(f"`{name}`", given, own[1], {"scikit-learn": theirs[1]}, check)
