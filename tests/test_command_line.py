from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from augbench.cli import launch
from augbench.cli.app import app
from augbench.corpus import writing
from augbench.study.loading import load_study, read_settings
from tests import made
from tests.test_formats import RASA
from tests.test_outputs import MODEL

COMMANDS = {
    "augment": ["augment", "a.csv", "--method", "duplicate"],
    "predict": ["predict", MODEL, "a.csv"],
    "leaks": ["leaks", "a.csv", "a.csv"],
}
STUDY = """\
# Why we ran this.
datasets:
  a:
    path: ../a.csv   # from the help desk
    encoder: {model: some/model, max_tokens: 64}
classifiers:
- tfidf  # quick
- {name: tuned, id: slow}
# The last word.
evaluation: {repeats: 2}
seed: 1  # lucky
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launch, "run_study", lambda *arguments: 0)
    made.tickets(30).to_csv("a.csv", index=False)
    made.tickets(30).to_parquet("a.parquet")


def said(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exception is None or isinstance(result.exception, SystemExit | ValueError)
    return f"{result.output}{result.exception or ''}"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("augment a.csv --out b.csv --copies 1 --copies 2", "--copies is given 2 times"),
        ("augment a.csv --out b.csv --header --no-header", "--no-header is given 2 times"),
        ("augment a.csv --out b.csv --set rate", "has no value"),
        ("augment a.csv --out b.csv --set name=rd", "--method chooses"),
        ("augment a.csv --out b.csv --set rate=0.1 --set rate=0.2", "given twice"),
        ("augment a.csv --out b.csv --set protect=a --protect b", "given twice"),
        ("augment a.csv --out b.csv --language English", "language"),
        ("augment a.csv --out b.csv --sheet May", "--sheet does nothing"),
        ("augment a.csv --out b.csv --pattern (?P<text>.*) --separator ;", "--separator does no"),
        ("augment a.parquet --out b.csv --encoding cp1252", "--encoding does nothing"),
        ("leaks a.parquet a.parquet --no-header", "--no-header does nothing"),
        ("leaks a.csv a.csv --force", "--force goes with --out"),
        ("run a.csv a.parquet", "go after --"),
        ("run a.csv --day-first", "--time"),
        ("run a.csv --test a.parquet --folds 3", "takes the place of --folds"),
        ("run a.csv --time text --no-time", "--no-time ignores"),
        ("run a.parquet --pattern (?P<text>.*)", "--pattern does nothing"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(command, cause):
    assert cause in said(*command.split())
    assert not Path("b.csv").exists() and not Path("a-study").exists()


def test_an_option_may_be_meant_for_one_of_two_files():
    assert "30 of 30" in said("leaks", "a.parquet", "a.csv", "--separator", ",")


@pytest.mark.parametrize("suffix", writing.SUFFIXES)
@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_out_replaces_only_the_same_command_s_output(command, suffix):
    writing.write_table(made.tickets(3), out := Path(f"b{suffix}"))
    mine = out.read_bytes()
    assert "--force" in said(*command, "--out", out) and out.read_bytes() == mine
    assert "--force" not in said(*command, "--out", out, "--force") and out.read_bytes() != mine
    assert "--force" not in said(*command, "--out", out)


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_ctrl_c_says_what_became_of_the_output(monkeypatch, command):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    said(*command, "--out", "b.csv")
    monkeypatch.setattr(writing, "_write_delimited", interrupt)
    assert "Stopped. b.csv is unchanged.\n130" in said(*command, "--out", "b.csv")
    assert "Stopped. c.csv was not written." in said(*command, "--out", "c.csv")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_option_changes_only_its_own_value_in_the_study(newline):
    (file := Path("a-study/study.yaml")).parent.mkdir()
    file.write_text(STUDY, newline=newline)
    options = "--seed 2 --folds 3 --language no --encoder other/model --quick"
    assert "seed" in said("run", "a.csv", *options.split())
    assert file.read_bytes().decode() == (
        STUDY.replace("seed: 1", "seed: 2")
        .replace("{repeats", "{folds: 3, repeats")
        .replace("some/model, max_tokens: 64}", "other/model, max_tokens: 64}\n    language: 'no'")
        .replace("classifiers:\n-", "classifiers: [tfidf]\n# classifiers:\n# -")
        .replace("- {name", "# - {name")
        .replace("\n", newline)
    )


def test_a_value_that_others_share_is_left_to_the_user():
    (file := Path("a-study/study.yaml")).parent.mkdir()
    file.write_text(text := "datasets: {a: {path: ../a.csv}}\nseed: &n 3\ncopies: [*n]\n")
    assert "set `seed: 2` there" in said("run", "a.csv", "--seed", 2) and file.read_text() == text


def test_a_second_run_says_that_the_study_is_still_quick():
    assert "add `tuned`" not in said("run", "a.csv", "--quick")
    assert "add `tuned`" in said("run", "a.csv")


def test_a_folder_and_rasa_s_yaml_are_data():
    for number, (text, label) in enumerate(made.tickets(9).to_numpy()):
        Path("d", label).mkdir(parents=True, exist_ok=True)
        Path("d", label, str(number)).write_text(text)
    Path("nlu.yml").write_text(RASA)
    for data in (Path("d"), Path("nlu.yml")):
        said("run", data, "--quick", "--no-time")
        file = Path(f"{data.stem}-study/study.yaml")
        own = load_study(read_settings(file), file).datasets[data.stem]
        assert (own.path, own.time) == (data.resolve(), False)
    assert "outside it" in said("run", "d", "--out", "d/study")
    Path("s.yml").write_text(yaml.safe_dump({"datasets": {"nlu": {}}}))
    assert not launch.is_data(Path("s.yml"), None)
