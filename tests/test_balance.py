"""Copies for the rare classes first, and class weights as their control."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from augbench.experiment.analysis.intervals import Design
from augbench.experiment.summary import judge, summarise
from augbench.report.wording import on_augmentation
from augbench.study.arms import Arm
from augbench.transforms import BestOfOthers
from augbench.transforms.balancing import balanced, class_quotas, copies_per_row
from tests import made
from tests.arms import arm
from tests.test_classifiers import CLASSIFIERS, FitRequest, RowPool, real_pool
from tests.test_experiment import folds_of, outcome_with


def test_the_smallest_classes_are_filled_up_to_one_level():
    assert class_quotas(np.array([100, 10, 0, 30]), 1).tolist() == [0, 80, 0, 60]
    assert class_quotas(np.array([100, 10, 30]), 4).tolist() == [133, 223, 203]


@pytest.mark.parametrize("seed", range(10))
def test_the_budget_is_kept_and_spread_evenly_over_a_classs_rows(seed):
    rng = np.random.default_rng(seed)
    classes, copies = rng.choice(5, 300, p=rng.dirichlet([3] * 5)), int(rng.integers(1, 4))
    counts = copies_per_row(classes, copies, balance=True)
    sources = np.concatenate([np.arange(300), np.repeat(np.arange(300), counts)])
    copy = np.concatenate([np.zeros(300, int), *(np.arange(1, n + 1) for n in counts)])
    kept = balanced(classes[sources], copy, copies)
    per_row, sizes = np.bincount(sources[kept]), np.bincount(classes[sources[kept]])
    assert kept[:300].all() and abs(kept.sum() - 300 * (1 + copies)) <= 3
    assert all(np.ptp(per_row[classes == label]) <= 1 for label in range(5))
    assert np.ptp(sizes[sizes > np.bincount(classes)]) <= 1


def test_the_control_is_scikit_learns_balanced_class_weights():
    real, test = real_pool("vectors"), np.arange(120, 150)
    train = np.array([row for row in range(90) if row % 3 == 0 or row < 20])
    labels = real.labels(train)
    extra = np.repeat(train, copies_per_row(labels, 3, balance=True))
    every, copy = np.concatenate([np.arange(150), extra]), np.repeat([0, 1], [150, len(extra)])
    pool = RowPool(real.features[every], real.targets[every], every[:, None], copy, copy < 0)
    rows = np.concatenate([train, 150 + np.arange(len(extra))])
    rows = rows[balanced(pool.labels(rows), copy[rows], 3)]
    [ours] = CLASSIFIERS["linear"](c=[4]).fit(
        pool, [FitRequest(rows, test[:0], test, 0, balanced=True)], "cpu"
    )
    features = real.features / np.sqrt(real.features[train].var(axis=0).sum())
    model = LogisticRegression(alpha=1 / 4, class_weight="balanced", tol=1e-8, max_iter=2000)
    expected = model.fit(features[train], labels).predict_proba(features[test])
    np.testing.assert_allclose(ours.probabilities, expected, atol=5e-3)


def test_an_augmenter_must_beat_the_weights_to_get_the_credit():
    labels = np.arange(500) % 2
    splits = folds_of(labels, np.arange(500), repeats=3)
    errors = {
        arm("a"): 150,
        arm("a", "class_weights", balance=True): 100,
        arm("a", "x", balance=True): 99,
        arm("a", "y", balance=True): 40,
    }
    outcomes = {own: outcome_with(count, labels, splits) for own, count in errors.items()}
    results = judge(outcomes, Design.of(labels, splits), "accuracy", 0.02)
    assert [r.credit for r in results] == [None, "class weights", "class weights", "augmenter"]


@pytest.mark.parametrize(
    ("other", "credit"),
    [
        (arm("a", "class_weights", balance=True), "class weights"),
        (arm("a", "x", balance=True), "class weights"),
        (arm("a", "x", 1, sequence="ccl"), "sequence"),
        (arm("a", "x", 1), "augmenter"),
    ],
)
def test_a_classifier_that_follows_the_others_credits_what_it_took(other, credit):
    labels = np.arange(500) % 2
    splits = folds_of(labels, np.arange(500))
    follower = Arm(arm("b").classifier, (BestOfOthers(),))
    errors = {arm("a"): 150, other: 150, arm("b"): 150, follower: 50}
    outcomes = {own: outcome_with(count, labels, splits) for own, count in errors.items()}
    outcomes[follower].taken = [other] * 5
    summary = summarise(outcomes, labels, splits, "accuracy", 0.02)
    assert summary.results[-1].credit == credit
    helps = on_augmentation(summary, 0.02).answer == "Augmentation helps here."
    assert helps == (credit == "augmenter")


def test_a_balanced_study(tmp_path):
    rows = made.tickets(240)
    rows = rows[(rows["label"] == "access") | (rows.index < 36)]
    rows.to_csv(tmp_path / "a.csv", index=False)
    settings = {"augmenters": ["rd"], "copies": [1], "classifiers": ["tfidf"], "balance": True}
    evaluation = {"folds": 3, "repeats": 1, "leak_audit": True}
    made.augbench(
        "run",
        made.write_study(
            tmp_path, datasets={"a": {"path": "a.csv"}}, evaluation=evaluation, **settings
        ),
    )
    copies = pd.read_parquet(tmp_path / "results/augmented/a/rd.parquet")
    assert copies["label"].value_counts().to_dict() == {"shipping": 60, "billing": 60}
    board = pd.read_csv(tmp_path / "results/leaderboard.csv")
    assert set(board["augmenter"]) == {"none", "class_weights", "rd"}
