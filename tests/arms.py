"""Arms and rows for tests that fit or judge without a study."""

import numpy as np
import pandas as pd

from augbench.classifiers.sequences import Schedule
from augbench.classifiers.tfidf import Tfidf
from augbench.experiment.outcomes import ArmPredictions
from augbench.experiment.pools import PoolBuilder, PreparedRows
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.transforms import Augment, LossFilter
from augbench.transforms.augmenters import AUGMENTERS
from augbench.transforms.augmenters.generation import augment_rows


def arm(classifier, augmenter=None, copies=1, keep=1.0, sequence="vanilla", balance=False):
    """A name that is no classifier's or augmenter's is the id of a stand-in."""
    if isinstance(classifier, str):
        classifier = Tfidf(id=classifier)
    if isinstance(augmenter, str) and augmenter not in AUGMENTERS:
        augmenter = {"name": "duplicate" if augmenter == "class_weights" else "rd", "id": augmenter}
    added = [Augment(method=augmenter, copies=copies, balance=balance)] if augmenter else []
    filters = [LossFilter(keep=keep)] * (keep < 1)
    return Arm(classifier, (*added, *filters), Schedule(sequence=sequence))


def outcome_of(labels, parts, wrong):
    """An arm that is sure of its answers. `wrong` is a mask of rows."""
    return ArmPredictions(
        [labels[rows] ^ wrong[rows] for rows in parts],
        [2.0 * wrong[rows] for rows in parts],
        chosen=[1] * len(parts),
        validation_losses=[np.nan] * len(parts),
    )


def pools_of(texts, labels, encoder=None, classes=("a", "b"), translations=None, **recipe):
    """Each row augmenter gives two copies."""

    def copies_by(method):
        rows = pd.DataFrame({"row_id": range(len(texts)), "text": texts, "label": labels})
        made = augment_rows(AUGMENTERS[method](), rows, 2, 0, stored=False).frame
        return made.assign(source=made["source_id"])

    known = (texts, labels, list(classes), np.ones(len(texts), bool))
    rows = PreparedRows(*known, copies_by, translations)
    return PoolBuilder(rows, Recipe(**recipe), encoder)
