"""A study, a classifier and an augmenter from Python, and a study's second week."""

import pickle

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import augbench
from augbench.corpus.corrections import Review, corrected
from augbench.storage import paths
from augbench.workflow.reviews import Lists
from tests import made

STUDY = {"augmenters": [], "classifiers": ["tfidf"], "evaluation": {"folds": 3, "repeats": 1}}


def test_the_second_week(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, study = made.tickets(200), {"datasets": {"a": {"path": "a.csv"}}, **STUDY}
    planted = rows.index[rows["label"] == "access"][:6]
    rows.assign(label=rows["label"].mask(rows.index.isin(planted), "billing"))[:120].to_csv("a.csv")
    study["datasets"]["a"] |= {"text": "text", "label": "label"}
    first = augbench.run(study, "out", progress=False, cores=1)
    assert "last model" not in first.verdict and first.leaderboard["exported"].sum() == 1
    foreign = ["Wie wird das Wetter morgen?", "zzz qqq", "12345"]
    assert first.model.predict(foreign, min_accuracy=0.8).tolist() == [None] * 3

    listed = pd.read_csv(file := first.folder / "suspects/a.csv", dtype=str, na_filter=False)
    marked = listed.index[listed["text"].isin(rows["text"][planted])][:3]
    for row, *cell in zip(
        marked, ("correction", "label", "reviewed"), ("Access", "access", "x"), strict=True
    ):
        listed.loc[row, cell[0]] = cell[1]
    # As a spreadsheet in Germany would save it.
    listed.to_csv(file, index=False, sep=";", encoding="utf-8-sig")
    reviews = Lists(first.folder, "a").reviews()
    rows.assign(label=rows["label"].mask(rows.index.isin(planted), "billing")).to_csv("a.csv")
    second = augbench.run(study, "out", progress=False, cores=1)

    assert "Applied your corrections to 2 labels" in second.verdict
    assert not set(listed["text"][marked]) & set(pd.read_csv(file)["text"])
    assert [own[:3] for own in Lists(first.folder, "a").reviews()] == [own[:3] for own in reviews]
    # One of the added rows is nearly one of the earlier ones, and does not count.
    wrong = (first.model.predict(rows["text"][120:]) != rows["label"][120:]).sum()
    assert f"79 rows that were added since, the last gets {1 - wrong / 79:.1%}" in second.verdict


def test_corrections_name_known_classes():
    frame = pd.DataFrame({"text": ["a b", "c"], "label": [["x"], ["Y", "x"]]})
    labels, notes = corrected(frame, [Review("a  b", '["x"]', "y, x"), Review("d", "x", "y")])
    assert labels == [["Y", "x"]] * 2 and "1 label" in notes[0] and "1 correction" in notes[1]
    with pytest.raises(augbench.UserError, match=r"f\.csv, at 'a b': unknown class 'z'"):
        corrected(frame, [Review("a b", '["x"]', "z", "f.csv")])


def test_bad_input_raises_the_commands_own_message(tmp_path):
    with pytest.raises(augbench.UserError, match=r"^\S+ has no label column 'queue'"):
        augbench.run(made.tickets(30), tmp_path, label="queue", progress=False)
    (tmp_path / "study.yaml").write_text("datasets: {trec: {}}")
    with pytest.raises(augbench.UserError, match="may hold your edits"):
        augbench.run({"datasets": {"mr": {}}}, tmp_path)


def test_the_estimator_works_in_scikit_learns_tools(tiny_bert):
    rows, model = made.tickets(90), augbench.TextClassifier(encoders=[tiny_bert])
    assert cross_val_score(model, rows["text"], rows["label"], cv=3).mean() > 0.8
    pipeline = make_pipeline(FunctionTransformer(lambda own: own[["text"]]), model)
    search = GridSearchCV(pipeline, {"textclassifier__c": [1e-4, 10]}, cv=2, scoring="neg_log_loss")
    assert search.fit(rows, rows["label"]).best_params_ == {"textclassifier__c": 10}
    marks = pd.get_dummies(rows["label"]).to_numpy(int)
    found = model.fit(rows["text"], marks).predict(rows["text"])
    assert (found == marks).mean() > 0.9
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(rows["text"]), found)


def test_any_function_is_an_augmenter():
    assert augbench.augment(["a 1", "b"], str.upper, 1)["text"].tolist() == ["A 1", "B"]
    [text] = augbench.augment(["red green blue"], ["rs", str.upper], 1)["text"]
    assert text != "RED GREEN BLUE" and sorted(text.split()) == ["BLUE", "GREEN", "RED"]
    with pytest.raises(augbench.UserError, match="ZeroDivisionError"):
        augbench.augment(["a"], lambda text: 1 / 0)


def test_the_example_notebook_runs(tmp_path, tiny_bert, wordnet):
    notebook = nbformat.read(paths.WORKFLOW / "examples/tickets.ipynb", 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace("intfloat/e5-small-v2", tiny_bert)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [own for cell in notebook.cells for own in cell.get("outputs", [])]
    assert any(" jobs, " in own.get("text", "") for own in shown)
    assert any("What to do" in own.get("data", {}).get("text/html", "") for own in shown)
