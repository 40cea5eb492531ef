"""Whether `--min-accuracy` keeps its promise on fresh rows, and refuses unknown classes.

    python -m benchmarks.refusing [promises|unknown] [RUNS]

The model is the quick study's, `blend` with `names`, with the functions that the export uses.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from augbench.classifiers.blend import Blend
from augbench.classifiers.heads import activated, logits_of
from augbench.corpus.labels import sureness
from augbench.corpus.settings import Evaluation
from augbench.corpus.splits import Split, make_splits
from augbench.engines.settings import STRONGER_ENCODER, EncoderSettings
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.outcomes import Collector
from augbench.export.familiarity import nearness, trust
from augbench.export.promises import accepting
from augbench.export.runtime import level_for
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.transforms import AddRows
from benchmarks.accuracy import drawn
from benchmarks.real_verdicts import trainer_of
from benchmarks.timing import row

ROWS, UNKNOWN, FRESH_A_CLASS = 500, 20, 10
BLEND = Blend().with_encoder(EncoderSettings(model=STRONGER_ENCODER), "en")
ARM = Arm(BLEND, (AddRows(method="names"),))


def answered(train, texts, seed):
    """The levels, and each text's answer, its probability and the trust in it."""
    trainer, labels = trainer_of(train, Recipe(encoders=BLEND.encoders))
    rows, collector = np.arange(len(labels)), Collector(labels, "accuracy")
    splits = make_splits(labels, rows, rows < 0, Evaluation(), seed)
    for model in trainer.train([ARM], splits.each()):
        collector.add(model)
    outcome = collector.finished()
    [model] = trainer.train([ARM], [Split.training_on(rows)])
    features = trainer.pools.lookup(texts.to_numpy(object), BLEND.encoders)
    logits = logits_of(BLEND.probabilities(model.weights, features), False)
    chances, found = activated(outcome.sharpness * logits, False), logits.argmax(axis=1)
    vectors, names = model.shared.pool.features[rows].vectors, np.array(trainer.pools.rows.classes)
    known, levels = accepting(Design.of(labels, splits), outcome, rows, vectors)
    sure, near = sureness(chances, found), nearness(features.vectors, known.arrays)
    return levels, names[found], sure, trust(sure, near, known.arrays)


def promises(runs=10):
    row("Data set", "Asked", "Runs that accept", "Promise kept", "Share accepted", "In hindsight")
    for dataset in ("ag_news", "cr", "dbpedia_14", "trec"):
        frame, found = pd.concat(drawn(dataset, 1500)[:2]), []
        for seed in range(runs):
            frame = frame.sample(frac=1, random_state=seed)
            train, fresh = frame[:ROWS], frame[ROWS:]
            levels, answers, sure, trusted = answered(train, fresh["text"], seed)
            right = answers == fresh["label"].to_numpy()
            running = right[np.argsort(-sure)].cumsum() / np.arange(1, len(sure) + 1)
            for asked in (0.9, 0.95, 0.98):
                level = level_for(levels, asked)
                taken = trusted >= (level.trust if level else 2)
                best = (np.flatnonzero(running >= asked).max(initial=-1) + 1) / len(sure)
                kept = not taken.any() or right[taken].mean() >= asked - 0.02
                found.append((asked, taken.any(), kept, taken.mean(), best))
        for asked, means in pd.DataFrame(found).groupby(0).mean().iterrows():
            row(dataset, asked, *(f"{own:.0%}" for own in means))


def unknown(runs=5):
    frame = pd.concat(drawn("banking77", 5000)[:2])
    row(
        "Rows a class",
        "AUROC",
        "Of the probability alone",
        "Unknown refused",
        "Known taken",
    )
    for shots, seed in product((10, 30), range(runs)):
        held = frame["label"].drop_duplicates().sample(UNKNOWN, random_state=seed)
        shuffled = frame.sample(frac=1, random_state=seed)
        train = shuffled[~shuffled["label"].isin(held)].groupby("label").head(shots)
        fresh = shuffled.drop(train.index)
        # The training rows have even classes, and so must the fresh ones.
        fresh = fresh.groupby("label").head(FRESH_A_CLASS)
        levels, _, sure, trusted = answered(train, fresh["text"], seed)
        known, level = ~fresh["label"].isin(held), level_for(levels, 0.95)
        areas = (roc_auc_score(known, own) for own in (trusted, sure))
        taken = trusted >= (level.trust if level else 2)
        shares = (1 - taken[~known].mean(), taken[known].mean())
        row(shots, *(f"{own:.3f}" for own in (*areas, *shares)))


if __name__ == "__main__":
    for name in sys.argv[1:2] or ("promises", "unknown"):
        globals()[name](*map(int, sys.argv[2:]))
