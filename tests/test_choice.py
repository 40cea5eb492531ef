"""Which arm is exported when the rows say little and when they say much, and what is quoted."""

import numpy as np
import pytest

from augbench.classifiers import CLASSIFIERS
from augbench.common.errors import UserError
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.choice import Contest, best_augmented
from augbench.experiment.summary import summarise
from augbench.study.arms import Arm, Export
from augbench.transforms import AddRows
from tests.arms import arm, outcome_of
from tests.test_experiment import folds_of

LABELS = np.arange(500) % 2
SPLITS = folds_of(LABELS, np.arange(500))
DESIGN = Design.of(LABELS, SPLITS)
BLEND, LINEAR = (Arm(CLASSIFIERS[name]()) for name in ("blend", "linear"))
NAMES, EDITS = Arm(BLEND.classifier, (AddRows(method="names"),)), arm(BLEND.classifier, "rd")


def outcomes(accuracies, seed):
    rng = np.random.default_rng(seed)
    return {
        own: outcome_of(LABELS, DESIGN.parts, rng.random(500) > accuracy)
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
    taken = [Contest(outcomes(accuracies, s), DESIGN).winner() for s in range(40)]
    assert taken.count(expected) >= 35


def test_a_follower_is_not_guided_by_its_own_test_rows():
    design = Design.of(LABELS, folds_of(LABELS, np.arange(500), repeats=5))
    inside = np.isin(np.arange(500), design.parts[0])
    wrong = {EDITS: inside & False, NAMES: inside}
    found = {own: outcome_of(LABELS, design.parts, rows) for own, rows in wrong.items()}
    assert [best_augmented(found, design, split) for split in (0, 1, None)] == [NAMES, EDITS, EDITS]


def test_with_one_test_set_validation_rows_guide_it():
    rows, other = np.arange(500), arm("a", "rs")
    found = {own: outcome_of(LABELS, [rows], rows < (own == other)) for own in (EDITS, other)}
    found[EDITS].validation_losses, found[other].validation_losses = [0.9], [0.5]
    assert best_augmented(found, Design(LABELS, rows, [rows]), 0) == other


def test_the_quote_is_free_of_the_winners_luck():
    """Thirty arms are all right on 70% of new rows."""
    equal = dict.fromkeys((arm(f"c{number}") for number in range(30)), 0.7)
    found = [summarise(outcomes(equal, s), LABELS, SPLITS, "accuracy", 0.02) for s in range(12)]
    assert np.mean([own.result(own.choice).score for own in found]) > 0.735
    assert np.mean([own.quote.score for own in found]) == pytest.approx(0.7, abs=0.012)


def test_the_study_can_overrule_the_choice():
    found = outcomes({LINEAR: 0.9, BLEND: 0.7, EDITS: 0.6}, 0)
    summary = summarise(found, LABELS, SPLITS, "accuracy", 0.02, Export(augmenter="rd"))
    assert summary.choice == EDITS and summary.quote.score == summary.result(EDITS).score
    with pytest.raises(UserError, match="Choose from none"):
        Export(classifier="linear", augmenter="rd").among(found)
