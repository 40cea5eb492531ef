import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from augbench.experiment.analysis.intervals import Design, Estimate, Scores
from augbench.experiment.analysis.metrics import chosen_metric, per_class, score
from augbench.experiment.analysis.verdicts import holm, verdict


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


def test_cross_validation_gets_nadeau_and_bengios_interval():
    gains = np.random.default_rng(0).normal(0.01, 0.02, 25)
    design = Design(np.zeros(100), np.arange(100), np.split(np.arange(100), 5) * 5, overlap=0.2)
    found = design.estimate(Scores(gains, np.zeros(100)))
    error = np.sqrt((1 / 25 + 1 / 4) * gains.var(ddof=1))
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, 24, gains.mean(), error))
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(gains.mean()) / error, 24))


@pytest.mark.parametrize("runs", [1, 20])
def test_repeating_a_fixed_split_does_not_shrink_the_test_rows_error(runs):
    truth, first = guesses(0, rows=500)
    second = np.where(np.arange(500) % 9 == 0, truth, first)
    design = Design(truth, np.arange(500), [np.arange(500)] * runs, overlap=0)
    gain = design.scores("accuracy", [second] * runs) - design.scores("accuracy", [first] * runs)
    paired = stats.ttest_rel(1.0 * (second == truth), 1.0 * (first == truth)).confidence_interval()
    assert (design.estimate(gain).low, design.estimate(gain).high) == pytest.approx(
        paired, abs=1e-4
    )
    assert design.estimate(gain - gain).p_value == 1


def test_a_perfect_score_on_few_rows_is_not_certain():
    design = Design(np.zeros(40, int), np.arange(40), np.split(np.arange(40), 5), overlap=0.2)
    perfect = design.estimate(design.scores("accuracy", [np.zeros(8, int)] * 5))
    assert design.score_interval(perfect) == pytest.approx((40 / (40 + 1.96**2), 1), abs=1e-4)


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize(
    ("mean", "error", "p_adjusted", "expected"),
    [
        (0.04, 0.01, 0.01, "helps"),
        (-0.04, 0.01, 0.01, "hurts"),
        (0.002, 0.01, 0.9, "no useful gain"),
        (0.004, 0.01, 0.9, "cannot tell"),
    ],
)
def test_verdicts(mean, error, p_adjusted, expected):
    assert verdict(Estimate(mean, error, 24), p_adjusted, 0.02) == expected
