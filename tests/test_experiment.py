"""Leakage, fairness and the choice of arm, with real fits."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from benchmarks import calibration

from augbench.classifiers import CLASSIFIERS
from augbench.corpus.settings import Evaluation
from augbench.corpus.splits import make_splits
from augbench.corpus.units import find_units
from augbench.engines.encoder import Encoder
from augbench.engines.settings import EncoderSettings
from augbench.experiment import fits
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.choice import Contest
from augbench.experiment.fits import Trainer
from augbench.experiment.summary import judge, summarise
from augbench.report.wording import on_augmentation
from augbench.text.steps import TfidfFilter
from tests.arms import arm, outcome_of, pools_of
from tests.made import tickets
from tests.test_classifiers import small, tiny_encoder  # noqa: F401


def folds_of(labels, units, repeats=1):
    return make_splits(labels, units, np.zeros(len(labels), bool), Evaluation(repeats=repeats), 0)


def noise_with_repeats():
    """200 texts with random labels, each three times in different spellings."""
    texts = tickets(200)["text"].tolist()
    labels = np.tile(np.random.default_rng(0).permutation(200) % 2, 3)
    return texts + [text.upper() for text in texts] + [f"{text} " for text in texts], labels


def accuracy(classifier, method, units, encoder):
    texts, labels = noise_with_repeats()
    model = small(classifier)
    frozen = [encoder.model.name] if model.reads == "both" else []
    pools = pools_of(texts, labels, encoder if model.reads == "vectors" else None, encoders=frozen)
    fits = Trainer(pools).train([arm(model, method, 2)], folds_of(labels, units).each())
    return np.mean([(fit.test.argmax(axis=1) == labels[fit.split.test]).mean() for fit in fits])


@pytest.mark.parametrize(
    ("classifier", "method"),
    [
        *product(("tfidf", "linear", "mlp"), (None, "duplicate", "aeda", "rd", "rs", "ri", "sr")),
        *product(
            [name for name in CLASSIFIERS if name not in ("consensus", "tuned_blend")],
            ["permutation"],
        ),
    ],
)
def test_random_labels_with_repeated_texts_score_at_chance(wordnet, tiny_bert, classifier, method):
    units = find_units(noise_with_repeats()[0])
    # Three standard errors for 200 independent texts.
    assert (
        abs(accuracy(classifier, method, units, Encoder(EncoderSettings(model=tiny_bert))) - 0.5)
        < 0.106
    )


def test_that_check_would_catch_a_leak():
    assert accuracy("tfidf", None, np.arange(600), None) > 0.85


@pytest.mark.parametrize("steps", [(), (TfidfFilter(keep=0.5),)])
def test_a_fit_sees_only_copies_of_its_own_training_rows(steps):
    texts = tickets(35)["text"].tolist()
    texts, labels = texts + texts[:5], np.arange(40) % 35 % 2
    splits = folds_of(labels, find_units(texts)).each()
    found = list(pools_of(texts, labels, steps=steps)(arm("a", "aeda", 2).transforms, splits))
    assert len(found) == (5 if steps else 1)
    for shared in found:
        for split in shared.splits:
            sources = shared.pool.sources[shared.fold(split).visible, 0]
            assert sorted(sources) == sorted([*split.train] * 3)
            held_out = {texts[row] for row in split.held_out}
            assert not held_out & {texts[row] for row in sources}
            if steps:
                assert (
                    shared.steps[0].terms == steps[0].fitted([texts[r] for r in split.train]).terms
                )


def test_verdicts_are_calibrated_in_a_small_simulation():
    """benchmarks/calibration.py is the full one."""
    world = calibration.World(300)
    found = pd.DataFrame([calibration.study(world, seed) for seed in range(40)]).mean()
    assert found["False, of 8"] <= 0.05 and found["Gain found"] >= 0.4
    assert found["Holds the gain"] >= 0.9


def outcome_with(errors, labels, splits):
    """Predictions that are wrong on the first rows."""
    return outcome_of(labels, [s.test for s in splits.each()], np.arange(len(labels)) < errors)


@pytest.mark.parametrize(
    ("errors", "answer", "exported"),
    [(200, "Augmentation hurts here.", None), (50, "Augmentation helps here.", "rd")],
)
def test_the_headline_and_the_export_follow_the_evidence(errors, answer, exported):
    labels = np.arange(500) % 2
    splits = folds_of(labels, np.arange(500))
    counts = {arm("a"): 100, arm("a", "rd"): errors}
    two = {own: outcome_with(count, labels, splits) for own, count in counts.items()}
    summary = summarise(two, labels, splits, "accuracy", 0.02)
    assert (on_augmentation(summary, 0.02).answer, summary.choice) == (answer, arm("a", exported))


def test_an_arm_must_lead_the_best_plain_classifier_by_a_standard_error():
    rows = np.arange(100)

    def chosen(third, start, stop):
        wrong = {arm("a"): (0, 30), arm("b"): (0, 20), third: (start, stop)}
        found = {
            a: outcome_of(rows % 2, [rows], np.isin(rows, range(*n))) for a, n in wrong.items()
        }
        return Contest(found, Design(rows % 2, rows, [rows])).winner()

    assert chosen(arm("a", "x", 1), 10, 28) == arm("b")
    assert chosen(arm("a", "x", 1), 0, 14) == arm("a", "x", 1)
    assert chosen(arm("a", "duplicate", 1), 0, 0) == arm("b")


@pytest.mark.parametrize("refit", [True, False])
def test_validation_rows_choose_a_setting_and_are_then_trained_on(monkeypatch, refit):
    rows, asked, whole = tickets(100), [], CLASSIFIERS["tfidf"].fit
    labels, units = np.arange(100) % 3 % 2, np.arange(100)

    def recorded(self, pool, fits, device):
        asked.extend((pool.sources[fit.rows, 0], fit.validation, fit.fixed) for fit in fits)
        return whole(self, pool, fits, device)

    monkeypatch.setattr(CLASSIFIERS["tfidf"], "fit", recorded)
    split = make_splits(labels, units, units < 0, Evaluation(refit=refit), 0).each()[0]
    [model] = Trainer(pools_of(rows["text"].tolist(), labels)).train([arm("a", "rd", 2)], [split])
    (first, validation, _), (last, _, fixed) = asked[0], asked[-1]
    assert len(validation) == 12 and len(set(first) - set(validation)) == len(set(first)) == 68
    assert (len(set(last)), fixed) == ((80, model.chosen) if refit else (68, None))


def test_an_augmenter_gets_no_credit_for_its_sequences_gain():
    labels = np.arange(500) % 2
    splits = folds_of(labels, np.arange(500), repeats=5)
    errors = {arm("a"): 150, arm("a", sequence="ccl"): 100}
    errors |= {arm("a", "x", 1, 1.0, "ccl"): 99, arm("a", "y", 1, 1.0, "ccl"): 40}
    outcomes = {own: outcome_with(count, labels, splits) for own, count in errors.items()}
    results = judge(outcomes, Design.of(labels, splits), "accuracy", 0.02)
    assert [result.credit for result in results] == [None, "sequence", "sequence", "augmenter"]


def test_a_baseline_judges_a_large_pool_a_part_at_a_time(monkeypatch):
    rows, sizes, whole = tickets(60), [], CLASSIFIERS["tfidf"].probabilities
    trainer = Trainer(pools_of(rows["text"].tolist(), np.arange(60) % 3 % 2))
    splits = folds_of(np.arange(60) % 3 % 2, np.arange(60)).each()[:1]
    plain, model = trainer.train([arm("a"), arm("a", "rd", 2, keep=0.5)], splits)
    drift = fits.label_drift(model, plain.weights)

    def counted(self, weights, features):
        sizes.append(len(features))
        return whole(self, weights, features)

    monkeypatch.setattr(fits, "ROWS_AT_ONCE", 50)
    monkeypatch.setattr(CLASSIFIERS["tfidf"], "probabilities", counted)
    [again] = trainer.train([model.arm], splits, [plain.weights])
    assert again.rows.tolist() == model.rows.tolist()
    assert fits.label_drift(again, plain.weights) == drift and max(sizes) == 50
