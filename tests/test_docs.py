"""The manual's commands, Python, study files and links."""

import re
import runpy
import shlex
import shutil

import pytest
import typer.main
import yaml

from augbench.cli.app import app
from augbench.storage import paths
from augbench.study.schema import Study
from tests import made

ROOT = paths.WORKFLOW
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
# Other tests run these, with tiny models or on a cluster. Here only their options are checked.
LONG = re.compile(r"run \w+20\d\d|--slurm|--sdm|--unlabelled|--method llm")


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [block for page in PAGES for block in pattern.findall(page.read_text())]


@pytest.fixture
def desk(tmp_path, monkeypatch, empty_cache):
    """A folder with the files that the manual speaks of."""
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("tickets", "new", "train", "more", "questions")):
        made.tickets(45, seed).to_csv(f"{name}.csv", index=False)
    made.write_csv(tmp_path / "test.csv", [["text"], ["Nothing like any other row"]])
    shutil.copy(ROOT / "examples" / "typos.py", tmp_path)
    # `augbench run FILE` keeps an owner's edits, and these make it quick.
    quick = {"augmenters": [], "classifiers": ["tfidf"], "evaluation": {"folds": 2, "repeats": 1}}
    for folder, name in (("study", "tickets"), ("questions", "questions")):
        (tmp_path / folder).mkdir()
        made.write_study(tmp_path / folder, datasets={name: {"path": f"../{name}.csv"}}, **quick)
    (tmp_path / "DIR").symlink_to("study")
    (tmp_path / "study.yaml").write_text(
        yaml.safe_dump({"datasets": {"tickets": {"path": "tickets.csv"}}, **quick})
    )
    return tmp_path


@pytest.mark.usefixtures("wordnet", "desk")
def test_the_commands_and_the_python_run():
    lines = [line for block in blocks("sh") for line in block.splitlines()]
    commands = {re.sub(r" \[.*\]", "", line): 0 for line in lines if line.startswith("augbench ")}
    assert len(commands) > 20
    # Snakemake's report and the predictions need a finished run.
    for command in sorted(commands, key=lambda own: ("--report" in own, " run " not in own)):
        name, *arguments = shlex.split(command, comments=True)[1:]
        if LONG.search(command):
            typer.main.get_command(app).commands[name].make_context(name, arguments)
        else:
            made.augbench(name, *arguments)
    for block in blocks("python"):
        exec(f"import augbench\n{block}", {"__name__": __name__})


@pytest.mark.parametrize("block", blocks("yaml"), ids=lambda block: block[:30])
def test_the_study_files_are_valid(block, desk):
    settings = {"datasets": {"trec": {}}} | yaml.safe_load(block)
    assert Study.model_validate(settings, context={"folder": desk}).model_fields_set == set(
        settings
    )


def test_the_reference_and_the_examples_are_current():
    generator = runpy.run_path(ROOT / "docs" / "reference.py")
    assert generator["PAGE"].read_text() == generator["page"](), "run `make format`"
    assert all(file.read_text() in blocks("python") for file in ROOT.glob("examples/*.py"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if heading else []
        assert not heading or heading in [
            re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles
        ]
