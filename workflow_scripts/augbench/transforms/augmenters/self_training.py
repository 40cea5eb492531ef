import math

import numpy as np
from pydantic import Field, PositiveFloat

from augbench.classifiers.blend import Blend, centred
from augbench.corpus.pool import Encoded
from augbench.engines.pooling import unit_length
from augbench.engines.settings import EncoderSettings
from augbench.transforms.augmenters.base import NewRows
from augbench.transforms.augmenters.names import Names

NEIGHBOURS, SMOOTHINGS, SHARPNESS, RESCALINGS = 10, 2, 4, 50


class SelfTraining(Names):
    """Adds your unlabelled texts with a teacher's labels, and the rows of `names`."""

    name: str = "self_training"
    #: The settings of the `blend` that labels them. By default those of the study's own.
    teacher: Blend | None = None
    #: The share of each class's texts that is learnt from, the surest first.
    keep: float = Field(0.5, gt=0, le=1)
    #: What they weigh in all, where the labelled rows together weigh 1.
    weight: PositiveFloat = 2
    #: Whether the teacher and the model also get the rows of `names`.
    names: bool = True
    scope = "fold"
    standing = 2

    def frozen_encoders(self) -> tuple[EncoderSettings, ...]:
        return self.teacher.frozen_encoders() if self.teacher else ()

    def rows(self, classes: list[str], unlabelled: list[str]) -> NewRows:
        named = super().rows(classes, unlabelled)
        count = len(named.texts) * self.names
        blank = np.zeros((len(unlabelled), len(classes)), np.float32)
        return NewRows(named.texts[:count] + unlabelled, np.vstack([named.targets[:count], blank]))

    def obstacle(self, classes: list[str], unlabelled: list[str]) -> str:
        return "" if unlabelled else "there are no unlabelled texts."

    def refined(
        self, beliefs: np.ndarray, features: Encoded, shares: np.ndarray, multi_label: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Soft labels in the labelled rows' `shares`, and a mask of those to learn from.

        Taught its own beliefs, a model would learn nothing. The news is in which texts lie close.
        """
        near = _neighbours(features)
        for _ in range(SMOOTHINGS if near.size else 0):
            beliefs = (beliefs + sum(beliefs[one] for one in near.T) / near.shape[1]) / 2
        if multi_label:
            # Each label is a question with two answers.
            beliefs, shares = (np.stack([own, 1 - own], -1) for own in (beliefs, shares))
        labels = beliefs.astype(float).clip(1e-9) ** SHARPNESS
        for _ in range(RESCALINGS):
            labels *= shares / labels.mean(axis=0).clip(1e-30)
            labels /= labels.sum(axis=-1, keepdims=True)
        if multi_label:
            # The surest rows would be those without any label.
            return labels[..., 0].astype(np.float32), np.ones(len(labels), bool)
        return labels.astype(np.float32), _surest(labels, self.keep)


def _surest(labels: np.ndarray, share: float) -> np.ndarray:
    """Of each class, or the common ones would crowd out the others."""
    classes, kept = labels.argmax(axis=1), np.zeros(len(labels), bool)
    for number in np.unique(classes):
        members = np.flatnonzero(classes == number)
        ranked = members[np.argsort(-labels[members, number], kind="stable")]
        kept[ranked[: math.ceil(share * len(members))]] = True
    return kept


def _neighbours(features: Encoded) -> np.ndarray:
    vectors = unit_length(centred(features, np.ones(len(features), bool))[0])
    distances = -vectors @ vectors.T
    np.fill_diagonal(distances, np.inf)
    # In a small pool, the tenth nearest text is of any class.
    count = min(NEIGHBOURS, len(features) // 50)
    return np.argpartition(distances, count, axis=1)[:, :count]
