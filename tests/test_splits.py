import numpy as np
import pandas as pd
import pytest

from augbench.common.errors import UserError
from augbench.corpus.dataset import prepare
from augbench.corpus.settings import Evaluation, Origin
from augbench.corpus.splits import make_splits
from augbench.corpus.units import find_units
from tests.made import tickets


def prepared(tmp_path, frame, evaluation=None, **origin):
    frame.to_csv(tmp_path / "a.csv", index=False)
    return prepare(Origin(path=tmp_path / "a.csv", **origin), Evaluation(**evaluation or {}), 0)


def test_units_join_equal_texts_and_groups_transitively():
    texts = ["Hello, world", "hello  WORLD!", "other", "third", "???", "!!!"]
    units = find_units(texts, ["", "g", "g", "", "", ""])
    assert units[0] == units[1] == units[2] and len(set(units)) == 4


@pytest.mark.parametrize("design", [{"folds": 4}, {"train": 60, "test": 50}, {"split": "given"}])
@pytest.mark.parametrize("seed", range(15))
def test_no_unit_is_ever_divided(design, seed):
    rng = np.random.default_rng(seed)
    labels, given = rng.choice(3, 150, p=[0.6, 0.3, 0.1]), np.arange(150) >= 120
    units = np.unique(rng.integers(140, size=150), return_inverse=True)[1]
    splits = make_splits(labels, units, given, Evaluation(**design, repeats=2), seed)
    for split in splits.each():
        sides = [
            set(units[rows])
            for rows in (np.setdiff1d(split.train, split.validation), split.validation, split.test)
        ]
        assert all(sides) and sum(map(len, sides)) == len(set.union(*sides))
        if "split" in design:
            assert split.test.tolist() == list(range(120, 150))


def test_folds_test_each_row_once_and_keep_the_classes_proportions():
    labels = np.repeat([0, 1, 2], [100, 45, 5])
    splits = make_splits(labels, np.arange(150), np.zeros(150, bool), Evaluation(), 0).each()
    assert len(splits) == 25 and len({split.test.tobytes() for split in splits}) == 25
    assert sorted(np.concatenate([split.test for split in splits[:5]])) == list(range(150))
    for split in splits:
        assert np.bincount(labels[split.test]).tolist() == [20, 9, 1]
        assert len(split.validation) == 18 and set(labels[split.train]) == {0, 1, 2}


@pytest.mark.parametrize("resample", [True, False])
def test_samples_have_the_sizes_asked_for(resample):
    labels, design = (
        np.arange(300) % 3,
        Evaluation(train=60, test=90, resample=resample, twice_real=True),
    )
    splits = make_splits(labels, np.arange(300), np.zeros(300, bool), design, 0).each()
    assert {(len(s.train), len(s.test), len(s.reserve)) for s in splits} == {(60, 90, 60)}
    assert len({split.test.tobytes() for split in splits}) == (5 if resample else 1)


def test_a_sample_keeps_row_ids_rare_classes_and_most_rows_as_the_file_grows(tmp_path):
    frame = tickets(620)
    frame.loc[:5, "label"] = "rare"
    rows = prepared(tmp_path, frame[:600], sample=100).rows
    assert len(rows) == 100 and (rows["label"] == "rare").sum() == 5
    assert rows["text"].tolist() == frame["text"][rows["row_id"]].tolist()
    assert (
        len(set(prepared(tmp_path, frame, sample=100).rows["row_id"]) - set(rows["row_id"])) <= 10
    )


def test_training_rows_that_repeat_a_given_test_row_are_left_out(tmp_path):
    frame = tickets(60)
    frame[38:].to_csv(tmp_path / "test.csv", index=False)
    found = prepared(tmp_path, frame[:40], {"split": "given"}, test=tmp_path / "test.csv")
    split = found.splits.each()[0]
    assert split.train.tolist() == list(range(38))
    assert found.rows["row_id"].is_unique and "Left 2 rows out" in found.notes[-1]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["a"] * 12, "only one class, 'a'"),
        (["a", "b", "c"] * 4, "5 folds need 5 rows.*'b' has 4"),
    ],
)
def test_too_few_classes_or_rows_are_refused(tmp_path, labels, cause):
    with pytest.raises(UserError, match=cause):
        prepared(tmp_path, tickets(12).assign(label=labels))


@pytest.mark.parametrize("design", [{"folds": 5}, {"train": 30, "test": 30}])
def test_a_class_too_small_to_score_always_trains(tmp_path, design):
    frame = tickets(90)
    frame.loc[7, "label"] = "rare"
    found = prepared(tmp_path, frame, design)
    assert all(7 in split.train for split in found.splits.each())
    assert "1 class cannot be scored" in found.notes[-1]


def test_only_the_largest_classes_can_be_kept(tmp_path):
    frame = tickets(32)
    assert set(prepared(tmp_path, frame, largest_classes=2).rows["label"]) == {
        "shipping",
        "billing",
    }


def test_language_is_detected(tmp_path):
    texts = [f"Meine Bestellung {n} ist leider immer noch nicht angekommen" for n in range(20)]
    assert (
        prepared(tmp_path, pd.DataFrame({"text": texts, "label": ["a", "b"] * 10})).language == "de"
    )
    assert prepared(tmp_path, tickets()).language == "en"
