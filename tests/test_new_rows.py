"""`names` and `self_training`: their rows, their weights, and that they leak nothing."""

import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import augbench
from augbench.classifiers import CLASSIFIERS
from augbench.classifiers.blend import Blend
from augbench.classifiers.logistic import shared_weights
from augbench.corpus import gathering
from augbench.corpus.dataset import prepare
from augbench.corpus.labels import class_numbers
from augbench.corpus.pool import Encoded
from augbench.corpus.settings import Evaluation, Origin
from augbench.corpus.splits import Split
from augbench.corpus.unlabelled import Unlabelled
from augbench.experiment.fits import Trainer, _batches
from augbench.experiment.pools import PoolBuilder, PreparedRows
from augbench.storage.downloads.catalog import datasets
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.study.schema import Dataset
from augbench.transforms import AddRows
from augbench.transforms.augmenters.names import Names, in_words
from augbench.transforms.augmenters.self_training import SelfTraining
from tests import made
from tests.test_classifiers import fit_of
from tests.test_leaks import prose

SPLIT = Split(0, 0, *np.split(np.arange(60), [12, 20]))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *(("card_arrival", "card arrival"), ("OfficeHolder", "Office Holder"), ("cat", "cat")),
        *(("Sci/Tech", "Sci Tech"), ("Rückgabe", "Rückgabe"), ("退款", "退款"), ("SPAM", "SPAM")),
        *((code, "") for code in ("0", "c17", "LABEL_1", "class 3", "cat_2", "A", "-1", "True")),
    ],
)
def test_a_name_becomes_words_unless_it_is_a_code(name, words):
    assert in_words(name) == words


def test_descriptions_are_rows_too_and_stand_in_for_codes():
    described = Names(descriptions={"ENTY": "a thing", "Billing": "fees", 7: "lost parcels"})
    texts, targets = described.rows(["7", "ENTY", "billing", "x1"], [])
    assert texts == ["lost parcels", "a thing", "billing", "fees"]
    assert targets.argmax(axis=1).tolist() == [0, 1, 2, 2]
    assert "codes" in Names().obstacle(["0", "1", "other"], [])


@pytest.mark.parametrize("name", ["trec", "ag_news", "dbpedia_14", "cr", "subj", "sst1", "imdb"])
def test_the_catalogue_says_what_its_codes_mean(name):
    meanings = Dataset(**datasets()[name].read).descriptions
    assert len(Names(descriptions=meanings).rows(list(meanings), []).texts) == len(meanings) > 1


def builder(rows, unlabelled=(), near=None, **recipe):
    classes, labels = class_numbers(rows["label"])
    frame = pd.DataFrame({"text": list(unlabelled), "near": near or [[]] * len(unlabelled)})
    known = (rows["text"].tolist(), labels, classes, np.ones(len(rows), bool), None)
    return PoolBuilder(PreparedRows(*known, unlabelled=Unlabelled(frame)), Recipe(**recipe))


@pytest.fixture
def self_training(tiny_bert):
    return (AddRows(method=SelfTraining(teacher=Blend(encoders=[tiny_bert]))),)


def test_a_name_teaches_a_word_that_no_row_has_and_survives_min_length():
    rows, arm = made.tickets(60), Arm(CLASSIFIERS["tfidf"](), (AddRows(method=Names()),))
    [model] = Trainer(builder(rows, steps=["min_length"])).train([arm], [SPLIT])
    found = arm.classifier.probabilities(model.weights, np.array(sorted(made.TOPICS), object))
    assert found.argmax(axis=1).tolist() == [0, 1, 2]
    assert shared_weights(model.shared.pool, fit_of(model.rows))[1].tolist() == [1] * 12 + [2] * 3


