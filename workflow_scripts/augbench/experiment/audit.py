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
from augbench.corpus.splits import TEST, TRAIN, UNUSED, VALIDATION, Split, Splits
from augbench.experiment.analysis.metrics import metrics_for, score, score_of_nothing
from augbench.experiment.fits import Trainer, training_rows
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


def leaky_splits(whole: SharedPool, splits: Splits, arm: Arm, seed: int) -> Splits:
    """Real rows keep their places, and each copy takes those of a random row of its class.

    Rows that preprocessing drops are not tested on either, as if they had never been there.
    """
    pool, fold = whole.pool, whole.fold(whole.splits[0])
    present = np.zeros(len(pool.copy), bool)
    present[training_rows(replace(arm, transforms=arm.transforms[:1]), fold)] = True
    strata = pool.strata(np.arange(len(present)))
    roles = np.full((*splits.roles.shape[:2], len(present)), UNUSED, np.uint8)
    for repeat, folds in enumerate(splits.roles):
        rng = np.random.default_rng(seed_from("audit", seed, repeat))
        like = pool.sources[:, 0].copy()
        for stratum in np.unique(strata):
            own = np.flatnonzero(present & (pool.copy > 0) & (strata == stratum))
            like[own] = rng.permutation(like[own])
        roles[repeat][:, present] = folds[:, like[present]]
    return Splits(roles, pool.sources[:, 0], refit=splits.refit)


def audited(trainer: Trainer, splits: Splits, arms: Sequence[Arm]) -> Iterator[Leaky]:
    used = Split.training_on(np.flatnonzero(splits.ever(TRAIN, VALIDATION, TEST)))
    arms = sorted(arms, key=lambda arm: arm.columns.copies)
    [whole] = trainer.pools(arms[-1].transforms, [used])
    # Each copy passes for a real row of its own.
    pool = replace(whole.pool, sources=np.arange(len(whole.pool.copy))[:, None])
    trainer = replace(trainer, pools=lambda _, each: [replace(whole, pool=pool, splits=list(each))])
    for _, group in groupby(arms, lambda arm: arm.columns.copies):
        own = list(group)
        leaky = leaky_splits(whole, splits, own[0], trainer.seed)
        each = leaky.each(own[0].classifier.repeats)
        if not all(len(split.test) for split in each):
            raise UserError(
                "Preprocessing leaves the leak audit a split with no test rows. Lower "
                "min_length's `words`, or use fewer folds."
            )
        truths = [pool.labels(split.test) for split in each]
        scores = {arm: {metric: list[float]() for metric in metrics_for(truths[0])} for arm in own}
        for trained in trainer.train(own, each):
            predicted = trained.decided(trained.test)
            for metric, found in scores[trained.arm].items():
                found.append(score(metric, pool.labels(trained.split.test), predicted).value)
        twinned = np.mean([np.isin(leaky.units[s.test], leaky.units[s.train]).mean() for s in each])
        for arm in own:
            yield Leaky(
                arm=arm, scores=scores[arm], twinned=twinned, nothing=score_of_nothing(truths)
            )
