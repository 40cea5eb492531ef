"""The quoted score against the exported model's on fresh rows, on files as people have them."""

import random

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support

import augbench
from augbench.corpus.labels import Decision
from augbench.corpus.settings import Evaluation
from augbench.corpus.splits import TEST, TRAIN, Split, Splits, newest_split
from augbench.experiment.analysis.decisions import boosts_for
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.analysis.metrics import score
from augbench.experiment.expectation import Expectation, falls
from augbench.experiment.quotes import quote
from tests import made
from tests.test_leaks import prose

PLAIN = {"augmenters": [], "classifiers": ["tfidf"], "learning_curve": False}


def weak(count, seed, shares=(1, 1, 1), signal=0.4):
    """Unrelated texts, of which some have a word that gives their class away."""
    rng, rows = random.Random(seed), []
    for text in prose(count, seed):
        [label] = rng.choices(list(made.TOPICS), shares)
        telling = rng.choice(made.TOPICS[label].split()) if rng.random() < signal else ""
        rows.append((f"{text} {telling}".strip(), label))
    return pd.DataFrame(rows, columns=["text", "label"])


def dated(rows, months):
    """Each month has its own word for each class."""
    months = np.resize(months, len(rows))
    words = [f" {label}{month}" for label, month in zip(rows["label"], months, strict=True)]
    return rows.assign(text=rows["text"] + words, day=[f"2024-{m:02}-15" for m in months])


def studied(folder, rows, name="a.csv", **settings):
    """The row of expected.csv, the model, and what was printed."""
    rows.to_csv(folder / name, index=False) if "csv" in name else rows.to_parquet(folder / name)
    settings = PLAIN | {"evaluation": {"repeats": 2}} | settings
    printed = made.augbench(
        "run", made.write_study(folder, datasets={"a": {"path": name}}, **settings)
    )
    [expected] = pd.read_csv(folder / "results" / "expected.csv").itertuples()
    return expected, augbench.load(folder / "results" / "models" / "a"), printed


def accuracy(model, rows):
    return (model.predict(rows["text"]) == rows["label"]).mean()


def test_near_duplicates_do_not_raise_it(tmp_path):
    rows = weak(150, 1)
    copies = augbench.augment(rows["text"], "rd", labels=rows["label"])[["text", "label"]]
    expected, model, printed = studied(tmp_path, copies)
    assert expected.low < accuracy(model, weak(600, 2)) < expected.high < 0.7
    assert "Grouped 450 rows" in printed


def test_it_is_that_of_the_newest_rows_if_they_score_clearly_lower(tmp_path):
    expected, model, printed = studied(tmp_path, dated(weak(300, 1), range(1, 6)))
    assert expected.low < accuracy(model, dated(weak(600, 2), [6])) < expected.high < 0.7
    assert (expected.basis, expected.trained_rows) == ("newest rows", 240)
    assert "newest 60 rows" in printed and "changes over time" in printed
    assert model.card.training["score"] == pytest.approx(expected.score)


def test_dates_without_drift_leave_it_and_numbers_stay_numbers(tmp_path):
    rows = weak(200, 1, signal=1).assign(day=pd.date_range("2024-01-01", periods=200))
    rows["label"] = rows["label"].map({"access": 2, "billing": 10, "shipping": 1})
    expected, model, printed = studied(tmp_path, rows, "a.parquet")
    assert expected.basis == "folds" and "not clearly lower" in printed
    assert f1_score(rows["label"], model.predict(rows["text"]), average="macro") > 0.9


def quoted(right, fitted=320):
    """Of one split of 400 rows, whose last 80 are tested on."""
    labels, rows = np.arange(400) % 2, np.arange(400)
    design = Design(labels, rows, [rows[320:]])
    predicted = labels[320:] ^ (np.arange(80) >= right)
    split = Split(0, 0, rows[:fitted], rows[:0], rows[320:])
    return quote(design, [split], [predicted], "accuracy"), design, predicted


def test_the_interval_allows_for_more_rows_unless_nothing_was_learnt():
    gain = 0.2 * (0.8**0.25 - 0.2**0.25)
    assert quoted(64, 80)[0].high - quoted(64)[0].high == pytest.approx(gain)
    assert quoted(40, 80)[0].high == quoted(40)[0].high


def test_a_slight_drift_shows_row_by_row_and_a_doubtful_one_widens_the_interval():
    shuffled, design, on_the_same_rows = quoted(70)
    folds = Splits(np.where(np.arange(400) < 320, TRAIN, TEST)[None, None], design.units)
    for right, is_clear in ((65, True), (68, False)):
        newest, _, predicted = quoted(right)
        fall = falls(design, predicted, folds, [on_the_same_rows], "accuracy")
        found = Expectation(shuffled=shuffled, newest=newest, newest_fall=fall, exported_rows=400)
        assert newest.bound > shuffled.score and found.quote.low == newest.low
        assert found.quote.score == (newest if is_clear else shuffled).score


