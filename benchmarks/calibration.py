"""How often verdicts are wrong, and how often a real gain is found, on Gaussian classes.

    python -m benchmarks.calibration [STUDIES]

Each study runs the product's splits and verdicts, with the default 5 x 5 cross-validation. The
classifier is least squares with random row weights, which stand for a seed. The arms are these:

- the baseline and seven arms that differ from it only in seed see one informative feature;
- `planted` sees a second one too;
- `rival` sees a feature of its own that is exactly as informative as the baseline's.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import ndtri

from augbench.corpus.settings import Evaluation
from augbench.corpus.splits import make_splits
from augbench.engines.cpus import cores
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.analysis.metrics import score
from augbench.experiment.analysis.verdicts import HELPS, NO_USEFUL_GAIN, judged
from benchmarks.timing import row

NOISE_FEATURES, SEED_ARMS, FRESH = 4, 7, 20_000
# The correlation of the rival's feature with the baseline's; they disagree on a tenth of rows.
RIVAL = 0.9


class World(NamedTuple):
    rows: int
    #: The best accuracies on even classes, without and with the second feature.
    plain: float = 0.85
    planted: float = 0.90
    #: The share of rows that have a label, for each label of multi-label data.
    shares: tuple[float, ...] = (0.5,)
    #: Rows come in groups of so many, which are nearly alike.
    group: int = 1
    metric: str = "accuracy"


WORLDS = {
    "300 rows, 5 points": World(300),
    # The weaker baseline makes the arms disagree as often as above.
    "1,000 rows, 3 points": World(1000, 0.785, 0.815),
    "300 rows in groups of 3": World(300, group=3),
    "300 rows, 15% in one class": World(300, shares=(0.15,), metric="macro_f1"),
    "300 rows, 3 labels": World(300, shares=(0.4, 0.25, 0.1), metric="micro_f1"),
}


def drawn(world: World, rows: int, rng):
    """Marks of rows x labels, units, and each kind of arm's labels x rows x features."""
    units, count = np.arange(rows) // world.group, len(world.shares)
    marks = (rng.random((rows, count)) < world.shares)[units]
    own, shared = rng.normal(size=(2, 3 + NOISE_FEATURES, count, rows))
    first, second, other, *noise = 0.1**0.5 * own + 0.9**0.5 * shared[..., units]
    side, signal = 2 * marks.T - 1, ndtri(world.plain)
    more = (ndtri(world.planted) ** 2 - signal**2) ** 0.5
    common = [*noise, np.ones_like(first)]
    features = {
        "plain": [first + signal * side, *common],
        "planted": [first + signal * side, second + more * side, *common],
        "rival": [RIVAL * first + (1 - RIVAL**2) ** 0.5 * other + signal * side, *common],
    }
    return marks, units, {kind: np.stack(own, -1) for kind, own in features.items()}


def fitted(features, marks, trains, rng):
    """Splits x labels x features x 1."""
    weights = trains * rng.gamma(4, size=trains.shape)
    weighted = features.mT * weights[:, None, None]
    return np.linalg.solve(weighted @ features, weighted @ (2.0 * marks.T - 1)[..., None])


def as_labels(marks):
    return marks if marks.shape[-1] > 1 else marks[..., 0].astype(int)


def study(world: World, seed: int) -> dict[str, float]:
    rng = np.random.default_rng([world.rows, seed])
    marks, units, features = drawn(world, world.rows, rng)
    fresh_marks, _, fresh = drawn(world, FRESH, rng)
    labels = as_labels(marks)
    splits = make_splits(labels, units, units < 0, Evaluation(validation=0), seed)
    design = Design.of(labels, splits)
    trains = np.array([np.isin(np.arange(world.rows), split.train) for split in splits.each()])
    scores, truths, answers = [], [], []
    for kind in ("plain", "planted", "rival", *["plain"] * SEED_ARMS):
        weights = fitted(features[kind], marks, trains, rng)
        found = as_labels((features[kind] @ weights)[..., 0].mT > 0)
        answers.append([own[rows] for own, rows in zip(found, design.parts, strict=True)])
        scores.append(design.scores(world.metric, answers[-1]))
        if len(truths) < 3:
            # Each split's model gets a share of the fresh rows.
            parts = np.stack(np.split(fresh[kind], len(weights), axis=1))
            found = as_labels(np.concatenate((parts @ weights)[..., 0].mT > 0))
            truths.append(score(world.metric, as_labels(fresh_marks), found).value)
    planted, rival, *seeds = (own - scores[0] for own in scores[1:])
    gain = judged([*seeds, planted], design, 0.02)[-1]
    [alone] = judged([rival], design, 0.02)
    return {
        "True gain": truths[1] - truths[0],
        "Answers that differ": (np.concatenate(answers[0]) != np.concatenate(answers[1])).mean(),
        "Gain found": gain.verdict == HELPS,
        "Gain denied": gain.verdict == NO_USEFUL_GAIN,
        "False, of 8": any(own.verdict == HELPS for own in judged([*seeds, rival], design, 0.02)),
        "False, alone": alone.verdict == HELPS,
        "Holds the gain": gain.low <= truths[1] - truths[0] <= gain.high,
        "Holds zero": alone.low <= 0 <= alone.high,
    }


def main(studies: int = 1000) -> None:
    for number, (name, world) in enumerate(WORLDS.items()):
        found = Parallel(cores())(delayed(study)(world, seed) for seed in range(studies))
        means = pd.DataFrame(found).mean()
        if not number:
            row("Studies", *means.index)
        row(name, *(f"{100 * mean:.1f}" for mean in means))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
