"""For every setting: which jobs Snakemake plans again when it changes."""

import copy
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from fnmatch import fnmatch
from typing import Literal, get_args, get_origin

import pytest

from augbench.classifiers import CLASSIFIERS
from augbench.common.errors import UserError
from augbench.corpus.settings import Evaluation
from augbench.storage import atomic, paths
from augbench.study.grids import Grid
from augbench.study.loading import load_study
from augbench.study.recipe import Recipe
from augbench.study.schema import Dataset, Study
from augbench.text.steps import STEPS
from augbench.transforms.augmenters import AUGMENTERS
from augbench.workflow.plan import Plan
from augbench.workflow.specs import Specs
from tests import made

# Each dry run is a fork, which spares importing Snakemake fifty times.
PLANNER = """
import os, sys, snakemake.cli, augbench.workflow.specs
for line in sys.stdin:
    if not os.fork():
        try:
            snakemake.cli.main([*sys.argv[1:], "--summary"])
        finally:
            sys.stdout.flush()
            os._exit(0)
    os.wait()
    print("END", flush=True)
"""
# Patterns of jobs. The report follows any change, and the second data set's jobs follow suit.
JUDGING = "aggregate/a advise/a"
LAST = f"{JUDGING} export/a train/a/tuned/best_arm"
COPIES = f"augment/a/* encode/a/[!n]* train/a/*/[!n]* {LAST}"
TEXTS = f"preprocess/a augment/a/* encode/a/* train/a/* {LAST}"
EVERYTHING = f"read/a {TEXTS}"
STUDY = {
    "preprocessing": (["lower"], TEXTS),
    "augmenters": (["rd", {"name": "aeda", "rate": 0.5}], f"*/a/*aeda {LAST}"),
    "protect": (["box"], f"*/a/*aeda */a/*rd {LAST}"),
    "copies": ([1], COPIES),
    "balance": (True, COPIES),
    "keep": ([0.5], f"train/a/* {LAST}"),
    "sequences": (["vanilla", "ccl"], f"train/a/mlp/* {LAST}"),
    "curriculum": ({"part": 0.4}, LAST),
    "classifiers": (None, f"train/a/tfidf/* {LAST}"),
    "encoder": (None, f"encode/a/* train/a/mlp/* train/a/tuned/* {LAST}"),
    "languages": ({"de": {"beams": 1}}, LAST),
    "evaluation": ({"folds": 2}, EVERYTHING),
    "metric": ("macro_f1", f"train/a/* {LAST}"),
    "threshold": (0.3, f"train/a/* {LAST}"),
    "export": ({"classifier": "tfidf"}, "aggregate/a advise/a export/a"),
    "useful_gain": (0.1, JUDGING),
    "learning_curve": (False, "advise/a"),
    "device": ("cpu", f"augment/a/* encode/a/* train/a/* {LAST}"),
    "shard_size": (5, ""),
    "seed": (1, EVERYTHING),
    "paper": ("kesgin2024", ""),
}
READING = {
    **{"path": "b.csv", "text": 0, "label": 1, "group": 0, "test": "b.csv", "sample": 20},
    **{"label_separator": "|", "multi_label": True, "translations": {"de": 0}, "header": True},
    **{"separator": ",", "encoding": "cp1252", "sheet": "x", "pattern": "(?P<a>.)"},
    **{"largest_classes": 2, "classes": ["billing"], "language": "de"},
    **{"time": False, "day_first": True, "quote": "'", "unlabelled": "b.csv"},
}
DATASET = {
    "sample": (READING["sample"], EVERYTHING),
    "opposites": ({"billing": "access"}, LAST),
    "descriptions": ({"billing": "fees"}, LAST),
    "augmenters": (["rd"], LAST),
    **{key: STUDY[key] for key in ("preprocessing", "encoder", "evaluation")},
}
DESIGNS = {
    "folds": {"folds": 2},
    "folds_run": {"folds": 3, "folds_run": 1},
    "repeats": {"folds": 3, "repeats": 2},
    "validation": {"folds": 3, "validation": 0.2},
    "train": {"train": 10, "test": 5},
    "test": {"train": 10, "test": 6},
    "refit": {"folds": 3, "refit": False},
    "resample": {"train": 10, "test": 5, "resample": False},
    "twice_real": {"train": 10, "test": 5, "twice_real": True},
}


