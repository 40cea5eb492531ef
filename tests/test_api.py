import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import augbench
from augbench import UserError
from augbench.cli import predict
from augbench.corpus.formats import source
from augbench.corpus.settings import Reading
from augbench.corpus.table import read_table
from augbench.corpus.writing import SUFFIXES
from augbench.export.model import Model
from tests import made

FORMATS = Path(__file__).parent / "formats"
RELEASED = sorted(folder.name for folder in FORMATS.glob("model-*"))
GERMAN = [f"Meine Bestellung {n} ist leider immer noch nicht angekommen" for n in range(9)]


def test_the_command_and_the_call_agree_across_processes(tmp_path):
    rows = made.tickets(6)
    rows.to_csv(tmp_path / "a.csv", index=False)
    options = (
        "--method",
        "rd",
        "--copies",
        2,
        "--seed",
        7,
        "--set",
        "rate=0.3",
        "--protect",
        "help",
    )
    printed = made.augbench("augment", "a.csv", "--out", "b.parquet", *options, cwd=tmp_path)
    assert "Wrote 12 rows" in printed and "column 'text'" in printed
    called = augbench.augment(
        rows["text"], "rd", 2, labels=rows["label"], seed=7, rate=0.3, protect=["help"]
    )
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "b.parquet"), called)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"texts": "a bare string"}, "Give a list"),
        ({"texts": ["12345", None]}, "Text 1 is None"),
        ({"texts": ["???", "", "  "]}, "Text 1, 2 is blank"),
        ({"texts": ["a"], "labels": []}, "1 text but 0 labels"),
        ({"texts": ["a"], "method": "aedda"}, "Did you mean 'aeda'"),
        ({"texts": ["a"], "copies": 0}, "from 1 to 100"),
        ({"texts": GERMAN, "method": "sr"}, "sr needs English.*'de'"),
    ],
)
def test_bad_calls_get_their_cause(arguments, message):
    with pytest.raises(UserError, match=message):
        augbench.augment(**arguments)


def test_list_names_every_kind_of_choice():
    assert {"permutation", "mlp", "tfidf_filter", "mccl", "trec"} <= set(
        made.augbench("list").split()
    )


@pytest.mark.parametrize("name", RELEASED)
def test_models_of_every_released_format_predict_as_they_did(name):
    expected = json.loads((FORMATS / name / "expected.json").read_bytes())
    model = augbench.load(FORMATS / name)
    probabilities = model.predict_proba(expected["texts"])
    np.testing.assert_allclose(probabilities, expected["probabilities"], atol=0.02)
    likeliest = model.classes_[probabilities.argmax(axis=1)].tolist()
    assert model.predict(expected["texts"]).tolist() == expected.get("predictions", likeliest)
    assert model.predict([]).shape == (0,)


def test_a_first_format_model_expands_contractions_as_it_was_trained_to():
    assert (
        augbench.load(FORMATS / "model-1-tfidf").card.preprocessing[0].apply("he'd gone")
        == "he would gone"
    )


def test_a_newer_or_damaged_model_is_refused(tmp_path):
    folder = Path(shutil.copytree(FORMATS / "model-1-tfidf", tmp_path / "model"))
    (folder / "weights.safetensors").write_bytes(b"torn")
    with pytest.raises(UserError, match="damaged"):
        augbench.load(folder)
    (folder / "model.json").write_text('{"format": 99}')
    with pytest.raises(UserError, match="newer augbench"):
        augbench.load(folder)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_predict_in_parts_equals_predict_at_once(tmp_path, monkeypatch, suffix):
    rows = made.tickets(40)
    rows.loc[8:16, "text"] = ""
    rows.loc[20, "text"] = "a café\r\nparcel, lost"
    rows.to_csv(tmp_path / "a.csv", index=False, lineterminator="\r\n")
    found = []
    for size, block in ((4096, 4096), (8, 7)):
        monkeypatch.setattr(predict, "PREDICTED_AT_ONCE", size)
        monkeypatch.setattr(source, "BLOCK_BYTES", block)
        target = tmp_path / f"{size}{suffix}"
        predict.predict_file(FORMATS / "model-1-tfidf", tmp_path / "a.csv", target, Reading())
        found.append(read_table(target, Reading(), labelled=False).columns)
    assert found[0] == found[1] and len(found[0][2]) == 40 and found[0][2].count("") == 9


def test_a_late_fault_stops_predict_before_any_prediction(tmp_path, monkeypatch):
    made.write_csv(
        tmp_path / "a.csv", [("id", "body"), *[("1", "my parcel")] * 30, ("1", "a", "b")]
    )
    monkeypatch.setattr(predict, "PREDICTED_AT_ONCE", 8)
    monkeypatch.setattr(Model, "answer", None)
    with pytest.raises(UserError, match="line 32: 3 cells"):
        predict.predict_file(
            FORMATS / "model-1-tfidf", tmp_path / "a.csv", tmp_path / "b.csv", Reading()
        )


def test_predict_keeps_every_row_and_column(tmp_path):
    rows = [("id", "Body", "prediction"), ("007", "my parcel is lost", "a"), ("8", "", "b")]
    made.write_csv(tmp_path / "new.csv", rows, delimiter=";")
    printed = made.augbench(
        "predict", FORMATS / "model-1-tfidf", "new.csv", "--out", "out.csv", cwd=tmp_path
    )
    found = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
    assert list(found) == ["id", "Body", "prediction_input", "prediction", "probability"]
    assert found[["id", "prediction"]].to_numpy().tolist() == [["007", "shipping"], ["8", ""]]
    assert "no text (line 3)" in printed
