"""A study through a real SLURM, which `make test-cluster` starts."""

import re
import shutil
import subprocess

import pandas as pd
import pytest

from augbench.storage import paths
from tests import made

pytestmark = pytest.mark.cluster
# Without slurmdbd there is no sacct, and the first poll would come after 40 s.
QUICKLY = ("--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=1")
QUICKLY += ("--seconds-between-status-checks=1", "--slurm-no-account")


def submitted():
    shown = subprocess.check_output(["scontrol", "--oneliner", "show", "jobs"], text=True)
    return [dict(re.findall(r"(\w+)=(\S*)", line)) for line in shown.splitlines()]


def test_the_leaderboard_equals_a_local_runs(tmp_path, tiny_bert, monkeypatch):
    folder = tmp_path / "my study"
    folder.mkdir()
    made.tickets(60).to_csv(folder / "a.csv", index=False)
    shutil.copy(paths.WORKFLOW / "examples" / "typos.py", folder)
    file = made.write_study(
        folder,
        datasets={"a": {"path": "a.csv", "sample": 60}},
        augmenters=["rd", "typos.py", {"name": "tiny_imf", "model": tiny_bert}],
        classifiers=["linear"],
        encoder=tiny_bert,
        evaluation={"folds": 3, "repeats": 1},
        shard_size=100,
    )
    monkeypatch.setenv("AUGBENCH_CACHE", str(tmp_path / "cluster cache"))
    made.augbench("fetch", file)
    made.augbench("run", file, "--out", folder / "cluster", "--slurm", "--cores", 1, "--", *QUICKLY)
    monkeypatch.setenv("AUGBENCH_CACHE", str(tmp_path / "local cache"))
    made.augbench("run", file, "--out", folder / "local", "--cores", 2)
    boards = [
        pd.read_csv(folder / side / "results/leaderboard.csv") for side in ("cluster", "local")
    ]
    pd.testing.assert_frame_equal(*boards)
    assert set(boards[0]["augmenter"]) == {"none", "duplicate", "rd", "typos", "tiny_imf"}

    jobs = {job["Comment"].removeprefix("rule_"): job for job in submitted()}
    assert {job["JobState"] for job in jobs.values()} == {"COMPLETED"}
    assert all(job["TimeLimit"] < "02:00:00" for job in jobs.values())
    assert all(1000 < int(job["MinMemoryNode"].rstrip("M")) < 4000 for job in jobs.values())
    # The rest ran on the login node, or inside these bundles.
    assert {name: job.get("TresPerJob") == "gres:gpu:1" for name, job in jobs.items()} == {
        "augment_wildcards_a_typos": False,
        "augment_shard_wildcards_a_tiny_imf_1of2": True,
        "augment_shard_wildcards_a_tiny_imf_2of2": True,
        "augment_wildcards_a_tiny_imf": True,
        "encode-a_encode": True,
        "train-a-linear_train_train_baseline": False,
        "judge-a_advise_aggregate": False,
        "export_wildcards_a": False,
    }
    receipts = made.receipts(folder / "cluster/results")
    shards = [receipts[f"shard/a/tiny_imf/{n}of2"][1]["computed"] for n in (1, 2)]
    assert shards == [90, 90] and receipts["augment/a/tiny_imf"][1]["computed"] == 0
