"""Users' own augmenters, and rows that were augmented elsewhere."""

import json
import os
import shutil

import pandas as pd
import pytest

import augbench
from augbench.api import text_augmenter
from augbench.common.errors import UserError
from augbench.storage import paths
from augbench.storage.hashing import file_sha256
from augbench.study.loading import load_study
from augbench.transforms.augmenters import contract
from augbench.transforms.augmenters.generation import augment_rows
from augbench.transforms.augmenters.supplied import Supplied
from tests import made

TYPOS = paths.WORKFLOW / "examples" / "typos.py"
HEAD = "import os, random\nfrom augbench import Plugin, Rejected\n"


def plugin(folder, body, name="mine.py"):
    code = f"{HEAD}class Mine(Plugin):\n    def rewrite(self, text, rng):\n        {body}\n"
    (folder / name).write_text(code)
    return str(folder / name)


def test_the_example_passes_the_check():
    assert "FAILED" not in made.augbench("check", TYPOS, "--set", "rate=0.2")


def test_the_check_finds_what_differs_between_processes(tmp_path):
    file = plugin(tmp_path, "return ' '.join(set(text.split()))")
    [failed] = [x for x in made.augbench("check", file, fails=True).splitlines() if "FAILED" in x]
    assert "another process" in failed and "sort first" in failed


@pytest.mark.parametrize(
    ("body", "check"),
    [
        ("return text", contract.changes_some_texts),
        ("return text + os.urandom(4).hex()", contract.repeats_itself),
        (
            "Mine.seen = getattr(Mine, 'seen', 0) + 1; return str(Mine.seen)",
            contract.treats_rows_apart,
        ),
    ],
)
def test_the_contract_finds_faults(tmp_path, body, check):
    assert check(text_augmenter(plugin(tmp_path, body), 3, {}))


def test_global_random_streams_are_seeded_for_each_copy(tmp_path):
    body = "import numpy; return f'{text} {random.random()} {numpy.random.rand()}'"
    augmenter = text_augmenter(plugin(tmp_path, body), 3, {})
    assert not any(check(augmenter) for check in contract.CONTRACT)
    assert len(set(contract.copies_of(augmenter).values())) == 18


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 1 / 0", r"mine.py, line 5: ZeroDivisionError.*on the text 'a b'"),
        ("return [text]", r"gave \['a b'\], not a string"),
        ("return (", r"mine.py: SyntaxError.*line 5"),
        ("pass\nclass Other(Plugin): pass", "defines 2 augmenters"),
    ],
)
def test_a_fault_in_the_file_is_named(tmp_path, body, message):
    with pytest.raises(UserError, match=message):
        augbench.augment(["a b"], plugin(tmp_path, body))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return ' '.join(text.split())", "changed tabs or line breaks"),
        ("return text + ' {name}'", "changed placeholders"),
        ("return text.replace('12', '21')", "changed numbers"),
        ("return text + chr(0xD83D)", "broken character"),
        ("return text + ' [MASK] 7'", ""),
        ("return text.split()[0]\n    keeps_form = False", ""),
    ],
)
def test_a_copy_that_loses_the_form_of_its_source_is_rejected(tmp_path, body, reason):
    rows = pd.DataFrame({"row_id": [0], "text": ["Dear {name},\n12 boxes"], "label": "x"})
    copies = augment_rows(text_augmenter(plugin(tmp_path, body), 1, {}), rows, 1, 0, stored=False)
    assert copies.rejections == [reason] and copies.frame["changed"][0] == (not reason)


def test_stored_copies_follow_a_file_that_a_setting_names(tmp_path):
    file = plugin(tmp_path, "return text + open(self.words).read()\n    words: str = ''")
    augmenter = text_augmenter(file, 1, {"words": str(words := tmp_path / "words.txt")})
    rows = pd.DataFrame({"row_id": [0], "text": ["a"], "label": "x"})
    for word in "bc":
        words.write_text(word)
        assert augment_rows(augmenter, rows, 1, 0).frame["text"][0] == f"a{word}"
    assert words in augmenter.files()


def test_copies_follow_the_code_and_not_its_folder(tmp_path):
    texts, moved = made.tickets(9)["text"], shutil.copy(TYPOS, tmp_path)
    assert augbench.augment(texts, moved).equals(augbench.augment(texts, str(TYPOS)))
    identities = [text_augmenter(str(f), 1, {}).identity("cpu") for f in (moved, TYPOS)]
    assert identities[0] == identities[1]
    with pytest.raises(UserError, match="Did you mean 'rate'"):
        augbench.augment(texts, moved, rat=0.1)


def test_both_are_arms_and_an_edit_with_an_old_time_stamp_counts(tmp_path):
    rows = made.tickets(60)
    rows.to_csv(tmp_path / "a.csv", index=False)
    supplied = [(0, "Lost BOX"), (0, "late box"), (0, "one too many"), (1, rows["text"][2])]
    made.write_csv(tmp_path / "more.csv", [("Source_ID", "Text"), *supplied], delimiter=";")
    file = made.write_study(
        tmp_path,
        datasets={"a": {"path": "a.csv"}},
        preprocessing=["lower"],
        augmenters=["mine.py", {"name": "supplied", "path": "more.csv", "id": "more"}],
        copies=[2],
        classifiers=["tfidf"],
        evaluation={"folds": 3, "repeats": 1},
        learning_curve=False,
    )
    results = tmp_path / "results"
    for mark in "12":
        os.utime(plugin(tmp_path, f"return text + ' {mark}'"), (0, 0))
        before, printed = made.receipts(results), made.augbench("run", file, "--cores", 2)
        assert (
            pd.read_parquet(results / "augmented/a/mine.parquet")["text"].str.endswith(mark).all()
        )
    rerun = {job for job, own in made.receipts(results).items() if own != before[job]}
    assert {job for job in rerun if job.count("/") > 1} == {"augment/a/mine", "train/a/tfidf/mine"}
    board = pd.read_csv(results / "leaderboard.csv")
    assert set(board["augmenter"]) == {"none", "duplicate", "mine", "more"}
    more = pd.read_parquet(results / "augmented/a/more.parquet")
    assert more["text"][more["changed"]].tolist() == ["lost box", "late box"]
    assert "more: 1 of 4 rows are unused" in printed
    recorded = json.loads((results / "provenance.json").read_bytes())
    assert recorded["packages"]["pandas"] == [pd.__version__]
    assert recorded["sha256"] == {
        name: file_sha256(tmp_path / name.partition("/")[2])
        for name in ("a/a.csv", "mine/mine.py", "more/more.csv")
    }


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("source_id,text\n3,a b", "line 2: no row has the id '3'"),
        ("source_id,text\n-1,a b", "line 2: no row has the id '-1'"),
        ("source_id,text,label\n1,a b,shipping", "line 2: the label is 'shipping', but row 1"),
        ("row,text\n1,a b", "no source column 'source_id'"),
    ],
)
def test_supplied_rows_must_match_their_sources(tmp_path, lines, message):
    (tmp_path / "more.csv").write_text(lines)
    with pytest.raises(UserError, match=message):
        Supplied(path=tmp_path / "more.csv").matched(made.tickets(3).assign(row_id=range(3)), 3)


def test_supplied_rows_belong_to_one_data_set(tmp_path):
    (tmp_path / "more.csv").touch()
    settings = {
        "datasets": {"trec": {}, "mr": {}},
        "augmenters": [{"name": "supplied", "path": "more.csv"}],
    }
    with pytest.raises(UserError, match="belong to one data set"):
        load_study(settings, tmp_path / "study.yaml")
