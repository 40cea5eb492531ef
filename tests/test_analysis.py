import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import (
    accuracy_score,
    brier_score_loss,
    f1_score,
    precision_recall_fscore_support,
)
from sklearn.utils.class_weight import compute_sample_weight

from augbench.experiment.analysis import brier
from augbench.experiment.analysis.intervals import Design, Scores
from augbench.experiment.analysis.metrics import chosen_metric, per_class, score
from augbench.experiment.analysis.verdicts import judged, max_t


def guesses(seed, rows=40, classes=6):
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=rows)
    return truth, np.where(rng.random(rows) < 0.6, truth, rng.integers(classes + 1, size=rows))


@pytest.mark.parametrize("seed", range(10))
def test_scores_equal_scikit_learns(seed):
    truth, predicted = guesses(seed)
    assert score("accuracy", truth, predicted).value == accuracy_score(truth, predicted)
    assert score("macro_f1", truth, predicted).value == pytest.approx(
        f1_score(truth, predicted, average="macro")
    )
    expected = precision_recall_fscore_support(
        truth, predicted, labels=range(8), average=None, zero_division=0
    )
    np.testing.assert_allclose(list(per_class(truth, predicted, 8).values()), expected[:3])


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
def test_influence_gives_the_bootstraps_error(metric):
    truth, predicted = guesses(0, rows=1000)
    draws = np.random.default_rng(1).integers(1000, size=(1500, 1000))
    spread = np.std([score(metric, truth[rows], predicted[rows]).value for rows in draws])
    assert np.linalg.norm(score(metric, truth, predicted).influence) == pytest.approx(
        spread, rel=0.06
    )


def test_the_metric_follows_the_skew():
    assert chosen_metric("auto", np.repeat([0, 1], [30, 10])) == "accuracy"
    assert chosen_metric("auto", np.repeat([0, 1], [31, 10])) == "macro_f1"


def test_the_error_of_grouped_rows_is_that_of_their_groups_means():
    values, units = np.random.default_rng(0).normal(size=400), np.arange(400) // 4
    design = Design(units, units, [np.arange(400)])
    found, means = design.estimate(design.means([values])), values.reshape(-1, 4).mean(axis=1)
    expected = stats.ttest_1samp(means, 0, alternative="greater" if means.mean() > 0 else "less")
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(means, 0).confidence_interval(), abs=1e-3
    )
    assert found.p_value == pytest.approx(expected.pvalue, abs=2e-3)


def test_the_spread_of_the_fits_adds_to_the_error():
    gains, rows = np.random.default_rng(0).normal(0.01, 0.02, 25), np.arange(100)
    found = Design(rows, rows, [rows] * 25).estimate(Scores(gains, np.zeros(100)))
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(gains, 0).confidence_interval()
    )


@pytest.mark.parametrize("runs", [1, 20])
def test_repeating_a_fixed_split_does_not_shrink_the_test_rows_error(runs):
    truth, first = guesses(0, rows=500)
    second = np.where(np.arange(500) % 9 == 0, truth, first)
    design = Design(truth, np.arange(500), [np.arange(500)] * runs)
    gain = design.scores("accuracy", [second] * runs) - design.scores("accuracy", [first] * runs)
    paired = stats.ttest_rel(1.0 * (second == truth), 1.0 * (first == truth)).confidence_interval()
    assert (design.estimate(gain).low, design.estimate(gain).high) == pytest.approx(
        paired, abs=1e-4
    )
    assert design.estimate(gain - gain).p_value == 1


def test_a_perfect_score_on_few_rows_is_not_certain():
    design = Design(np.zeros(40, int), np.arange(40), np.split(np.arange(40), 5))
    perfect = design.estimate(design.scores("accuracy", [np.zeros(8, int)] * 5))
    assert design.score_interval(perfect) == pytest.approx((40 / (40 + 1.96**2), 1), abs=1e-4)


def test_max_t_is_sidaks_for_independent_arms_and_no_correction_for_equal_ones():
    normal, draws = np.array([1.0, 2.5, 2.0]), np.random.default_rng(0).normal(size=(100_000, 3))
    alone = stats.norm.sf(normal)
    assert max_t(normal, draws) == pytest.approx(1 - (1 - alone) ** [1, 3, 2], abs=2e-3)
    assert max_t(normal, draws[:, [0, 0, 0]]) == pytest.approx(alone, abs=2e-3)


def gain_of(mean, seed=0):
    """Its error is 0.01."""
    influence = np.random.default_rng(seed).normal(size=500)
    return Scores(np.array([mean]), 0.01 * influence / np.linalg.norm(influence))


ROWS = Design(np.arange(500), np.arange(500), [np.arange(500)])


@pytest.mark.parametrize(
    ("mean", "expected"),
    [(0.04, "helps"), (-0.04, "hurts"), (0.002, "no useful gain"), (0.018, "cannot tell")],
)
def test_verdicts(mean, expected):
    assert judged([gain_of(mean)], ROWS, 0.02)[0].verdict == expected


def test_arms_that_err_together_cost_less_power():
    alike, apart = ([gain_of(0.021 * (n == 0), n * step) for n in range(8)] for step in (0, 1))
    assert [judged(own, ROWS, 0.02)[0].verdict for own in (alike, apart)] == [
        "helps",
        "cannot tell",
    ]


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
def test_briers_score_is_scikit_learns(metric):
    rng = np.random.default_rng(0)
    chances, labels = rng.dirichlet([1] * 3, 90), np.repeat([0, 1, 2], [60, 20, 10])
    ours = brier.row_losses(chances, labels, brier.class_weights(labels, metric, 3)).mean()
    weights = compute_sample_weight("balanced" if metric == "macro_f1" else None, labels)
    assert ours == pytest.approx(brier_score_loss(labels, chances, sample_weight=weights))