@pytest.mark.parametrize("source", [made.tickets, made.multi_label_tickets])
def test_the_teacher_labels_well_in_the_training_rows_shares(self_training, source):
    rows, others = source(60), source(300, seed=1)
    split = Split.training_on(np.arange(45))
    [shared] = builder(rows, others["text"])(self_training, [split])
    pool, own = shared.pool, np.arange(63, 363)
    right = pool.labels(own) == class_numbers(others["label"])[1]
    assert right[pool.weights[own] > 0].mean() > 0.75
    np.testing.assert_allclose(pool.targets[own].mean(0), pool.targets[:45].mean(0), atol=0.01)
    assert pool.weights[own].sum() == pytest.approx(2 * 45)


def test_it_gains_from_where_the_unlabelled_texts_lie():
    """The teacher is right about three texts in four, and its mistakes are scattered."""
    rng, truth = np.random.default_rng(0), np.arange(600) % 2
    vectors = (rng.normal(size=(600, 5)) + 6 * truth[:, None]).astype(np.float32)
    said = np.where(rng.random(600) < 0.75, truth, 1 - truth)
    features, beliefs = Encoded(np.full(600, "", object), (vectors,)), 0.3 + 0.4 * np.eye(2)[said]
    labels, kept = SelfTraining().refined(beliefs, features, np.array([0.5, 0.5]), False)
    assert (labels.argmax(axis=1) == truth).mean() > 0.88
    assert (labels.argmax(axis=1) == truth)[kept].mean() > 0.98 and 300 <= kept.sum() <= 301


def test_no_fit_sees_a_text_near_its_held_out_rows_or_a_teacher_that_saw_them(self_training):
    rows, others = made.tickets(60), made.tickets(30, seed=1)["text"]
    near = [[0], [15], [3, 40], *[[]] * 27]
    self_training = [AddRows(method=self_training[0].method.model_copy(update={"keep": 1}))]
    [shared] = builder(rows, others, near)(self_training, [SPLIT])
    seen = shared.fold(SPLIT).visible
    assert set(range(63, 93)) - set(seen) == {64, 65}

    wrong = rows.assign(label=[*rows["label"][:12], *["billing"] * 48])
    [other] = builder(wrong, others, near)(self_training, [SPLIT])
    np.testing.assert_equal(other.pool.targets[seen], shared.pool.targets[seen])
    with pytest.raises(ValueError, match="teacher"):
        shared.fold(replace(SPLIT, train=SPLIT.train[1:]))


def test_a_network_meets_each_row_as_often_as_it_weighs(self_training):
    [shared] = builder(made.tickets(60), made.tickets(240, 1)["text"])(self_training, [SPLIT])
    rows, arm = shared.fold(SPLIT).visible, Arm(CLASSIFIERS["mlp"](), self_training)
    met = rows[_batches(arm, shared.pool, rows, None, 0, False)]
    assert ((met < 60).mean(), (met >= 63).mean()) == pytest.approx((12 / 42, 24 / 42), abs=0.01)


def read(folder, rows, more=None, **origin):
    rows.to_json(folder / "a.jsonl", orient="records", lines=True)
    if more:
        origin["unlabelled"] = folder / "more.txt"
        origin["unlabelled"].write_text("\n".join(more), encoding="utf-8")
    return prepare(Origin(path=folder / "a.jsonl", **origin), Evaluation(), 0)


def test_unlabelled_texts_come_from_both_files_with_the_rows_that_they_are_near(tmp_path):
    texts = prose(66, 0)
    labels, groups = ["a", "b"] * 30 + [None] * 3, [*range(61), 9, 62]
    rows = pd.DataFrame({"text": texts[:63], "label": labels, "who": groups})
    more = [f"RT @x: {texts[4]}", texts[5].upper(), f"3 apples, {texts[64]}", texts[62]]
    found = read(tmp_path, rows, more, group="who")
    near = dict(zip(found.unlabelled.texts, found.unlabelled.frame["near"], strict=True))
    assert near == {texts[60]: [], texts[61]: [9], texts[62]: [], more[0]: [4], more[2]: []}
    assert "Left out 1 unlabelled text that a labelled row has." in found.notes


