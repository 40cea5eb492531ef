import random
import string
import subprocess
import sys

import pandas as pd
import pytest

import augbench
from augbench.corpus.twins import find_twins
from tests import made


def prose(count, seed):
    """Made-up words with a natural language's frequencies."""
    letters, rng = random.Random(0), random.Random(seed)
    words = ["".join(letters.choices(string.ascii_lowercase, k=6)) for _ in range(3000)]
    weights = [1 / rank for rank in range(1, 3001)]
    return [" ".join(rng.choices(words, weights, k=rng.randint(8, 30))) for _ in range(count)]


@pytest.mark.parametrize("method", ["aeda", "rd", "rs", "permutation", "rd_one"])
def test_planted_copies_are_traced_to_their_rows_and_no_other_row_is_flagged(method):
    test = prose(300, 1)
    twins = find_twins([*augbench.augment(test[:150], method, 1)["text"], *prose(500, 2)], test)
    assert len(twins) >= 145 and twins["test"].equals(twins["train"]) and twins["test"].max() < 150


def test_each_kind_and_what_is_none():
    train = ["Where is my card?", "你的卡被银行拒绝了", "What is a prism?", "red green blue", "???"]
    test = [
        "WHERE is my card",
        "blue, red, green",
        "你的卡被银行拒绝",
        "What is a lever?",
        "!!!",
        "???",
    ]
    twins = find_twins([*train, *(f"What is a {word}?" for word in prose(40, 0))], test)
    expected = [[0, 0, "copy"], [1, 3, "reordering"], [2, 1, "edit"], [5, 4, "copy"]]
    assert twins[["test", "train", "kind"]].to_numpy().tolist() == expected


def test_a_text_is_found_within_a_longer_one_on_either_side():
    texts, quoting = prose(60, 1), " ".join(prose(4, 2))
    longer = [f"{quoting} {text}" for text in texts[:30]]
    for twins in (find_twins(texts, longer), find_twins(longer, texts)):
        assert twins["test"].tolist() == twins["train"].tolist() == list(range(30))
        assert set(twins["kind"]) == {"containment"}


def test_the_command_names_lines_and_fails_only_on_a_leak(tmp_path):
    train, test = prose(20, 1), prose(5, 2)
    made.write_csv(tmp_path / "train.csv", [("label", "text"), *(("a", text) for text in train)])
    (tmp_path / "clean.txt").write_text("\n".join(test))
    (tmp_path / "leaky.txt").write_text("\n".join([*test, "", f"{train[3]} indeed"]))
    assert "0 of 5 test rows" in made.augbench("leaks", "train.csv", "clean.txt", cwd=tmp_path)
    command = [
        sys.executable,
        "-m",
        "augbench",
        "leaks",
        "train.csv",
        "leaky.txt",
        "--out",
        "p.csv",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 3 and "line 7: edit of training line 5" in done.stdout
    [pair] = pd.read_csv(tmp_path / "p.csv").to_dict("records")
    assert (pair["test_line"], pair["train_line"], pair["train_text"]) == (7, 5, train[3])