@pytest.mark.parametrize("seed", range(10))
def test_the_newest_split_trains_on_older_rows_of_other_units(seed):
    rng = np.random.default_rng(seed)
    labels, units = rng.integers(3, size=200), np.unique(rng.integers(90, size=200), False, True)[1]
    times = rng.integers(30, size=200).astype("datetime64[D]")
    times[:5] = np.datetime64("NaT", "D")
    [split] = newest_split(labels, Splits(np.empty(0), units), times, Evaluation(), 0).each()
    learning = split.train
    assert times[learning].max() < times[split.test].min() and 25 < len(split.test) < 50
    assert not set(units[learning]) & set(units[split.test])


def test_a_study_of_small_samples_quotes_its_model_of_all_rows(tmp_path):
    design = {"train": 20, "test": 100, "repeats": 2}
    expected, model, _ = studied(tmp_path, weak(600, 1, signal=1), evaluation=design)
    assert expected.low < accuracy(model, weak(600, 2, signal=1)) <= expected.high
    assert (expected.trained_rows, expected.exported_rows) == (480, 600)
    assert pd.read_csv(tmp_path / "results/leaderboard.csv")["score"].max() < expected.low - 0.2


def test_tiny_classes_train_and_rare_ones_are_predicted_for_macro_f1(tmp_path):
    rows, fresh = (weak(400, seed, (16, 3, 1), 0.8) for seed in (1, 2))
    rows.loc[:2, "label"] = ["jobs", "press", "press"]
    expected, model, printed = studied(tmp_path, rows, evaluation={"repeats": 1})
    assert "2 classes cannot be scored" in printed and {"jobs", "press"} < set(model.classes_)
    likeliest = model.classes_[model.predict_proba(fresh["text"]).argmax(axis=1)]
    ours, plain = (
        f1_score(fresh["label"], own, labels=list(made.TOPICS), average="macro")
        for own in (model.predict(fresh["text"]), likeliest)
    )
    assert ours > plain + 0.05 and expected.low < ours

    found = pd.read_parquet(tmp_path / "results/predictions/a/tfidf/none.parquet")
    classes = pd.read_csv(tmp_path / "results/classes.csv", index_col="label")
    assert classes["rows"].to_dict() == rows["label"].value_counts().to_dict()
    assert classes.loc[["jobs", "press"], "f1"].isna().all() and found["row_id"].min() == 3
    reference = precision_recall_fscore_support(
        found["label"], found["prediction"], labels=list(made.TOPICS), average=None
    )
    scored = classes.loc[list(made.TOPICS), ["precision", "recall", "f1"]]
    np.testing.assert_allclose(scored.T, reference[:3])
    assert "not scored" in (tmp_path / "results/report.html").read_text()


def test_the_headline_says_so_if_no_model_beats_the_majority(tmp_path):
    expected, _, printed = studied(tmp_path, weak(300, 1, (49, 1, 0), signal=0))
    assert "a: No model is shown to beat the majority class." in printed
    assert f"'shipping', scores {expected.majority:.1%}" in printed
    assert pd.read_csv(tmp_path / "results/suspects/a.csv").empty


def test_an_edited_list_of_suspects_is_kept(tmp_path):
    rows, file = made.tickets(120), tmp_path / "results/suspects/a.csv"
    rows.loc[:5, "label"] = "access"
    studied(tmp_path, rows)
    studied(tmp_path, rows[:-3])
    assert [own.name for own in file.parent.iterdir()] == ["a.csv"]
    file.write_text(edited := file.read_text() + "checked by me\n")
    printed = studied(tmp_path, rows)[2]
    assert file.read_text() == edited and "suspects/a (2).csv" in printed
    assert "No marks were taken" in printed
    assert len(pd.read_csv(file.with_name("a (2).csv"))) > 1


def test_macro_f1_leaves_out_unscored_classes():
    truth, predicted = np.array([0, 0, 2, 2, 2]), np.array([0, 1, 2, 2, 0])
    expected = f1_score(truth, predicted, labels=[0, 2], average="macro")
    assert score("macro_f1", truth, predicted, [1, 3]).value == pytest.approx(expected)


def test_rare_labels_need_less_probability_only_for_macro_f1():
    sizes, probabilities = np.array([320, 10]), np.array([[0.9, 0.1], [0.99, 0.01]])
    assert boosts_for("accuracy", sizes) is None
    assert (boosts := boosts_for("macro_f1", sizes)) == pytest.approx([1, 16])
    assert Decision(None, boosts)(probabilities).tolist() == [1, 0]
    assert Decision(0.5, boosts)(probabilities).tolist() == [[True, True], [True, False]]


def test_a_model_that_gives_no_label_does_not_pass_for_one_that_has_learnt():
    labels, rows = np.eye(6, dtype=bool)[np.arange(600) % 6], np.arange(600)
    design, splits = Design(labels, rows, [rows]), [Split.training_on(rows)]
    silent, right = (
        quote(design, splits, [own], "label_accuracy") for own in (labels & False, labels)
    )
    assert silent.score > silent.majority + 0.1
    assert not silent.beats_majority and right.beats_majority