def test_a_file_with_two_columns_of_prose_is_refused_with_its_own_fix(tmp_path):
    pd.DataFrame({"a": prose(9, 0), "b": prose(9, 1)}).to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(augbench.UserError, match="name that it has in the labelled file"):
        read(tmp_path, made.tickets(30), unlabelled=tmp_path / "b.csv")


def test_a_multi_label_row_without_labels_is_labelled(tmp_path):
    found = read(tmp_path, made.multi_label_tickets(60))
    assert [] in found.rows["label"].tolist() and not found.unlabelled.texts


def test_a_large_pool_is_sampled_and_later_rows_can_be_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(gathering, "MOST_TEXTS", 20)
    days = [f"2024-{month:02}-15" for month in range(1, 11)] * 7
    rows = pd.DataFrame({"text": prose(70, 0), "label": ["a", "b"] * 20 + [None] * 30, "day": days})
    found = read(tmp_path, rows)
    assert "Sampled 20 of 30 unlabelled texts." in found.notes
    older = set(rows["text"][rows["day"] < "2024-06"]) & set(found.unlabelled.texts)
    assert set(found.unlabelled.before(np.datetime64("2024-06-01")).texts) == older != set()


def test_the_command_takes_them_and_writes_their_labels(tmp_path, tiny_bert):
    made.tickets(45).to_csv(tmp_path / "a.csv", index=False)
    others = made.tickets(200, seed=1)
    others[["text"]].to_excel(tmp_path / "more.xlsx", index=False)
    (tmp_path / "out").mkdir()
    settings = {"augmenters": ["self_training"], "classifiers": ["blend", "linear"]}
    settings |= {"encoder": tiny_bert, "evaluation": {"repeats": 1, "leak_audit": True}}
    options, own = ("--out", "out", "--quick", "--unlabelled", "more.xlsx"), {"path": "../a.csv"}
    made.write_study(tmp_path / "out", datasets={"a": own})
    refusal = made.augbench("run", "a.csv", *options, cwd=tmp_path, fails=True)
    assert "--unlabelled needs `self_training`" in refusal
    made.write_study(tmp_path / "out", datasets={"a": own}, **settings)
    printed = made.augbench("run", "a.csv", *options, cwd=tmp_path)
    assert "Model: blend, self_training" in printed and "--unlabelled" not in printed
    labelled = pd.read_parquet(tmp_path / "out/results/augmented/a/self_training.parquet")
    both = labelled.merge(others, on="text")
    assert 100 <= len(both) <= 103 and (both["label_x"] == both["label_y"]).mean() > 0.8
    model, new = augbench.load(tmp_path / "out/results/models/a"), made.tickets(60, seed=2)
    assert (
        (model.predict(new["text"]) == new["label"]).mean() > model.card.training["score_low"] > 0.5
    )


def test_on_random_labels_nothing_helps_though_the_test_rows_are_supplied(tmp_path, tiny_bert):
    texts = prose(100, 3)
    rows = pd.DataFrame({"text": texts, "label": random.Random(0).sample(["c1", "c2"] * 50, 100)})
    rows.to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "more.txt").write_text(
        "\n".join([*texts, *(f"{t} ok" for t in texts), *prose(50, 4)])
    )
    file = made.write_study(
        tmp_path,
        datasets={"a": {"path": "a.csv", "unlabelled": "more.txt"}},
        augmenters=["names", "self_training"],
        classifiers=["blend"],
        encoder=tiny_bert,
        evaluation={"repeats": 1},
    )
    printed = made.augbench("run", file)
    assert "No model is shown to beat" in printed and "Left out names: the classes'" in printed
    board = pd.read_csv(tmp_path / "results/leaderboard.csv")
    assert set(board["augmenter"]) == {"none", "self_training"} and board["score"].max() < 0.6
    assert "helps" not in set(board["verdict"])


def test_augment_says_that_they_need_a_study():
    with pytest.raises(augbench.UserError, match="makes new rows, not copies"):
        augbench.augment(["my card"], "names")
