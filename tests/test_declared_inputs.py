"""What jobs take from Snakemake: their inputs, and how it was called."""

import json
import subprocess
import sys

import pandas as pd
import pytest

import augbench
from augbench.storage import paths
from augbench.workflow import layout
from augbench.workflow.files import Files
from tests import made

PLAIN = {"classifiers": ["tfidf"], "learning_curve": False}


def test_a_stage_cannot_read_what_its_rule_does_not_declare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows").mkdir()
    made.tickets(6).to_parquet(rows := layout.ROWS.format(dataset="a"))
    assert len(Files({"dataset": "a"}, frozenset([rows])).rows) == 6
    with pytest.raises(LookupError, match=r"rows/a\.parquet is not among the inputs"):
        len(Files({"dataset": "a"}, frozenset()).rows)


def test_a_class_that_is_renamed_in_a_partial_run_reaches_the_model(tmp_path):
    rows, design = made.tickets(45), {"folds": 3, "repeats": 1}
    settings = {"datasets": {"a": {"path": "a.csv"}}, "augmenters": [], "evaluation": design}
    study = made.write_study(tmp_path, **settings, **PLAIN)
    rows.to_csv(tmp_path / "a.csv", index=False)
    made.augbench("run", study)
    rows.replace("billing", "bills").to_csv(tmp_path / "a.csv", index=False)
    made.augbench("run", study, "--", "--until", "preprocess")
    made.augbench("run", study)
    predicted = pd.read_parquet(tmp_path / "results/predictions/a/tfidf/none.parquet")
    assert "bills" in augbench.load(tmp_path / "results/models/a").classes_
    assert "bills" in set(predicted["label"])


def test_the_export_has_copies_of_rows_that_no_split_trained_on(tmp_path):
    (tmp_path / "telling.py").write_text(
        "import augbench\n"
        "class Telling(augbench.Plugin):\n"
        "    def rewrite(self, text, rng):\n"
        "        mark, kind = text.split()\n"
        "        return ' '.join([f'{mark}copy', *(kind[0] + chr(97 + n) for n in range(26))])\n"
    )
    # Only copies tell which of the 26 words go with a class.
    marks = [f"{a}{b}{c}" for a in "klmnop" for b in "klmno" for c in "klmnopqrst"]
    labels = ["x", "y"] * 150
    texts = [f"{mark} {labels[n]}{chr(97 + n // 2 % 26)}" for n, mark in enumerate(marks)]
    pd.DataFrame({"text": texts, "label": labels}).to_csv(tmp_path / "a.csv", index=False)
    design = {"train": 30, "test": 100, "repeats": 3, "validation": 0.5}
    settings = {"datasets": {"a": {"path": "a.csv"}}, "augmenters": ["telling.py"], "copies": [1]}
    made.augbench("run", made.write_study(tmp_path, **settings, evaluation=design, **PLAIN))
    model = augbench.load(tmp_path / "results/models/a")
    assert model.card.training["augmenter"] == "telling"
    assert len(pd.read_parquet(tmp_path / "results/augmented/a/telling.parquet")) < 100
    assert {f"{mark}copy" for mark in marks} <= set(model._weights.vocabulary)


@pytest.mark.parametrize("more", [[], ["--sdm", "conda"]])
def test_snakemakes_undocumented_attributes_mean_what_they_did(tmp_path, more):
    (tmp_path / "a.yaml").write_text("seed: 1")
    (tmp_path / "Snakefile").write_text(
        f"import json, os, sys; sys.path.insert(0, {str(paths.PACKAGE.parent)!r})\n"
        "from augbench.workflow.driver import Invocation\n"
        "print(json.dumps(Invocation.of(workflow), default=str), flush=True); os._exit(0)\n"
    )
    command = [sys.executable, "-m", "snakemake", "--configfile", "a.yaml", "-c", "3", *more]
    found = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert found == [[str(tmp_path / "a.yaml")], True, 3, bool(more)]


def test_snakemake_still_leaves_timers_that_would_delay_the_exit(tmp_path):
    (tmp_path / "Snakefile").write_text("rule:\n    output: touch('a')\n")
    script = (
        "import contextlib, threading, snakemake.cli, augbench.cli.launch\n"
        "with contextlib.suppress(SystemExit):\n"
        "    snakemake.cli.main(['-c1', '--scheduler=greedy', '--max-jobs-per-timespan=9/1h'])\n"
        "assert any(isinstance(own, threading.Timer) for own in threading.enumerate())\n"
        "augbench.cli.launch.cancel_timers()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=120)
