import re
import subprocess
import sys
import tomllib
from itertools import chain

import pytest
import yaml
from packaging.requirements import Requirement

from augbench.common.errors import UserError
from augbench.storage import paths
from augbench.study.grids import grids, left_out
from augbench.study.loading import load_study, read_settings
from augbench.study.schema import Study
from augbench.workflow import folder
from tests.made import write_study

TREC = {"datasets": {"trec": {}}}


def test_a_study_that_lists_no_methods_keeps_those_that_it_always_had():
    study = Study(**TREC)
    assert [own.id for own in study.augmenters] == ["aeda", "sr", "rd"]
    assert [own.id for own in study.classifiers] == ["tfidf", "linear", "mlp"]
    assert study.encoder.model == "sentence-transformers/all-MiniLM-L6-v2"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"augmentors": []}, "unknown key 'augmentors'. Did you mean 'augmenters'?"),
        (
            {"augmenters": ["aedda"]},
            "augmenters.0: unknown augmenter 'aedda'. Did you mean 'aeda'?",
        ),
        ({"augmenters": [{"name": "rd", "rat": 1}]}, "unknown key 'rat'. Did you mean 'rate'?"),
        (
            {"augmenters": [{"name": "rd", "rate": 2}]},
            "augmenters.0.rate: .*less than or equal to 1",
        ),
        ({"augmenters": ["rd", "rd"]}, "the id 'rd' is taken"),
        ({"augmenters": [{"name": "rd", "id": "../x"}]}, "becomes a file name"),
        ({"protect": ["("]}, "is not a regular expression"),
        ({"classifiers": ["mpl"]}, "Did you mean 'mlp'?"),
        ({"preprocessing": ["lowercase"]}, "Did you mean 'lower'?"),
        ({"sequences": ["vanila"]}, "Did you mean 'vanilla'?"),
        ({"evaluation": {"folds": 5, "train": 10}}, "give either `folds`"),
        ({"datasets": {"trek": {}}}, "Did you mean 'trec'?"),
        ({"datasets": {"a": {"path": "gone.csv"}}}, "gone.csv: no such file"),
        (
            {"datasets": {"a": {"path": "study.yaml"}}, "evaluation": {"split": "given"}},
            "needs a `test`",
        ),
    ],
)
def test_mistakes_name_the_key_and_the_fix(tmp_path, settings, message):
    file = write_study(tmp_path, **TREC | settings)
    with pytest.raises(UserError, match=message) as error:
        load_study(read_settings(file), file)
    assert str(error.value).startswith(str(file)) and "\n" not in str(error.value)


@pytest.mark.parametrize("text", ["seed: 1\nseed: 2\n", "seed: 1\n  copies: [\n"])
def test_bad_yaml_names_its_line(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(UserError, match="line 2"):
        read_settings(tmp_path / "a.yaml")


def test_paths_are_relative_to_the_study_and_a_test_file_is_used(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "a.csv").touch()
    settings = {"datasets": {"a": {"path": "a.csv", "test": "a.csv"}}, "encoder": "model"}
    study = load_study(settings, tmp_path / "study.yaml")
    own = study.datasets["a"]
    assert (own.path, study.output) == (tmp_path / "a.csv", tmp_path / "results")
    assert (own.encoder.model, own.evaluation.split) == (str(tmp_path / "model"), "given")


def test_lists_are_crossed_and_controls_come_unasked():
    study = Study(**TREC, copies=[1, 3], keep=[1, 0.5], sequences=["adf", "ccl"])
    arms = {tuple(grid.job.values()): grid.arms() for grid in grids(study, "trec")}
    assert [(own.columns.sequence, own.role) for own in arms["mlp", "none"]] == [
        ("vanilla", "baseline"),
        ("ccl", "control"),
    ]
    assert [len(arms["mlp", name]) for name in ("aeda", "duplicate")] == [8, 4]
    assert {own.columns.sequence for own in arms["linear", "aeda"]} == {"vanilla"}
    every = [arm for own in arms.values() for arm in own]
    assert len(set(every)) == len(every)
    assert {control for own in every for control in own.controls} == {arms["mlp", "none"][1]}
    assert "Left out adf, ccl with linear, which does not train by steps." in left_out(
        study, "trec"
    )


def test_a_folder_belongs_to_one_study_and_one_run(tmp_path):
    mine, other, results = write_study(tmp_path), write_study(tmp_path, "b.yaml"), tmp_path / "r"
    with pytest.raises(UserError, match="did not write"):
        folder.check_owner(tmp_path, mine)
    lock = folder.claim(results, mine)
    with pytest.raises(UserError, match="Another run"):
        folder.claim(results, mine)
    lock.release()
    folder.check_owner(results, mine)
    with pytest.raises(UserError, match="another study"):
        folder.check_owner(results, other)


def test_planning_imports_no_heavy_library():
    heavy = {"torch", "pandas", "sklearn", "transformers", "nltk", "gensim", "scipy"}
    planning = "augbench.cli.launch, augbench.workflow.driver"
    script = f"import sys, {planning}; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_conda_environment_follows_pyproject():
    project = tomllib.loads((paths.WORKFLOW / "pyproject.toml").read_text())["project"]
    environment = yaml.safe_load((paths.WORKFLOW / "envs" / "augbench.yaml").read_text())
    for_jobs = [
        d for d in project["dependencies"] if not d.startswith(("snakemake", "typer", "rich"))
    ]
    assert environment["dependencies"][-1]["pip"] == for_jobs


def test_the_lock_pins_every_requirement_and_holds_no_address():
    project = tomllib.loads((paths.WORKFLOW / "pyproject.toml").read_text())["project"]
    lock = (paths.WORKFLOW / "requirements.lock").read_text()
    pinned = dict(re.findall(r"^([\w-]+)==(\S+)", lock, re.MULTILINE))
    for wanted in chain(project["dependencies"], *project["optional-dependencies"].values()):
        requirement = Requirement(wanted)
        assert pinned[requirement.name.lower()] in requirement.specifier
    assert "/" not in lock
