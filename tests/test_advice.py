"""The learning curve, suspect labels and confusions."""

import numpy as np
import pytest

from augbench.corpus.labels import class_numbers
from augbench.experiment.advice import confusions, learning_curve, suspects
from augbench.experiment.analysis.curves import Curve
from augbench.experiment.analysis.wrong_labels import wrong_labels
from augbench.experiment.fits import Trainer
from augbench.experiment.outcomes import Collector
from tests import made
from tests.arms import arm, pools_of
from tests.test_experiment import folds_of


def test_a_gain_is_put_in_rows_by_the_power_law():
    curve = Curve(rows=[100, 200, 400], scores=[1 - 4 / rows**0.5 for rows in (100, 200, 400)])
    assert curve.gain_from_doubling() == pytest.approx(4 / 400**0.5 - 4 / 800**0.5)
    assert curve.worth(4 / 400**0.5 - 4 / 440**0.5) == pytest.approx(0.1)
    assert curve.worth(0.1) == np.inf
    assert not Curve(rows=[100, 200, 400], scores=[0.8, 0.81, 0.8]).rises


def studied(rows, labels, classes):
    pools = pools_of(rows["text"].tolist(), labels, classes=classes)
    splits, seen = folds_of(labels, np.arange(len(rows))), []
    trainer = Trainer(lambda transforms, own: seen.append(own) or pools(transforms, own))
    collector = Collector(labels, "accuracy")
    for trained in trainer.train([arm("tfidf")], splits.each()):
        collector.add(trained)
    return collector.finished(), splits, trainer, seen


@pytest.mark.parametrize("make", [made.tickets, made.multi_label_tickets])
def test_planted_wrong_labels_come_first_and_are_the_commonest_confusion(make):
    rows = make(400)
    planted = rows.index[rows["label"].map(lambda own: own in ("access", ["access"]))][:10]
    wrong = "billing" if make is made.tickets else ["billing"]
    classes, labels = class_numbers(
        [wrong if n in planted else own for n, own in rows["label"].items()]
    )
    outcome, splits, *_ = studied(rows, labels, classes)
    first = suspects([outcome], labels, classes, splits)[:10].query("position in @planted")
    assert sum("access" in own for own in first["suggestion"]) >= 7
    top = confusions(outcome, labels, classes, splits)[0]
    assert (top.label, top.taken_for) == ("billing", "access") and set(top.examples) <= set(planted)


def test_a_class_that_is_rare_or_hard_is_not_accused_as_a_whole():
    labels = np.repeat([0, 1], [95, 5])
    rare = np.random.default_rng(0).uniform(0.03, 0.07, 100)
    rare[0], rare[99] = 0.9, 0.001
    rows, beliefs, better = wrong_labels(np.column_stack([1 - rare, rare]), labels)
    assert (rows.tolist(), better.tolist()) == ([99, 0], [0, 1])
    assert beliefs == pytest.approx([0.001, 0.1])


def test_the_curve_trains_on_nested_parts_of_each_splits_own_rows():
    rows = made.tickets(90)
    classes, labels = class_numbers(rows["label"])
    outcome, splits, trainer, seen = studied(rows, labels, classes)
    curve = learning_curve(trainer, arm("tfidf"), outcome, labels, splits)
    assert curve.rows == [18, 36, 72] and curve.scores == sorted(curve.scores) and curve.rises
    for whole, quarter, half in zip(*seen, strict=True):
        assert set(quarter.train) < set(half.train) < set(whole.train)
        assert (quarter.test == whole.test).all()
