"""The loss filter and scorers in real fits, vector augmenters, the paper's test and its presets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from augbench.classifiers import sequences
from augbench.classifiers.base import cross_entropy
from augbench.classifiers.mlp import Mlp
from augbench.cli import launch
from augbench.corpus.pool import RowPool
from augbench.engines.encoder import Encoder
from augbench.engines.settings import EncoderSettings
from augbench.experiment.fits import Trainer
from augbench.experiment.pools import SharedPool
from augbench.papers import PAPERS
from augbench.papers.kesgin2024.significance import signed_confidence
from augbench.study.arms import Arm
from augbench.study.loading import load_study, read_settings
from augbench.transforms import TwiceReal
from augbench.workflow.plan import Plan
from tests import made
from tests.arms import arm, pools_of
from tests.test_experiment import folds_of

LABELS = np.arange(200) % 2


def trainer_of(pool, seed=0):
    admitted = np.ones(len(pool.copy), bool)
    return Trainer(lambda _, splits: [SharedPool(pool, admitted, splits)], seed, "cpu")


def pool_of(features, labels, copied_labels=()):
    sources = np.arange(len(labels) + len(copied_labels)) % len(labels)
    copy = np.arange(len(sources)) // len(labels)
    targets = np.eye(2, dtype=np.float32)[np.concatenate([labels, copied_labels]).astype(int)]
    return RowPool(features[sources].astype(np.float32), targets, sources[:, None], copy, copy > 0)


#: One copy of each of 200 rows; every fourth copy has the wrong label.
POOL = pool_of(
    np.random.default_rng(0).normal(size=(200, 4)) + 3 * LABELS[:, None] - 1.5,
    LABELS,
    LABELS ^ (np.arange(200) % 8 < 2),
)
SPLIT = replace(folds_of(LABELS, np.arange(200)), refit=False).each()[0]
NETWORK = Mlp(hidden=(16,), input_length=None, learning_rate=0.01, epochs=10, least_updates=200)


def train(*arms, split=SPLIT, baselines=()):
    return list(trainer_of(POOL).train(arms, [split], baselines))


def test_the_filter_drops_the_mislabelled_copies():
    [trained] = train(arm(NETWORK, "x", 1, 0.5))
    real, copies = trained.rows[trained.rows < 200], trained.rows[trained.rows >= 200]
    assert real.tolist() == SPLIT.train.tolist()
    assert len(copies) == len(real) // 2 and (copies % 8 >= 2).all()


def test_only_the_reference_arm_trains_on_the_reserve():
    split = replace(SPLIT, train=SPLIT.train[:50], reserve=SPLIT.train[50:100])
    plain, twice = train(Arm(NETWORK), Arm(NETWORK, (TwiceReal(),)), split=split)
    assert set(plain.rows) == set(split.train) and set(twice.rows) == {*split.train, *split.reserve}


def test_each_scorer_is_trained_once_and_on_the_right_rows(monkeypatch):
    real = train(arm(NETWORK))[0].weights
    lessons, fits, batches, fit = {}, [], sequences.batches, Mlp.fit
    monkeypatch.setattr(
        sequences,
        "batches",
        lambda name, lesson, *rest: batches(name, lessons.setdefault(name, lesson), *rest),
    )
    monkeypatch.setattr(
        Mlp, "fit", lambda self, pool, own, device: fits.extend(own) or fit(self, pool, own, device)
    )
    arms = [arm(NETWORK, "x", sequence=name) for name in sequences.SEQUENCES]
    results = {own.arm.schedule.sequence: own for own in train(*arms, baselines=[real])}
    assert len(fits) == len(results) == 10

    pool, rows, mixed = POOL, results["vanilla"].rows, results["vanilla"].weights
    for name, scorer in {"cl": mixed, "anticl": mixed, "ccl": mixed, "mccl": real}.items():
        expected = cross_entropy(
            NETWORK.probabilities(scorer, pool.features[rows]), pool.targets[rows]
        )
        np.testing.assert_allclose(lessons[name].losses, expected, atol=1e-4)


def test_without_artificial_rows_mccl_is_ccl_and_adf_is_the_baseline():
    names = ("vanilla", "adf", "ccl", "mccl")
    found = {
        t.arm.columns.sequence: t.test for t in train(*(arm(NETWORK, sequence=s) for s in names))
    }
    np.testing.assert_allclose(found["mccl"], found["ccl"], atol=1e-6)
    np.testing.assert_allclose(found["adf"], found["vanilla"], atol=1e-6)


@pytest.mark.parametrize("sequence", ["vanilla", "ccl"])
def test_the_epoch_audit_is_the_best_of_fits_that_stop_at_each_epoch(sequence):
    noisy = replace(POOL, features=POOL.features + np.random.default_rng(1).normal(0, 4, (400, 4)))
    trainer, scores = trainer_of(replace(noisy, features=noisy.features.astype(np.float32))), []
    split = replace(SPLIT, validation=SPLIT.validation[:0])
    own = arm(NETWORK.model_copy(update={"budget": "epochs", "epochs": 6}), sequence=sequence)
    [plain], [audited] = (replace(trainer, peeks=p).train([own], [split]) for p in (False, True))
    lesson = sequences.Lesson(*np.zeros((2, len(split.train)), int), np.ones(len(split.train)))
    budget, rng, ends = sequences.Budget(32, 6), np.random.default_rng(0), []
    sequences.batches(sequence, lesson, budget, sequences.Curriculum(), rng, ends=ends)
    for updates in ends:
        [stopped] = replace(trainer, fixed={own: updates}).train([own], [split])
        scores.append((stopped.test.argmax(1) == LABELS[split.test]).mean())
    assert audited.best_peek == pytest.approx(max(scores)) and len(set(scores)) > 1
    assert plain.best_peek is None and np.array_equal(plain.test, audited.test)


def test_mixup_blends_vectors_and_labels_of_training_rows_only(tiny_bert):
    labels, encoder = np.arange(60) % 2, Encoder(EncoderSettings(model=tiny_bert))
    pools = pools_of(made.tickets(60)["text"].tolist(), labels, encoder)
    for shared in pools(arm("a", "mixup", 2).transforms, folds_of(labels, np.arange(60)).each()):
        [split], pool = shared.splits, shared.pool
        copies = np.flatnonzero(pool.copy)
        assert len(copies) == 2 * len(split.train) and set(pool.sources[copies].ravel()) == set(
            split.train
        )
        unlike = copies[labels[pool.sources[copies, 0]] != labels[pool.sources[copies, 1]]]
        own, partner = pool.sources[unlike].T
        share = pool.targets[unlike, labels[own]][:, None]
        expected = share * pool.features[own] + (1 - share) * pool.features[partner]
        np.testing.assert_allclose(pool.features[unlike], expected, atol=1e-5)


def test_the_papers_test():
    worse, better = np.random.default_rng(0).normal([[0.70], [0.71]], [[0.01], [0.02]], (2, 20))
    assert signed_confidence(worse, better) == pytest.approx(
        stats.ttest_ind(worse, better, equal_var=False).pvalue - 1
    )
    assert [signed_confidence([0.7] * 3, [other] * 3) for other in (0.7, 0.6)] == [0, 1]


@pytest.mark.parametrize(("name", "datasets"), [("kesgin2024", 10), ("kesgin2024-quick", 2)])
def test_the_presets_hold_the_whole_grid_in_few_jobs(name, datasets):
    file = launch.presets()[name]
    study = load_study(read_settings(file), file)
    assert {row["augmenter"] for row in PAPERS["kesgin2024"].published("times")} == {
        a.id for a in study.augmenters
    }
    assert set(study.datasets) - {"trec"} <= {
        row["dataset"] for row in PAPERS["kesgin2024"].published("heatmap")
    }
    grid = Plan(study).grids["rotten_tomatoes"]["mlp", "gpt2"]
    assert len(study.datasets) == datasets and len(grid.arms()) == 2 * 3 * 10
    assert len(Plan(study).receipts()) < 50 * datasets


def test_a_study_in_the_papers_protocol(tmp_path, tiny_bert, tiny_gpt2, tiny_vectors):
    made.tickets(120).to_csv(tmp_path / "a.csv", index=False)
    settings = read_settings(launch.presets()["kesgin2024-quick"]) | {
        "datasets": {"emotion": {"path": "a.csv"}},
        "augmenters": [
            {"name": "gpt2", "model": tiny_gpt2, "least_tokens": 1, "most_tokens": 2},
            {"name": "w2v", "vectors": tiny_vectors},
            "noise",
            "mixup",
        ],
        "encoder": tiny_bert,
        "copies": [1],
        "sequences": ["vanilla", "adm", "cl", "ccl", "mccl", "short"],
        "output": "results",
    }
    settings["evaluation"] |= {"train": 30, "test": 60, "repeats": 3}
    made.augbench("run", made.write_study(tmp_path, **settings), "--cores", 2)
    board = pd.read_csv(tmp_path / "results" / "leaderboard.csv")
    assert len(board) == 4 * 3 * 6 + 6 + 5 + 1
    audit = pd.read_csv(tmp_path / "results" / "epoch_audit.csv")
    assert len(audit) == len(board) and (audit["best_epoch_score"] >= audit["score"] - 1e-9).all()
    assert (
        len(pd.read_parquet(tmp_path / "results" / "augmented" / "emotion" / "gpt2.parquet")) == 30
    )
    assert (
        "artificial by round" in (tmp_path / "results/logs/train/emotion/mlp/gpt2.log").read_text()
    )
    page = (tmp_path / "results" / "report.html").read_text()
    assert all(
        part in page
        for part in (
            "(Table 3)",
            "(Table 4)",
            "(Table 6)",
            "(Figure 1)",
            "10–0",
            "2477000",
            "Epoch audit",
        )
    )
