"""The leak audit: what each arm would seem to score if all rows were augmented before the split.

This is the one place that lets a fit see copies of its test rows. Only the report reads it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from pydantic import BaseModel

from augbench.common.errors import UserError
from augbench.corpus.labels import Metric
from augbench.corpus.splits import UNUSED, Splits
from augbench.experiment.analysis.metrics import metrics_for, score, score_of_nothing
from augbench.experiment.fits import Trainer
from augbench.experiment.pools import SharedPool
from augbench.storage.hashing import seed_from
from augbench.study.arms import Arm


class Leaky(BaseModel):
    arm: Arm
    #: Each metric on each split.
    scores: dict[Metric, list[float]]
    #: The share of test rows whose source, copy or sibling is trained on.
    twinned: float
    #: The per-label accuracy of predicting no label, if multi-label.
    nothing: float | None


class Audit(BaseModel):
    arms: list[Leaky]


def leaky_splits(ground: SharedPool, splits: Splits, copies: int, seed: int) -> Splits:
    """Real rows keep their places, and each copy takes those of a random row of its class.

    Rows that preprocessing drops are not tested on either, as if they had never been there.
    """
    pool = ground.pool
    present = np.zeros(len(pool.copy), bool)
    present[ground.with_copies(ground.rows(ground.splits[0]), copies)] = True
    strata = pool.strata(np.arange(len(present)))
    roles = np.full((*splits.roles.shape[:2], len(present)), UNUSED, np.uint8)
    for repeat, folds in enumerate(splits.roles):
        rng = np.random.default_rng(seed_from("audit", seed, repeat))
        like = pool.sources[:, 0].copy()
        for stratum in np.unique(strata):
            own = np.flatnonzero(present & (pool.copy > 0) & (strata == stratum))
            like[own] = rng.permutation(like[own])
        roles[repeat][:, present] = folds[:, like[present]]
    return Splits(roles, pool.sources[:, 0])


def audited(trainer: Trainer, splits: Splits, arms: Sequence[Arm]) -> Iterator[Leaky]:
    """The trainer's ground must have been built with every row as a training row."""
    whole = trainer.ground
    pool = replace(whole.pool, sources=np.arange(len(whole.pool.copy))[:, None])
    for copies, group in groupby(sorted(arms, key=lambda arm: arm.copies), lambda arm: arm.copies):
        own, leaky = list(group), leaky_splits(whole, splits, copies, trainer.seed)
        each = leaky.each(trainer.classifier.repeats)
        if not all(len(split.test) for split in each):
            raise UserError(
                "Preprocessing leaves the leak audit a split with no test rows. Lower "
                "min_length's `words`, or use fewer folds."
            )
        fitter = replace(trainer, ground=replace(whole, pool=pool, splits=each))
        if any(arm.needs_real_scorer for arm in own):
            fitter = replace(fitter, baselines=[t.weights for t in fitter.train([own[0].baseline])])
        truths = [pool.labels(split.test) for split in each]
        scores = {arm: {metric: list[float]() for metric in metrics_for(truths[0])} for arm in own}
        for trained in fitter.train(own):
            predicted = trained.decided(trained.test)
            for metric, found in scores[trained.arm].items():
                found.append(score(metric, truths[trained.split], predicted).value)
        twinned = np.mean([np.isin(leaky.units[s.test], leaky.units[s.train]).mean() for s in each])
        for arm in own:
            yield Leaky(
                arm=arm, scores=scores[arm], twinned=twinned, nothing=score_of_nothing(truths)
            )
