import json
import random
import stat
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from augbench.cli import predict
from augbench.common.errors import UserError
from augbench.corpus.settings import Reading
from augbench.corpus.writing import check_target, write_table
from augbench.export.model import Model
from tests.made import write_csv
from tests.test_reading import pairs

MODEL = Path(__file__).parent / "formats" / "model-1-tfidf"


def copies(texts, labels):
    return pd.DataFrame({"source_id": 0, "copy": 1, "text": texts, "label": labels})


def predicted(source, suffix=".jsonl", **how):
    target = source.with_name(f"out{suffix}")
    predict.predict_file(MODEL, source, target, Reading(**how))
    if suffix == ".parquet":
        return pq.read_table(target)
    return [json.loads(line) for line in target.read_text().splitlines()]


def test_only_what_a_spreadsheet_could_compute_is_marked(tmp_path, capsys):
    computed = ["=1+1", " +a", "-2+3", "@SUM(1)", "@a|b"]
    plain = ["@shop hi", "-1", "+2.5", "-1e-5", "-", "'tis", "a=b"]
    write_table(copies(computed + plain, "x"), tmp_path / "a.csv")
    written = pd.read_csv(tmp_path / "a.csv")["text"].tolist()
    assert written == [f"'{text}" for text in computed] + plain
    assert "5 cells" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_any_text_comes_back_from_augbench_s_own_file(tmp_path, suffix):
    rng = random.Random(0)
    texts = ["".join(rng.choices("''=+-@ (1{", k=3)) + rng.choice("a}") for _ in range(500)]
    labels = rng.choices(["+ve", "-ve", "'-ve"], k=500)
    write_table(copies(texts, labels), tmp_path / f"a{suffix}")
    assert pairs(tmp_path / f"a{suffix}") == list(zip(texts, labels, strict=True))
    if suffix == ".xlsx":
        assert b"<f" not in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")


def test_marks_of_earlier_releases_come_off_but_a_user_s_apostrophes_stay(tmp_path):
    rows = [("text", "label"), ("'@shop hi", "'+ve")]
    assert pairs(write_csv(tmp_path / "a.csv", rows)) == rows[1:]
    own = [("source_id", "copy", *rows[0]), (0, 1, *rows[1])]
    assert pairs(write_csv(tmp_path / "a.csv", own)) == [("@shop hi", "+ve")]


def test_an_output_never_replaces_its_input(tmp_path):
    path = write_csv(tmp_path / "a.csv", [("text",)])
    with pytest.raises(UserError, match="is the input"):
        check_target(tmp_path / "." / "a.csv", path)


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    (real := tmp_path / "real.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(real)
    write_table(copies(["a"], "x"), link)
    assert link.is_symlink() and pairs(real) == [("a", "x")]
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize(
    "texts",
    [
        ["1 star awful", "5 stars again", "5 stars lovely", "1 star broke"],
        ["Refund please", "Hi, my card is blocked", "Sorry, wrong address", "Thanks, it worked"],
        ["Question, can I pay later", "Hi, it broke", "Well, no"],
        ["I paid 1,000 twice", "Send 2,500 back"],
        ["wait,what", "it is late", "a; b | c", '"Never" they said'],
        ["thanks @shop", "hello @shop", "why @shop"],
    ],
)
def test_predict_takes_a_list_of_texts_as_it_is(tmp_path, name, texts):
    (tmp_path / name).write_text("\n".join(texts))
    assert [row["text"] for row in predicted(tmp_path / name)] == texts


@pytest.mark.parametrize("separator", [",", ", ", "\t"])
def test_predict_still_reads_a_table_whatever_its_name(tmp_path, separator):
    (tmp_path / "a.txt").write_text("id|text\n007|my parcel\n8|a fee\n".replace("|", separator))
    assert list(predicted(tmp_path / "a.txt")[0].items())[:2] == [
        ("id", "007"),
        ("text", "my parcel"),
    ]


def test_predict_keeps_the_types_of_json(tmp_path, monkeypatch):
    monkeypatch.setattr(predict, "PREDICTED_AT_ONCE", 1)
    rows = [
        {"text": "", "id": 2**60 + 1, "ok": None, "x": 1, "meta": None, "odd": 1},
        {"text": "a/b", "id": None, "ok": True, "x": 0.1 + 0.2, "meta": {"n": [3]}, "odd": "007"},
    ]
    (source := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = [{name: own[name] for name in rows[0]} for own in predicted(source)]
    assert json.dumps(found) == json.dumps(rows)
    table = predicted(source, ".parquet").select(list(rows[0]))
    assert table.to_pylist() == [rows[0] | {"odd": "1"}, rows[1]]


def test_predict_keeps_the_types_of_parquet(tmp_path):
    columns = {
        "text": ["my parcel", "a fee"],
        "n": pa.array([1, None], pa.int16()),
        "x": [float("inf"), 0.5],
        "at": pa.array([datetime(2024, 1, 2, tzinfo=UTC), None], pa.timestamp("ns", "UTC")),
        "kind": pa.array(["a", "b"]).dictionary_encode(),
        "meta": [{"tags": ["a"]}, None],
    }
    pq.write_table(pa.table(columns), source := tmp_path / "a.parquet")
    assert predicted(source, ".parquet").select(list(columns)).equals(pq.read_table(source))
    first, second = ([own[name] for name in columns][1:] for own in predicted(source))
    assert first == [1, None, "2024-01-02T00:00:00+00:00", "a", {"tags": ["a"]}]
    assert second == [None, 0.5, None, "b", None]
    for suffix in (".csv", ".xlsx"):
        predict.predict_file(MODEL, source, tmp_path / f"b{suffix}", Reading())
        assert pairs(tmp_path / f"b{suffix}", label="meta") == [("my parcel", '{"tags": ["a"]}')]


def test_numbers_are_predicted_as_numbers(tmp_path, monkeypatch):
    model = Model(MODEL)
    model.classes_ = np.arange(len(model.classes_)).astype(object)
    monkeypatch.setattr(predict, "load", lambda folder: model)
    source = write_csv(tmp_path / "a.csv", [("id", "text"), (1, "my parcel"), (2, "")])
    assert [type(row["prediction"]) for row in predicted(source)] == [int, type(None)]
    assert predicted(source, ".parquet")["prediction"].type == pa.int64()
