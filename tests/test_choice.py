"""Which arm is exported when validation rows say little, and when they say much."""

import numpy as np
import pytest

from augbench.classifiers import CLASSIFIERS
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.choice import best_augmented, choose
from augbench.experiment.outcomes import ArmPredictions
from augbench.study.arms import Arm
from augbench.transforms import AddRows
from tests.arms import arm

LABELS = np.arange(500) % 2
DESIGN = Design(LABELS, np.arange(500), np.split(np.arange(500), 5), 0.2, ())
BLEND, LINEAR = (Arm(CLASSIFIERS[name]()) for name in ("blend", "linear"))
NAMES, EDITS = Arm(BLEND.classifier, (AddRows(method="names"),)), arm(BLEND.classifier, "rd")


def outcomes(accuracies, seed):
    rng = np.random.default_rng(seed)
    return {
        own: ArmPredictions(np.split(LABELS ^ (rng.random(500) > accuracy), 5))
        for own, accuracy in accuracies.items()
    }


@pytest.mark.parametrize(
    ("accuracies", "expected"),
    [
        ({LINEAR: 0.7, BLEND: 0.7, EDITS: 0.7, NAMES: 0.7}, NAMES),
        ({LINEAR: 0.7, BLEND: 0.7, EDITS: 0.7}, BLEND),
        ({LINEAR: 0.92, BLEND: 0.7, NAMES: 0.7}, LINEAR),
        ({BLEND: 0.92, NAMES: 0.7}, BLEND),
    ],
)
def test_what_gains_on_most_data_is_taken_unless_it_is_clearly_beaten(accuracies, expected):
    taken = [choose(outcomes(accuracies, s), DESIGN, "accuracy", range(5)) for s in range(40)]
    assert taken.count(expected) >= 35


def test_a_follower_takes_it_too_as_does_a_study_without_validation_rows():
    found = outcomes({EDITS: 0.72, NAMES: 0.7}, 0)
    assert best_augmented(found, DESIGN, "accuracy", [0]) == NAMES
    assert choose(outcomes({LINEAR: 1, BLEND: 0, NAMES: 0}, 0), DESIGN, "accuracy", []) == NAMES
