"""How often verdicts are wrong, and how often a real gain is found.

    python -m benchmarks.calibration [STUDIES]

Each simulated study draws two Gaussian classes and runs the product's own splits, `mlp` fits
and verdicts, with the default 5 x 5 cross-validation. Its arms differ in what they see:

- the baseline and eight arms that differ from it only in seed see one informative feature;
- `planted` sees a second one too, worth 5 points;
- `rival` sees a feature of its own that is exactly as informative as the baseline's;
- `corrupt` gets three copies of each row, with wrong labels in most of them.
"""

import sys
from collections import Counter

import numpy as np
from joblib import Parallel, delayed

from augbench.classifiers.mlp import Mlp
from augbench.corpus.pool import RowPool
from augbench.corpus.settings import Evaluation
from augbench.corpus.splits import make_splits
from augbench.engines.hardware import cores
from augbench.experiment.fits import Trainer
from augbench.experiment.outcomes import ArmPredictions
from augbench.experiment.pools import SharedPool
from augbench.experiment.summary import Designs, judge
from augbench.study.arms import Arm
from augbench.transforms import Augment
from benchmarks.timing import row

# Half the distance between the class means: 85% accuracy, and 90% with the second feature.
SIGNAL, SECOND_SIGNAL = 1.036, 0.754
# The correlation of the rival's feature with the baseline's; they disagree on a tenth of rows.
RIVAL = 0.9
NOISE_FEATURES = 4
# A small network, as the simulation takes 120,000 fits.
NETWORK = Mlp(hidden=(16,), input_length=None, learning_rate=0.01, epochs=10, least_updates=200)
BASELINE = Arm(NETWORK)
# Their copies come from `pool_of`, so the augmenter is only a name.
*SEEDS, PLANTED, RIVAL_ARM, CORRUPT = (
    Arm(NETWORK, (Augment(method={"name": "rd", "id": name}, copies=3),))
    for name in (*(f"seed{number}" for number in range(8)), "planted", "rival", "corrupt")
)


def trainer_of(pool, seed=0):
    admitted = np.ones(len(pool.copy), bool)
    return Trainer(lambda _, splits: [SharedPool(pool, admitted, splits)], seed, "cpu")


def pool_of(features, labels, copied_labels=()):
    sources = np.arange(len(labels) + len(copied_labels)) % len(labels)
    copy = np.arange(len(sources)) // len(labels)
    targets = np.eye(2, dtype=np.float32)[np.concatenate([labels, copied_labels]).astype(int)]
    return RowPool(features[sources].astype(np.float32), targets, sources[:, None], copy, copy > 0)


def simulate(rows: int, seed: int):
    """Every arm's outcome, with the labels and splits."""
    rng = np.random.default_rng([rows, seed])
    labels = rng.integers(2, size=rows)
    side, (first, second, other) = 2 * labels - 1, rng.normal(size=(3, rows))
    noise = rng.normal(size=(rows, NOISE_FEATURES))
    plain = np.column_stack([first + SIGNAL * side, np.zeros(rows), noise])
    planted, rival = plain.copy(), plain.copy()
    planted[:, 1] = second + SECOND_SIGNAL * side
    rival[:, 0] = RIVAL * first + np.sqrt(1 - RIVAL**2) * other + SIGNAL * side
    wrong = np.tile(labels, 3) ^ (rng.random(3 * rows) < 0.7)
    pools = {
        **dict.fromkeys([BASELINE, *SEEDS], pool_of(plain, labels)),
        PLANTED: pool_of(planted, labels),
        RIVAL_ARM: pool_of(rival, labels),
        CORRUPT: pool_of(plain, labels, wrong),
    }
    splits = make_splits(labels, np.arange(rows), np.zeros(rows, bool), Evaluation(), seed)
    outcomes = {arm: ArmPredictions() for arm in pools}
    for number, (arm, pool) in enumerate(pools.items()):
        for trained in trainer_of(pool, number).train([arm], splits.each()):
            outcomes[arm].add(trained)
    return outcomes, labels, splits


def study(rows: int, seed: int) -> dict[str, float]:
    outcomes, labels, splits = simulate(rows, seed)
    design = Designs.of(labels, splits).test

    def judged(*arms):
        return judge({arm: outcomes[arm] for arm in (BASELINE, *arms)}, design, "accuracy", 0.02)

    planted, rival = judged(*SEEDS[1:], PLANTED)[-1], judged(RIVAL_ARM)[-1]
    answers = [np.concatenate(outcomes[arm].test) for arm in (BASELINE, PLANTED)]
    return {
        "any `helps` among eight arms that differ in seed": any(
            r.verdict == "helps" for r in judged(*SEEDS)
        ),
        "`helps` for the rival, as the only arm": rival.verdict == "helps",
        "the rival's interval holds 0": rival.gain_low <= 0 <= rival.gain_high,
        "`helps` for the planted gain, as one of eight arms": planted.verdict == "helps",
        "`no useful gain` for the planted gain": planted.verdict == "no useful gain",
        "the planted gain": planted.gain,
        "rows on which it disagrees with the baseline": (answers[0] != answers[1]).mean(),
        "`hurts` for corrupted labels": judged(*SEEDS[1:], CORRUPT)[-1].verdict == "hurts",
    }


def main(studies: int = 200) -> None:
    for rows in (1000, 300):
        totals = Counter()
        for found in Parallel(cores())(delayed(study)(rows, seed) for seed in range(studies)):
            totals.update({name: float(value) for name, value in found.items()})
        for name, total in totals.items():
            row(f"{rows:,} rows", name, f"{100 * total / studies:.1f}%")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
