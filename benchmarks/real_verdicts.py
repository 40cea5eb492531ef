"""Verdicts, choices and quotes on real texts, against the truth on rows that a study never saw.

python -m benchmarks.real_verdicts [verdicts|few_shots] [STUDIES for each data set]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from augbench.classifiers import kernel
from augbench.classifiers.base import Classifier, FitOutput
from augbench.classifiers.blend import Blend
from augbench.classifiers.heads import activated
from augbench.classifiers.logistic import shared_weights
from augbench.classifiers.weights import Weights
from augbench.corpus.labels import class_numbers
from augbench.corpus.settings import Evaluation
from augbench.corpus.splits import Split, make_splits, unscored_classes
from augbench.engines.encoder import Encoder
from augbench.engines.settings import STRONGER_ENCODER, EncoderSettings
from augbench.experiment.analysis.metrics import chosen_metric, score
from augbench.experiment.fits import Trainer
from augbench.experiment.outcomes import Collector
from augbench.experiment.pools import PoolBuilder, PreparedRows
from augbench.experiment.summary import summarise
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.transforms import AddRows, Augment
from augbench.transforms.augmenters import AUGMENTERS
from augbench.transforms.augmenters.generation import augment_rows
from benchmarks.accuracy import drawn
from benchmarks.timing import row

ROWS, POOL, SHOTS, FRESH = 300, 3000, 5, 600
STUDIES = {"mr": 250, "trec": 100, "emotion": 100, "crowd": 50}


class Quick(Classifier):
    """`blend`'s solver on one encoder, as the benchmark takes 100,000 fits."""

    name: str = "quick"
    reads, validates = "vectors", False

    def fit(self, pool, fits, device):
        for fit in fits:
            rows, shares = shared_weights(pool, fit)
            [weight], bias = kernel.solve(
                [pool.features[rows]], pool.targets[rows], shares, 10, False
            )
            weights = Weights({"weight": weight, "bias": bias})
            yield FitOutput(self.probabilities(weights, pool.features[fit.scored]), 10, weights)

    def probabilities(self, weights, features):
        return activated(features @ weights.arrays["weight"] + weights.arrays["bias"], False)


def trainer_of(frame, recipe, encoder=None):
    classes, labels = class_numbers(frame["label"])
    frame = frame.assign(row_id=range(len(frame)))

    def copies_by(method):
        made = augment_rows(AUGMENTERS[method](), frame, 1, 0, stored=False).frame
        return made.assign(source=made["source_id"])

    rows = PreparedRows(frame["text"].tolist(), labels, classes, labels >= 0, copies_by)
    return Trainer(PoolBuilder(rows, recipe, encoder)), labels


def studied(trainer, arms, labels, seed):
    """The summary, and every arm's models."""
    splits = make_splits(labels, np.arange(len(labels)), labels < 0, Evaluation(), seed)
    models, outcomes = {arm: list(trainer.train([arm], splits.each())) for arm in arms}, {}
    for arm, own in models.items():
        collector = Collector(labels, trainer.metric)
        list(map(collector.add, own))
        outcomes[arm] = collector.finished()
    return summarise(outcomes, labels, splits, trainer.metric, 0.02), models


def verdicts(most=250, datasets=tuple(STUDIES)):
    plain, encoder = Arm(Quick()), Encoder(EncoderSettings())
    edits = [Augment(method=name, copies=1) for name in ("aeda", "rd")]
    arms = [
        plain,
        *(replace(plain, transforms=(one,)) for one in (*edits, AddRows(method="names"))),
    ]
    for dataset in datasets:
        frame, found = drawn(dataset, POOL)[0], []
        truth = class_numbers(frame["label"])[1]
        vectors, metric = encoder.stored(frame["text"].tolist()), chosen_metric("auto", truth)
        for seed in range(min(most, STUDIES[dataset])):
            order = np.random.default_rng(seed).permutation(len(frame))
            # Every class gets a row, so that the classes' numbers are the same.
            order = order[
                np.argsort(pd.Series(truth[order]).duplicated().to_numpy(), kind="stable")
            ]
            taken, fresh = order[:ROWS], order[ROWS:]
            trainer, labels = trainer_of(frame.iloc[taken], Recipe(), encoder)
            summary, models = studied(replace(trainer, metric=metric), arms, labels, seed)
            # A study says that its scores do not speak of classes with fewer rows than folds.
            unscored = unscored_classes(labels, np.arange(ROWS), Evaluation())
            fresh = fresh[~np.isin(truth[fresh], unscored)]
            true = {
                arm: np.mean(
                    [_on(own, vectors[fresh], truth[fresh], metric, unscored) for own in each]
                )
                for arm, each in models.items()
            }
            tried = [(own, true[own.arm] - true[plain]) for own in summary.results[1:]]
            found.append(
                {
                    "False `helps`": any(
                        own.verdict == "helps" and gain <= 0 for own, gain in tried
                    ),
                    "Intervals hold": np.mean([r.gain_low <= g <= r.gain_high for r, g in tried]),
                    "By Brier": true[min(summary.results, key=lambda own: own.brier).arm],
                    "By the metric": true[max(summary.results, key=lambda own: own.score).arm],
                    "Plain": true[plain],
                }
            )
        row(dataset, metric, *(f"{k} {100 * v:.1f}" for k, v in pd.DataFrame(found).mean().items()))


def _on(model, features, truth, metric, unscored):
    found = model.arm.classifier.probabilities(model.weights, features)
    return score(metric, truth, model.decided(found), unscored).value


def few_shots(studies=12):
    """The quick study without its word edit. The fresh rows' classes are even too."""
    blend = Blend().with_encoder(EncoderSettings(model=STRONGER_ENCODER), "en")
    arms, recipe = (
        [Arm(blend), Arm(blend, (AddRows(method="names"),))],
        Recipe(encoders=blend.encoders),
    )
    for dataset in ("ag_news", "dbpedia_14", "emotion", "enisear", "sst1", "trec", "banking77"):
        frame, found = pd.concat(drawn(dataset, POOL)[:2]), []
        even = frame.groupby("label").head(max(FRESH // frame["label"].nunique(), 3 * SHOTS))
        for seed in range(studies if dataset != "banking77" else studies // 4):
            shots = even.groupby("label").sample(SHOTS, random_state=seed)
            trainer, labels = trainer_of(shots, recipe)
            summary = studied(trainer, arms, labels, seed)[0]
            trainer, truth = trainer_of(pd.concat([shots, even.drop(shots.index)]), recipe)
            rows, fresh = np.split(np.arange(len(truth)), [len(shots)])
            [model] = trainer.train([summary.choice], [Split(0, 0, rows, rows[:0], fresh)])
            true, quote = (model.decided(model.test) == truth[fresh]).mean(), summary.quote
            found.append((quote.score, true, quote.score - true, quote.low <= true <= quote.high))
        row(dataset, len(found), *(f"{100 * mean:.1f}" for mean in np.mean(found, axis=0)))


if __name__ == "__main__":
    for name in sys.argv[1:2] or ("verdicts", "few_shots"):
        globals()[name](*map(int, sys.argv[2:]))
