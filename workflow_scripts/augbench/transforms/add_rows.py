"""Adds rows that are copies of none: the classes' names, and texts that a teacher labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from augbench.classifiers.base import FitRequest
from augbench.corpus.pool import RowPool
from augbench.transforms.augment import Augment
from augbench.transforms.augmenters.base import Augmenter, RowMaker
from augbench.transforms.augmenters.self_training import SelfTraining
from augbench.transforms.base import Supplies

#: In real rows.
NAME_WEIGHT = 2


class AddRows(Augment):
    name: str = "add_rows"
    copies: int = 1

    def words(self) -> str:
        return self.method.id

    def add_before_steps(self, pool: RowPool, supplies: Supplies) -> RowPool:
        """Unlabelled texts weigh nothing until they are labelled."""
        assert isinstance(self.method, RowMaker)
        texts, targets = self.method.rows(supplies.classes, supplies.unlabelled)
        texts = np.array(supplies.preprocess(texts), object)
        return pool.with_own_rows(texts, targets, NAME_WEIGHT * targets.any(axis=1))

    def add_texts(self, pool: RowPool, supplies: Supplies) -> RowPool:
        method, train = self.method, supplies.train
        if not isinstance(method, SelfTraining) or not supplies.usable.any():
            return pool
        assert method.teacher is not None and pool.weights is not None
        features = supplies.encoded(pool.features, method.frozen_encoders())
        taught = len(pool.copy) - len(supplies.usable) + np.flatnonzero(supplies.usable)
        request = FitRequest(pool.visible(train), train[:0], taught, supplies.seed)
        [output] = method.teacher.fit(replace(pool, features=features), [request], supplies.device)
        targets, weights = pool.targets.copy(), pool.weights.copy()
        known = (features[taught], targets[train].mean(axis=0), pool.multi_label)
        targets[taught], kept = method.refined(output.probabilities, *known)
        # A guessed label never counts for more than a given one.
        weights[taught[kept]] = min(method.weight * len(train) / kept.sum(), 1)
        return replace(pool, targets=targets, weights=weights, taught_by=train)


def adding(method: Augmenter, **how: Any) -> Augment:
    """The transform that adds this augmenter's rows. `how` is for one that makes copies."""
    return AddRows(method=method) if isinstance(method, RowMaker) else Augment(method=method, **how)
