"""Whole studies, through the command and through Snakemake."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score

import augbench
from augbench.storage import paths
from augbench.study.loading import read_settings
from tests import made
from tests.conftest import LASTING_CACHE

ARM = ["classifier", "augmenter", "copies", "keep", "sequence"]
QUICK = {"evaluation": {"folds": 3, "repeats": 2}}
MARKUP = "<script>alert(1)</script>"


def rerun(file):
    """The receipts of the jobs that ran."""
    before = made.receipts(file.parent / "results")
    made.augbench("run", file, "--cores", 2)
    after = made.receipts(file.parent / "results")
    return {
        job: receipt for job, (time, receipt) in after.items() if before.get(job, [0])[0] != time
    }


def assert_predictions_give_the_leaderboard(results):
    board = pd.read_csv(results / "leaderboard.csv").set_index(ARM)
    predictions = pd.concat(map(pd.read_parquet, (results / "predictions").rglob("*.parquet")))
    arms = predictions.groupby(ARM, observed=True)
    assert len(arms) == len(board)
    for arm, own in arms:
        pairs = [(p["label"], p["prediction"]) for _, p in own.groupby(["repeat", "fold"])]
        assert np.mean([accuracy_score(*pair) for pair in pairs]) == pytest.approx(
            board["accuracy"][arm]
        )
        f1 = np.mean([f1_score(*pair, average="macro") for pair in pairs])
        assert f1 == pytest.approx(board["macro_f1"][arm])


def test_a_study_and_what_each_change_reruns(tmp_path, tiny_bert, empty_cache):
    folder = tmp_path / "a {b} 'c' $d"
    folder.mkdir()
    rows = made.tickets(110).replace("billing", MARKUP)
    rows[:90].to_csv(folder / "tickets.csv", index=False)
    settings = {"datasets": {"tickets": {"path": "tickets.csv"}}, "encoder": tiny_bert, **QUICK}
    settings |= {"classifiers": ["linear"], "augmenters": ["aeda"]}
    file, results = made.write_study(folder, **settings), folder / "results"

    printed = made.augbench("run", file, "--cores", 2)
    assert "tickets: Augmentation" in printed and str(results / "report.html") in printed
    assert len(printed.splitlines()) < 30
    page = (results / "report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and "<ins>" in page
    assert pd.read_parquet(results / "rows/tickets.parquet")[["text", "label"]].equals(rows[:90])
    assert_predictions_give_the_leaderboard(results)
    assert "What to do next" in page and "Next: " in printed
    board = pd.read_csv(results / "leaderboard.csv").set_index("augmenter")
    assert board["verdict"]["none"] == "baseline"
    assert (board["gain"]["duplicate"], board["p_adjusted"]["duplicate"]) == (0, 1)

    (folder / "tickets.csv").touch()
    assert not rerun(file)

    made.write_study(folder, **settings | {"augmenters": ["aeda", "rs"]})
    own = {"augment/tickets/rs", "encode/tickets/rs", "train/tickets/linear/rs"}
    assert set(rerun(file)) == own | {
        "aggregate/tickets",
        "advise/tickets",
        "export/tickets",
        "report/study",
    }

    rows.to_csv(folder / "tickets.csv", index=False)
    os.utime(folder / "tickets.csv", (0, 0))
    computed = {job: receipt.get("computed") for job, receipt in rerun(file).items()}
    assert (computed["augment/tickets/aeda"], computed["augment/tickets/rs"]) == (60, 60)
    # Each new row is also encoded with typing errors.
    assert computed["encode/tickets/none"] == 40 and 0 < computed["encode/tickets/aeda"] <= 60

    moved = shutil.move(results / "models" / "tickets", tmp_path / "moved")
    made.augbench("predict", moved, folder / "tickets.csv", "--out", tmp_path / "out.parquet")
    predicted, model = pd.read_parquet(tmp_path / "out.parquet"), augbench.load(moved)
    assert predicted["prediction"].tolist() == model.predict(rows["text"]).tolist()
    np.testing.assert_allclose(
        predicted["probability"], model.predict_proba(rows["text"]).max(axis=1), atol=1e-6
    )
    assert (predicted["prediction"] == predicted["label"]).mean() > 0.7


def test_snakemake_runs_a_users_study_with_fold_steps_filters_and_sequences(tmp_path, tiny_bert):
    rows = made.tickets(120)
    rows.loc[0, "text"] = "Parcel"
    rows.to_csv(tmp_path / "a.csv", index=False)
    steps = ["strip", "lower", {"name": "tfidf_filter", "keep": 0.8}, "min_length"]
    file = made.write_study(
        tmp_path,
        datasets={"a": {"path": "a.csv"}},
        preprocessing=steps,
        augmenters=["rd", {"name": "rs", "id": "idle", "rate": 0}],
        keep=[1, 0.5],
        sequences=["vanilla", "mccl"],
        classifiers=[{"name": "mlp", "least_updates": 300}],
        encoder=tiny_bert,
        evaluation={"train": 80, "test": 40, "repeats": 2},
    )
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "--configfile", file]
    done = subprocess.run(command, cwd=paths.WORKFLOW, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "a: Augmentation" in done.stderr and "Left out idle: it changed no row" in done.stderr
    board = pd.read_csv(tmp_path / "results" / "leaderboard.csv")
    assert set(board["dataset"]) == {"a"}
    assert board["augmenter"].value_counts().to_dict() == {"rd": 4, "none": 2, "duplicate": 2}
    assert_predictions_give_the_leaderboard(tmp_path / "results")
    model = augbench.load(tmp_path / "results" / "models" / "a")
    raw, clean = model.predict_proba(["PARCEL, Courier zzz!", "parcel courier"])
    assert (raw == clean).all()


def test_run_writes_a_study_for_a_file_and_keeps_its_owners_edits(tmp_path):
    texts = [
        f"Meine {w} Nummer {n} ist nicht angekommen" for n in range(15) for w in ("Karte", "Post")
    ]
    made.write_csv(tmp_path / "my data.csv", zip(texts, ["a", "b"] * 15, strict=True))
    printed = made.augbench("run", "my data.csv", "--out", "out", "--", "-n", cwd=tmp_path)
    settings = read_settings(tmp_path / "out" / "study.yaml")
    assert settings["datasets"] == {"my_data": {"path": "../my data.csv", "text": 0, "label": 1}}
    assert "multilingual" in settings["encoder"] and "text in column 0" in printed

    (tmp_path / "other.csv").touch()
    assert "other data" in made.augbench(
        "run", "other.csv", "--out", "out", cwd=tmp_path, fails=True
    )


@pytest.mark.usefixtures("wordnet")
def test_an_english_method_is_left_out_for_other_languages(tmp_path):
    made.tickets(30).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "out").mkdir()
    settings = {
        "datasets": {"a": {"path": "../a.csv"}},
        "classifiers": ["tfidf"],
        "augmenters": ["sr"],
    }
    made.write_study(tmp_path / "out", **settings, **QUICK)
    printed = made.augbench("run", "a.csv", "--out", "out", "--language", "de", cwd=tmp_path)
    assert "Left out sr: sr needs English" in printed
    board = pd.read_csv(tmp_path / "out" / "results" / "leaderboard.csv")
    assert set(zip(board["classifier"], board["augmenter"], strict=True)) == {
        ("tfidf", "none"),
        ("tfidf", "duplicate"),
    }


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (made.tickets(0), (), "is empty"),
        (made.tickets(30), ("--label", "queue"), "no label column 'queue'"),
        (made.tickets(30).assign(label="a"), (), "only one class"),
        (made.tickets(12), (), "5 folds need 5 rows of a class"),
        (
            made.tickets(30),
            ("--encoder", "nobody/nothing"),
            "Could not download the model nobody/nothing",
        ),
        (made.tickets(30), ("--encoder", "./gone"), "does not exist"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_stops_early_with_a_short_message(tmp_path, monkeypatch, rows, options, cause):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    rows.to_csv(tmp_path / "a.csv", index=False, header=not rows.empty)
    printed = made.augbench("run", "a.csv", "--out", "out", *options, cwd=tmp_path, fails=True)
    assert cause in printed and len(printed.splitlines()) <= 6, printed
    assert not (tmp_path / "out" / "results" / "predictions").exists()


@pytest.mark.usefixtures("wordnet")
def test_the_default_study_in_its_quick_form(tmp_path, monkeypatch):
    """Real questions, WordNet and encoder, with fewer rows and one repeat."""
    monkeypatch.setenv("AUGBENCH_CACHE", LASTING_CACHE)
    settings = read_settings(paths.WORKFLOW / "config.yaml")
    settings["datasets"]["trec"]["sample"] = 300
    settings["evaluation"]["repeats"] = 1
    made.augbench("run", made.write_study(tmp_path, **settings), "--cores", 2)
    board = pd.read_csv(tmp_path / "results" / "leaderboard.csv")
    assert len(board) == 4 and board["accuracy"].min() > 0.7
    model = augbench.load(tmp_path / "results" / "models" / "trec")
    assert model.predict(["Who wrote Hamlet ?", "How many legs has a spider ?"]).tolist() == [
        "HUM",
        "NUM",
    ]


def test_a_narrow_job_and_its_server_have_one_thread_whatever_the_shell_says(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    (tmp_path / "threads.py").write_text(
        "import augbench, os, threadpoolctl\n"
        "class Threads(augbench.Plugin):\n"
        "    def rewrite(self, text, rng):\n"
        "        own = max(pool['num_threads'] for pool in threadpoolctl.threadpool_info())\n"
        "        return str(max(own, len(os.listdir(f'/proc/{os.getppid()}/task'))))\n"
    )
    made.tickets(30).to_csv(tmp_path / "a.csv", index=False)
    settings = {"augmenters": ["threads.py"], "classifiers": ["tfidf"], **QUICK}
    rerun(made.write_study(tmp_path, datasets={"a": {"path": "a.csv"}}, **settings))
    assert set(pd.read_parquet(tmp_path / "results/augmented/a/threads.parquet")["text"]) == {"1"}
