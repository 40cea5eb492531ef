"""`augbench augment` holds only a part of its output at a time."""

import json

import pandas as pd
import pytest

from augbench import api
from augbench.cli.augment import augment_file
from augbench.common.errors import UserError
from augbench.corpus.settings import Reading
from augbench.corpus.writing import SUFFIXES
from augbench.transforms.augmenters.base import Labelled
from augbench.transforms.augmenters.eda import RandomDeletion
from augbench.transforms.augmenters.permutation import Permutation
from tests import made


def augment(source, target, copies=3):
    return augment_file(source, target, Reading(), "rd", copies, 0, None, {})


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_that_is_written_in_parts_is_the_same(tmp_path, monkeypatch, suffix):
    # The first parts have no label that would show the column's type.
    rows = made.multi_label_tickets(40).sort_values("label", key=lambda own: own.map(len))
    source, sizes, generate = tmp_path / "a.jsonl", [], RandomDeletion.generate
    source.write_text("".join(f"{json.dumps(row)}\n" for row in rows.to_dict("records")))
    whole = augment(source, tmp_path / f"whole{suffix}")

    monkeypatch.setattr(api, "CHARACTERS_AT_ONCE", 1500)
    monkeypatch.setattr(
        RandomDeletion,
        "generate",
        lambda self, asked, device: sizes.append(len(asked)) or generate(self, asked, device),
    )
    parts = augment(source, tmp_path / f"parts{suffix}")
    assert sum(sizes) == 120 and max(sizes) <= 12
    assert [line.replace(f"parts{suffix}", f"whole{suffix}") for line in parts] == whole
    read = {".parquet": pd.read_parquet, ".xlsx": pd.read_excel}.get(suffix)
    files = [tmp_path / f"{name}{suffix}" for name in ("whole", "parts")]
    if read:
        options = {"engine": "calamine"} if suffix == ".xlsx" else {}
        pd.testing.assert_frame_equal(*(read(file, **options) for file in files))
    else:
        assert files[0].read_bytes() == files[1].read_bytes()


def test_permutation_gives_a_rows_copies_before_it_shuffles_unlike_rows(monkeypatch):
    texts, split, words = ["a b c", "d e f", "c b a"], [], Permutation.words
    monkeypatch.setattr(Permutation, "words", lambda self, t: split.append(t) or words(self, t))
    copies = Permutation().together(Labelled(texts, ["x"] * 3, [0] * 3, [2] * 3, [0, 1, 2]), "cpu")
    first = next(copies)
    assert split == ["a b c", "c b a"]
    assert len({first.outcome, *(one.outcome for one in copies), *texts}) == 9


@pytest.mark.parametrize("texts", [["my box"] * 10_500, ["my box " * 5000]], ids=["many", "long"])
def test_too_much_for_a_workbook_is_refused_before_any_copy(tmp_path, monkeypatch, texts):
    source = made.write_csv(tmp_path / "a.csv", [["text"], *([text] for text in texts)])
    monkeypatch.setattr(RandomDeletion, "generate", None)
    with pytest.raises(UserError, match=r"Excel takes.*Use \.parquet"):
        augment(source, tmp_path / "b.xlsx", 100)
