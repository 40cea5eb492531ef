"""What jobs ask for, and how they share GPUs."""

import re
import subprocess
import sys
import tomllib
from fnmatch import fnmatch

import pytest

from augbench.engines.hardware import choose_device, least_busy
from augbench.storage import atomic, paths
from augbench.study.loading import load_study
from augbench.workflow import layout
from augbench.workflow.needs import Needs
from augbench.workflow.plan import Plan
from tests import made


def needs_of(folder, rows=None, **settings):
    usual = {
        "datasets": {"trec": {}},
        "augmenters": ["rd", "gpt2"],
        "classifiers": ["tfidf", "mlp", "tuned"],
    }
    study = load_study(usual | settings, folder / "study.yaml")
    if rows:
        receipt = study.output / layout.RECEIPT["read"].format(dataset="trec")
        atomic.write_json(receipt, {"size": [rows, 100]})
    return Needs(Plan(study))


@pytest.mark.parametrize("resource", ["mem_mb", "runtime"])
@pytest.mark.parametrize("stage", layout.STAGES_OF_A_DATASET)
def test_memory_and_time_grow_with_the_rows_and_the_attempt(tmp_path, monkeypatch, stage, resource):
    monkeypatch.setenv("AUGBENCH_MAX_HOURS", "1000")
    settings = {
        "evaluation": {"leak_audit": True},
        "classifiers": [{"name": "tfidf", "view": "de"}, "mlp"],
    }
    asked = []
    for rows, attempt in ((1000, 1), (200_000, 1), (200_000, 2)):
        needs = needs_of(tmp_path, rows, **settings)
        asked.append(needs.of(stage)[resource](needs.plan.jobs(stage, "trec")[-1], attempt))
    assert asked[0] < asked[1] < asked[2]


@pytest.mark.parametrize(
    ("device", "expected"),
    [("auto", "gpt2 encode tuned"), ("cuda", "gpt2 encode mlp tuned"), ("cpu", "")],
)
def test_only_jobs_that_gain_from_a_gpu_ask_for_one(tmp_path, device, expected):
    jobs = {name: ("augment", {"augmenter": name}) for name in ("rd", "gpt2")}
    jobs |= {"encode": ("encode", {"augmenter": "rd"}), "aggregate": ("aggregate", {})}
    jobs |= {name: ("train", {"classifier": name}) for name in ("tfidf", "mlp", "tuned")}
    needs = needs_of(tmp_path, device=device)
    asking = [
        n for n, (stage, job) in jobs.items() if needs.of(stage)["gpu"]({"dataset": "trec", **job})
    ]
    assert asking == expected.split()


@pytest.mark.parametrize(("augmenters", "threads"), [(["rd"], 2), (["gpt2"], 4)])
def test_a_long_fit_is_as_wide_as_the_jobs_that_it_could_keep_waiting(
    tmp_path, augmenters, threads
):
    needs = Needs(needs_of(tmp_path, augmenters=augmenters).plan, cores=4)
    job = {"dataset": "trec", "classifier": "tuned", "augmenter": "none"}
    assert needs.threads("train")(job) == needs.threads("encode")(
        job | {"augmenter": augmenters[0]}
    )
    assert (needs.threads("train")(job), needs.threads("encode")(job)) == (threads, 4)


def test_only_large_generation_is_sharded(tmp_path):
    def shards(augmenter, sample):
        plan = needs_of(tmp_path, datasets={"trec": {"sample": sample}}).plan
        return len(plan.shards({"dataset": "trec", "augmenter": augmenter}))

    assert [shards("gpt2", 1000), shards("gpt2", 50_000), shards("rd", 50_000)] == [0, 8, 0]


def test_jobs_spread_over_the_gpus_and_a_freed_seat_is_taken_first():
    seats = [least_busy(["2", "5", "7"]) for _ in range(5)]
    assert [number for number, _ in seats] == [0, 1, 2, 0, 1]
    seats[1][1].release()
    assert least_busy(["2", "5", "7"])[0] == 1
    assert least_busy(["9", "5"])[0] == 0


def test_cuda_without_a_gpu_is_refused_before_any_job(tmp_path):
    if choose_device("auto") == "cuda":
        pytest.skip("there is a GPU")
    file = made.write_study(tmp_path, datasets={"trec": {}}, device="cuda")
    assert "torch finds no GPU here" in made.augbench("run", file, fails=True)
    assert not (tmp_path / "results").exists()


def test_the_gpu_tests_need_no_workflow_library_and_are_held_to_an_older_python():
    absent = ["snakemake", "nltk", "gensim", "ctranslate2", "pooch", "matplotlib", "rattler"]
    absent += ["py3langid", "python_calamine", "rjieba", "webencodings", "xlsxwriter"]
    absent += ["smart_open", "compression.zstd"]
    script = (
        f"import sys, pytest; sys.modules.update(dict.fromkeys({absent})); status = pytest.main()\n"
        "for module in list(sys.modules.values()): print(vars(module or sys).get('__file__'))\n"
        "sys.exit(status)"
    )
    command = [sys.executable, "-c", script, "-m", "gpu", "-q", "-p", "no:cacheprovider"]
    done = subprocess.run(
        [*command, "--collect-only"], cwd=paths.WORKFLOW, capture_output=True, text=True
    )
    assert done.returncode == 0 and "[cuda" in done.stdout, done.stdout
    ruff = tomllib.loads((paths.WORKFLOW / "pyproject.toml").read_text())["tool"]["ruff"]
    held = [glob for glob, version in ruff["per-file-target-version"].items() if version == "py312"]
    files = [line.removeprefix(f"{paths.WORKFLOW}/") for line in done.stdout.splitlines()]
    ours = [file for file in files if re.fullmatch(r"\w[\w/]+\.py", file)]
    assert len(ours) > 50
    assert [file for file in ours if not any(fnmatch(file, glob) for glob in held)] == []
