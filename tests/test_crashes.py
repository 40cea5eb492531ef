"""Kills, full disks and runs that meet. AUGBENCH_MANY_KILLS=1 kills every stage twice."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import pandas as pd
import pytest

import augbench
from augbench.cli.launch import run_study
from augbench.storage import atomic
from augbench.storage.hashing import files_digest
from augbench.workflow.folder import claim, distrust_unrecorded
from tests import made

LONG = bool(os.environ.get("AUGBENCH_MANY_KILLS"))
STAGES = ["read", "download_model", "preprocess", "augment", "encode", "train"]
STAGES += ["aggregate", "advise", "export", "report"]
SLOW = """
import time
from augbench import Plugin
class Slow(Plugin):
    def rewrite(self, text, rng):
        time.sleep({})
        return f"{{text}} {{rng.choice(text.split())}}"
"""


def study_in(folder, pause=0.0, **settings):
    folder.mkdir()
    made.tickets(60).to_csv(folder / "a.csv", index=False)
    (folder / "slow.py").write_text(SLOW.format(pause))
    usual = {
        "datasets": {"a": {"path": "a.csv"}},
        "augmenters": ["slow.py"],
        "classifiers": ["tfidf"],
        "evaluation": {"folds": 3, "repeats": 1},
    }
    return made.write_study(folder, **usual | settings)


def start(file, **options):
    command = [sys.executable, "-m", "augbench", "run", file, "--cores", "2"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, start_new_session=True, **quiet, **options)


def started(file):
    return {log: log.stat().st_mtime_ns for log in file.parent.glob("results/logs/**/*.log")}


def board(file):
    return pd.read_csv(file.parent / "results" / "leaderboard.csv")


def working_stages(file, before):
    results = file.parent / "results"
    logs = (log for log, time in started(file).items() if before.get(log) != time)
    jobs = (log.relative_to(results / "logs") for log in logs)
    return [
        j.parts[0] for j in jobs if not (results / "receipts" / j).with_suffix(".json").exists()
    ]


def test_a_killed_run_resumes_and_loses_no_stored_row(tmp_path, tiny_bert, empty_cache):
    settings = {"classifiers": ["tfidf", "linear", "mlp"], "encoder": tiny_bert} if LONG else {}
    due = Counter(
        STAGES * 2 + ["augment", "encode", "train"] * 2 if LONG else ["augment", "export"]
    )
    pause, wanted = 0.08 * LONG, due.total()
    file, rng = study_in(tmp_path / "killed", pause, **settings), random.Random(0)
    stored, kills = {}, []
    for _ in range(10 * wanted):
        before, hit = started(file), []
        with start(file) as run:
            while run.poll() is None and not hit:
                time.sleep(0.01)
                hit = [stage for stage in working_stages(file, before) if due[stage] > 0]
            time.sleep(rng.uniform(0, 7 if LONG and "augment" in hit else 0.1))
            # Every other kill spares the jobs, which then outlive their run.
            with suppress(ProcessLookupError):
                run.kill() if len(kills) % 2 else os.killpg(run.pid, signal.SIGKILL)
            assert run.wait() in (0, -signal.SIGKILL), run.stderr.read()
        if run.returncode == 0:
            # It was too quick for a kill that is still due.
            shutil.rmtree(file.parent / "results")
            continue
        due.subtract(hit[:1])
        kills += hit[:1]
        stored |= {shard: shard.read_bytes() for shard in empty_cache.glob("store*/*/*.parquet")}
        if not +due:
            break
    print("killed in", *kills)
    assert len(kills) == wanted
    made.augbench("run", file, "--cores", 2)
    assert stored and all(shard.read_bytes() == data for shard, data in stored.items())
    for store in empty_cache.glob("store*/*"):
        keys = pd.concat(map(pd.read_parquet, store.glob("*.parquet")))["key"]
        assert keys.is_unique or store.name.startswith("vectors")
    assert not list(file.parent.rglob(f"{atomic.DRAFT}*"))
    unbroken = study_in(tmp_path / "unbroken", pause, **settings)
    made.augbench("run", unbroken, "--cores", 2)
    pd.testing.assert_frame_equal(board(file), board(unbroken), check_exact=True)


def test_runs_that_meet_and_a_rerun_that_fails(tmp_path, empty_cache):
    first, second = (study_in(tmp_path / name, 0.03) for name in "ab")
    with start(first) as one, start(second) as other:
        while not started(first):
            time.sleep(0.02)
        assert "Another run is at work" in made.augbench("run", first, fails=True)
        assert (one.wait(), other.wait()) == (0, 0), one.stderr.read() + other.stderr.read()
    pd.testing.assert_frame_equal(board(first), board(second), check_exact=True)

    model = first.parent / "results" / "models" / "a"
    before = files_digest(model, model.iterdir())
    # The export then fails on reading its input.
    (first.parent / "results" / "work" / "a" / "texts.parquet").write_text("torn")
    made.augbench(
        "run",
        first,
        "--",
        "--allowed-rules",
        "export",
        "-f",
        "models/a/model.json",
        fails=True,
        traceback=True,
    )
    assert files_digest(model, model.iterdir()) == before
    assert augbench.load(model).predict(["my parcel is lost"]).tolist() == ["shipping"]


def test_a_full_disk_is_named_before_any_job(tmp_path, monkeypatch):
    file, usage = study_in(tmp_path / "a"), shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
    with pytest.raises(augbench.UserError, match="results is full"):
        run_study(file, None, 1, False, [])


def test_a_folder_survives_a_failure_while_it_is_replaced(tmp_path, monkeypatch):
    atomic.write_text(tmp_path / "model" / "a", "old")
    with pytest.raises(OSError, match="full"), atomic.replacing(tmp_path / "model") as draft:
        atomic.write_text(draft / "a", "new")

        def full(*_):
            raise OSError("full")

        monkeypatch.setattr(type(draft), "replace", full)
    assert [file.read_text() for file in tmp_path.glob("*/*")] == ["old"]


def test_ctrl_c_shows_no_command_or_traceback(tmp_path, empty_cache):
    file = study_in(tmp_path / "a", pause=1)
    (file.parent / "slow.py").write_text(
        SLOW.format(1).replace("time.sleep", "print(flush=True), time.sleep")
    )
    log = file.parent / "results/logs/augment/a/slow.log"
    # A shell's background jobs inherit an ignored SIGINT.
    with start(file, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        while run.poll() is None and not (log.exists() and log.stat().st_size):
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGINT)
        printed = run.communicate()[1]
    assert run.returncode and "augbench.workflow" not in printed and "Traceback" not in printed


def test_unrecorded_receipts_are_dropped_unless_their_run_is_at_work(tmp_path):
    atomic.write_json(receipt := tmp_path / "receipts" / "read" / "a.json", {})
    lock = claim(tmp_path, tmp_path / "study.yaml")
    distrust_unrecorded(tmp_path)
    assert receipt.exists()
    lock.release()
    distrust_unrecorded(tmp_path)
    assert not receipt.exists()
