"""Several labels a row: reading, folds, metrics, and a whole study."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference
from sklearn.preprocessing import MultiLabelBinarizer

import augbench
from augbench.common.errors import UserError
from augbench.corpus.dataset import prepare
from augbench.corpus.labels import class_names, class_numbers
from augbench.corpus.rows import read_rows
from augbench.corpus.settings import Evaluation, Origin, Reading
from augbench.corpus.splits import make_splits
from augbench.corpus.writing import SUFFIXES, write_table
from augbench.experiment.analysis.decisions import best_threshold
from augbench.experiment.analysis.metrics import per_class, score
from tests import made

TEXTS = [f"This is text number {word}" for word in ("one", "two", "three", "four", "five")]
SETS = [["a", "b"], ["b"], [], ["a", "b", "c"], ["c"]]
REFERENCE = {
    "accuracy": reference.accuracy_score,
    "label_accuracy": lambda *pair: 1 - reference.hamming_loss(*pair),
    "micro_f1": lambda *pair: reference.f1_score(*pair, average="micro"),
    "macro_f1": lambda *pair: reference.f1_score(*pair, average="macro", zero_division=np.nan),
}


def labels_in(tmp_path, header, cells, **how):
    rows = [(text, *own) for text, own in zip(TEXTS, cells, strict=True)]
    file = made.write_csv(tmp_path / "a.csv", [("text", *header), *rows])
    return read_rows(file, Reading(**how)).frame["label"].tolist()


def flags(on, off, sets=SETS):
    return [[on if name in own else off for name in "abc"] for own in sets]


@pytest.mark.parametrize("marks", [(1, 0), ("TRUE", "False"), ("x", ""), ("1.0", "0.0")])
def test_a_column_per_label_is_found_unasked(tmp_path, marks):
    assert labels_in(tmp_path, "abc", flags(*marks)) == SETS


@pytest.mark.parametrize(
    ("write", "how"),
    [
        (json.dumps, {}),
        (str, {}),
        (" | ".join, {"label_separator": "|"}),
        (lambda own: ", ".join(own + own[:1]) + ",", {"label_separator": ","}),
    ],
)
def test_lists_in_one_cell(tmp_path, write, how):
    assert labels_in(tmp_path, ["labels"], [[write(own)] for own in SETS], **how) == SETS


def test_a_list_of_marks_is_not_taken_for_the_labels_0_and_1(tmp_path):
    found = labels_in(tmp_path, ["labels"], [[str(own)] for own in flags(1, 0)])
    assert found == [[str("abc".index(name)) for name in own] for own in SETS]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_written_lists_are_read_back(tmp_path, suffix):
    write_table(pd.DataFrame({"text": TEXTS, "label": SETS}), tmp_path / f"a{suffix}")
    assert read_rows(tmp_path / f"a{suffix}", Reading()).frame["label"].tolist() == SETS


def test_one_label_in_every_row_is_single_label_unless_asked(tmp_path):
    one_hot = flags(1, 0, "abcab")
    assert labels_in(tmp_path, "abc", one_hot) == list("abcab")
    assert labels_in(tmp_path, "abc", one_hot, multi_label=True) == [[x] for x in "abcab"]
    assert labels_in(tmp_path, ["label", "b", "c"], one_hot) == list("10010")


def test_a_row_of_blanks_among_zeros_is_unlabelled(tmp_path):
    assert labels_in(tmp_path, "abc", [*flags(1, 0)[:4], [""] * 3]) == SETS[:4]


def test_doubtful_labels_get_their_cause(tmp_path):
    with pytest.raises(UserError, match="line 6: the column 'b' holds '2'"):
        labels_in(tmp_path, "abc", [*flags(1, 0)[:4], [0, 2, 0]], label=list("abc"))
    with pytest.raises(UserError, match="line 2: 2 labels where one was expected"):
        labels_in(tmp_path, "abc", flags(1, 0), multi_label=False)
    labels_in(tmp_path, ["tags"], [["|".join(own) or "a"] for own in SETS])
    with pytest.raises(UserError, match=r"--label-separator '\|'"):
        prepare(Origin(path=tmp_path / "a.csv"), Evaluation(), 0)


def test_a_subset_loses_labels_but_no_rows(tmp_path):
    rows = made.tickets(30)
    rows.to_csv(tmp_path / "a.csv", index=False)
    origin = Origin(path=tmp_path / "a.csv", classes=["Billing", "access"])
    found = prepare(origin, Evaluation(), 0).rows["label"].tolist()
    assert found == [[] if label == "shipping" else [label] for label in rows["label"]]
    with pytest.raises(UserError, match="Did you mean 'billing'"):
        prepare(origin.model_copy(update={"classes": ["biling"]}), Evaluation(), 0)


def random_marks(rng, rows=400):
    return rng.random((rows, 6)) < [0.5, 0.3, 0.2, 0.1, 0.05, 0.02]


@pytest.mark.parametrize("seed", range(5))
def test_every_fold_gets_its_share_of_every_label(seed):
    marks = random_marks(np.random.default_rng(seed))
    np.testing.assert_equal(class_numbers(class_names(marks, list("abcdef")))[1], marks)
    splits = make_splits(marks, np.arange(400), np.zeros(400, bool), Evaluation(repeats=1), seed)
    counts = np.array([marks[split.test].sum(axis=0) for split in splits.each()])
    assert (np.ptp(counts, axis=0) <= [7, 5, 4, 3, 2, 1]).all()


@pytest.mark.parametrize("metric", REFERENCE)
def test_metrics_equal_scikit_learns_and_their_errors_a_bootstraps(metric):
    rng = np.random.default_rng(0)
    truth = np.pad(random_marks(rng, 1500), ((0, 0), (0, 1)))
    predicted = np.where(rng.random((1500, 1)) < 0.6, truth, truth[::-1])
    found = score(metric, truth, predicted)
    assert found.value == pytest.approx(REFERENCE[metric](truth, predicted))
    draws = [
        score(metric, truth[r], predicted[r]).value for r in rng.integers(0, 1500, (300, 1500))
    ]
    assert np.linalg.norm(found.influence) == pytest.approx(np.std(draws), rel=0.15)
    expected = reference.recall_score(truth, predicted, average=None, zero_division=0)
    np.testing.assert_allclose(per_class(truth, predicted, 7)["recall"], expected)


def test_the_papers_worked_example_and_the_threshold():
    assert score("label_accuracy", np.eye(4, dtype=bool)[:1], np.eye(4, dtype=bool)[1:2])[0] == 0.5
    truth = np.eye(2, dtype=bool)
    assert best_threshold(truth, np.where(truth, 0.31, 0.1)) == 0.3
    assert best_threshold(truth, np.where(truth, 0.9, 0.1)) == 0.5


def test_a_study_from_file_to_predictions(tmp_path, tiny_bert):
    rows = made.multi_label_tickets(150)
    rows.assign(label=rows["label"].map(";".join)).to_csv(tmp_path / "a.csv", index=False)
    file = made.write_study(
        tmp_path,
        datasets={"a": {"path": "a.csv", "label_separator": ";"}},
        augmenters=["rd"],
        keep=[1, 0.5],
        sequences=["vanilla", "cl"],
        classifiers=["tfidf", {"name": "mlp", "least_updates": 100, "epochs": 5}],
        encoder=tiny_bert,
        evaluation={"folds": 3, "repeats": 1},
    )
    assert "predicting no label scores" in made.augbench("run", file, "--cores", 2)
    results, arm = tmp_path / "results", ["classifier", "augmenter", "keep", "sequence"]
    board = pd.read_csv(results / "leaderboard.csv").set_index(arm)
    assert set(board["metric"]) == {"micro_f1"}
    marks = MultiLabelBinarizer().fit(rows["label"]).transform
    assert board["label_accuracy_of_nothing"].iloc[0] == pytest.approx(
        1 - marks(rows["label"]).mean()
    )
    predictions = pd.concat(map(pd.read_parquet, (results / "predictions").rglob("*.parquet")))
    for name, own in predictions.groupby(arm, observed=True):
        pairs = [(marks(p["label"]), marks(p["prediction"])) for _, p in own.groupby("fold")]
        for metric, measure in REFERENCE.items():
            assert np.mean([measure(*p) for p in pairs]) == pytest.approx(board[metric][name])

    model, texts = augbench.load(results / "models/a"), ["parcel lost refund invoice", "the my a"]
    assert model.predict(texts).tolist() == [["billing", "shipping"], []]
    made.augbench("predict", results / "models/a", "a.csv", "--out", "b.csv", cwd=tmp_path)
    written = pd.read_csv(tmp_path / "b.csv")[["prediction", "probability"]].map(json.loads)
    assert written["prediction"].tolist() == model.predict(rows["text"]).tolist()
    assert written["probability"].map(len).equals(written["prediction"].map(len))