class Bench:
    """A study whose outputs are all there, with Snakemake's record of how they were made."""

    def __init__(self, folder, encoder):
        self.folder, self.encoder = folder, shutil.copytree(encoder, folder / "encoder")
        for name in "ab":
            made.tickets(30).to_csv(folder / f"{name}.csv", index=False)
        self.settings = {
            "datasets": {"a": {"path": "a.csv"}},
            "augmenters": ["rd", "aeda"],
            "classifiers": [
                "tfidf",
                {"name": "mlp", "least_updates": 1},
                {"name": "tuned", "least_updates": 1},
            ],
            "encoder": {"model": "encoder", "precision": "float32"},
            "evaluation": {"folds": 3, "repeats": 1},
        }
        file = made.write_study(folder, **self.settings)
        self.arguments = ["-s", paths.WORKFLOW / "Snakefile", "--configfile", file, "-c1"]
        command = [sys.executable, "-m", "snakemake", *self.arguments, "--scheduler=greedy"]
        self.fill(command)
        self.planner = subprocess.Popen(
            [sys.executable, "-c", PLANNER, *self.arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def fill(self, command):
        """Only the plan is tested here, so --touch stands in for the work."""
        results = self.folder / "results"
        for line in subprocess.check_output([*command, "--summary"], text=True).splitlines()[1:]:
            if "\t" in line:
                file = results / line.partition("\t")[0]
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text("{}")
        (results / ".augbench.json").write_text(json.dumps({"study": "../study.yaml"}))
        atomic.write_text(results / ".snakemake" / "metadata" / "none yet", "")
        subprocess.run([*command, "--touch", "--forceall"], check=True, capture_output=True)

    def planned(self, settings):
        """Whether each job is to run."""
        made.write_study(self.folder, **settings)
        print(file=self.planner.stdin, flush=True)
        lines = "".join(iter(self.planner.stdout.readline, "END\n"))
        found = re.findall(r"^receipts/(\S+)\.json\t.*\t(.*)$", lines, re.MULTILINE)
        return {job: plan == "update pending" for job, plan in found}

    def check(self, settings, patterns):
        planned = self.planned(settings)
        wanted = [*patterns.split(), "report/study"]
        expected = {job for job in planned if any(fnmatch(job, one) for one in wanted)}
        assert len(planned) > 15 and {job for job in planned if planned[job]} == expected

    def with_dataset(self, **changes):
        settings = copy.deepcopy(self.settings)
        settings["datasets"]["a"] |= changes
        return settings


@pytest.fixture(scope="module")
def bench(tmp_path_factory, tiny_bert):
    bench = Bench(tmp_path_factory.mktemp("reruns"), tiny_bert)
    with bench.planner:
        yield bench


def test_every_setting_has_a_case():
    # Another `output` is another folder, and `missing` is no setting of the user's.
    assert STUDY.keys() == Study.model_fields.keys() - {"datasets", "output", "missing"}
    assert DATASET.keys() | READING.keys() == Dataset.model_fields.keys() - {"dev", "catalog"}
    apart = {"split", "leak_audit", "epoch_audit", "noisy"}
    assert DESIGNS.keys() == Evaluation.model_fields.keys() - apart


def test_each_setting_of_reading_or_splitting_changes_the_first_job(tmp_path):
    """Snakemake then reruns everything, which the next test shows for one of each kind."""
    for name in "ab":
        made.tickets(30).to_csv(tmp_path / f"{name}.csv", index=False)

    def spec(**changes):
        own = {"path": "a.csv", "evaluation": {"folds": 3}} | changes
        plan = Plan(load_study({"datasets": {"a": own}}, tmp_path / "study.yaml"))
        return Specs(plan).of("read")({"dataset": "a"})

    given = {"evaluation": {"split": "given"}}
    specs = [spec(**{key: own}, **given if key == "test" else {}) for key, own in READING.items()]
    specs += [spec(evaluation=design) for design in DESIGNS.values()]
    assert len({spec(), *specs}) == len(specs) + 1


def test_each_setting_reruns_what_depends_on_it_and_nothing_else(bench, subtests):
    base = bench.settings
    assert not any(bench.planned(base).values())
    own = {
        "classifiers": [{"name": "tfidf", "ngrams": 1}, *base["classifiers"][1:]],
        "encoder": base["encoder"] | {"max_tokens": 20},
    }
    for key, (value, patterns) in STUDY.items():
        with subtests.test(key):
            bench.check(base | {key: own.get(key, value)}, patterns)
    given = {"evaluation": {"split": "given"}}
    for key, (value, patterns) in DATASET.items():
        with subtests.test(f"datasets.a.{key}"):
            bench.check(bench.with_dataset(**{key: own.get(key, value)}), patterns)
    others = {
        "dev and split": (bench.with_dataset(test="b.csv", dev="b.csv", **given), EVERYTHING),
        "catalog": (base | {"datasets": {"a": {"catalog": "mr"}}}, f"download/mr {EVERYTHING}"),
        "leak_audit": (
            base | {"evaluation": base["evaluation"] | {"leak_audit": True}},
            f"audit/* {LAST}",
        ),
        "epoch_audit": (
            base | {"evaluation": base["evaluation"] | {"epoch_audit": True}},
            f"train/a/* {LAST}",
        ),
        "noisy": (
            base | {"evaluation": base["evaluation"] | {"noisy": False}},
            TEXTS,
        ),
        "datasets": (base | {"datasets": base["datasets"] | {"b": {"path": "b.csv"}}}, "*/b */b/*"),
    }
    for key, case in others.items():
        with subtests.test(key):
            bench.check(*case)
    for file, patterns in (
        (bench.folder / "a.csv", EVERYTHING),
        (bench.encoder / "config.json", f"download_model/* {STUDY['encoder'][1]}"),
    ):
        with subtests.test(f"{file.name}, edited and with an older time stamp"):
            before = file.read_bytes()
            file.write_bytes(before + b"\n")
            os.utime(file, (0, 0))
            bench.check(base, patterns)
            file.write_bytes(before)
    with subtests.test("a folder that was copied without Snakemake's record"):
        shutil.rmtree(bench.folder / "results" / ".snakemake")
        bench.check(base, "*")


def other_values(old, file):
    numbers = [old + 1, old / 2] if isinstance(old, int | float) else []
    usual = [not old, 2, 0.5, "nl", [3], ["x"], "a:b", str(file), {"model": "x"}, ["rs", "rd"]]
    return [*numbers, *usual, "http://localhost:1", [3, 4], "{text}", {"a": "b"}, {"c": 3}]


@pytest.mark.parametrize(
    ("key", "method"),
    [
        *(("augmenters", method) for method in AUGMENTERS.values()),
        *(("classifiers", method) for method in CLASSIFIERS.values()),
        *(("preprocessing", method) for method in STEPS.values()),
    ],
)
def test_every_setting_of_a_method_reaches_its_job(tmp_path, key, method):
    """The stage must get the method as the study has it, whichever setting is changed."""
    for file in ("a.csv", "b.csv"):
        (tmp_path / file).touch()
    name = method.model_fields["name"].default
    needed = {"consensus": {"view": "de"}, "llm": {"model": "m"}, "supplied": {"path": "a.csv"}}
    needed |= {"chain": {"of": ["rd", "rs"]}, "duplicate": {"id": "again"}}
    usual = {"name": name, **needed.get(name, {})}

    def received(given):
        settings = {"datasets": {"a": {"path": "a.csv"}}, "classifiers": ["mlp"], key: [given]}
        plan = Plan(load_study(settings, tmp_path / "study.yaml"))
        job = plan.jobs("train", "a")[-1]
        spec = json.loads(Specs(plan).of("train")(job))["settings"]
        grid, recipe = Grid(**spec["grid"]), Recipe(**spec["recipe"])
        assert grid == plan.grid(job)
        found = {"augmenters": grid.first.augmenter, "classifiers": grid.classifier}
        return found[key] if key in found else recipe.steps[0]

    before = received(usual)
    for setting in method.model_fields.keys() - {"name", "id"}:
        field, changed = method.model_fields[setting], False
        values = other_values(getattr(before, setting), tmp_path / "b.csv")
        for value in [*literals(field.annotation), *values]:
            with suppress(UserError):
                after = received(usual | {setting: value})
                if changed := getattr(after, setting) != getattr(before, setting):
                    break
        assert changed, setting


def literals(kind):
    parts = get_args(kind)
    return parts if get_origin(kind) is Literal else [x for own in parts for x in literals(own)]
