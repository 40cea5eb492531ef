import json
import random

import pandas as pd
import pytest

from augbench.common.errors import UserError
from augbench.corpus.rows import read_rows
from augbench.corpus.settings import Reading
from augbench.corpus.writing import write_table
from tests.made import write_csv

ROWS = [
    ("Where is my café card?", "NA"),
    ('It said "paid", then\nit said "failed"', "None"),
    ("Charged twice; please refund £5", "007"),
    ("  spaces stay, as typed ", "NA"),
    ('"Quoted" at the start of it', "None"),
    ("The app logs me out every hour", "007"),
]
HEADED = [("text", "label"), *ROWS]


def pairs(path, **how):
    frame = read_rows(path, Reading(**how)).frame
    assert frame["row_id"].tolist() == list(range(len(frame)))
    return list(zip(frame["text"], frame["label"], strict=True))


def refusal(path, **how):
    with pytest.raises(UserError) as error:
        read_rows(path, Reading(**how))
    assert path.name in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "rows",
    [
        HEADED,
        ROWS,
        [(" TEXT ", "Label"), *ROWS],
        [("body of it", "queue"), *ROWS],
        [("Ticket export",), (), *HEADED],
        [("Export", "March 2026"), ("", ""), *HEADED],
        [*HEADED[:3], (), ("", ""), *HEADED[3:], (" ", "")],
        [(*row, "", "") for row in HEADED],
        [row[::-1] for row in ROWS],
    ],
)
def test_files_as_people_save_them(tmp_path, rows, delimiter, encoding):
    path = write_csv(tmp_path / "a.csv", rows, delimiter=delimiter, encoding=encoding)
    assert pairs(path) == ROWS


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
def test_what_is_written_reads_back(tmp_path, suffix):
    write_table(pd.DataFrame(ROWS, columns=["text", "label"]), tmp_path / f"a{suffix}")
    assert pairs(tmp_path / f"a{suffix}") == ROWS


@pytest.mark.parametrize("seed", range(40))
def test_any_text_survives_a_spreadsheets_quoting(tmp_path, seed):
    rng = random.Random(seed)
    pieces = ['"', ",", ";", "\t", "|", "\n", " ", "'", "word", "é", "😀", "\x85", "\u2028", "\\"]
    rows = [("a" + "".join(rng.choices(pieces, k=8)), rng.choice("xy")) for _ in range(12)]
    path = write_csv(tmp_path / "a.csv", [("text", "label"), *rows], delimiter=rng.choice(",;\t"))
    assert pairs(path) == rows


@pytest.mark.parametrize(
    "texts", [['"Hi there', "b c", 'd e"', "f g"], ['"Hi" she said', "b c", "d e", "f g"]]
)
def test_stray_quotes_in_a_tsv_swallow_no_rows(tmp_path, texts):
    rows = list(zip(texts, "xyxy", strict=True))
    (tmp_path / "corpus").write_text("".join(f"{label}\t{text}\n" for text, label in rows))
    assert pairs(tmp_path / "corpus") == rows


def test_a_legacy_encoding_is_named_not_guessed(tmp_path):
    path = write_csv(tmp_path / "a.csv", HEADED, encoding="cp1252")
    assert "line 2" in refusal(path) and "cp1252" in refusal(path)
    assert pairs(path, encoding="cp1252") == ROWS


def test_numeric_labels_stay_as_typed(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a", "label": 1.10}\n{"text": "b", "label": 2}\n')
    assert pairs(tmp_path / "a.jsonl") == [("a", "1.10"), ("b", "2")]
    pd.DataFrame({"text": ["a", "b"], "label": [1, 2]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert pairs(tmp_path / "a.xlsx") == [("a", "1"), ("b", "2")]


def test_labels_in_another_case_or_with_spaces_are_one_class(tmp_path):
    rows = [("text", "label"), ("a", "spam"), ("b", " Spam "), ("c", "spam"), ("d", "ham")]
    read = read_rows(write_csv(tmp_path / "a.csv", rows), Reading())
    assert read.frame["label"].tolist() == ["spam", "spam", "spam", "ham"]
    assert "'Spam' as 'spam'" in " ".join(read.notes)


def test_blank_cells_are_skipped_by_line_and_keep_their_ids(tmp_path):
    rows = [("text", "label"), ("a", "x"), ("  ", "y"), ("c", ""), ("d", "y")]
    read = read_rows(write_csv(tmp_path / "a.csv", rows), Reading())
    assert read.frame["row_id"].tolist() == [0, 3]
    assert "no text (line 3)" in " ".join(read.notes) and "no label (line 4)" in " ".join(
        read.notes
    )


def test_columns_are_guessed_only_when_unambiguous(tmp_path):
    rows = [(n, text, label, "ab"[n % 2]) for n, (text, label) in enumerate(ROWS)]
    path = write_csv(tmp_path / "a.csv", rows)
    assert "cannot tell which column holds the label" in refusal(path)
    read = read_rows(path, Reading(label="2"))
    assert (read.text, read.label) == (1, 2) and "column 1" in read.notes[0]
    two_texts = write_csv(tmp_path / "b.csv", [(text, text[::-1], label) for text, label in ROWS])
    assert "--text" in refusal(two_texts)
    assert pairs(two_texts, text=[0, 1])[0][0] == f"{ROWS[0][0]} {ROWS[0][0][::-1]}"


def test_a_pattern_reads_lines_that_are_no_table(tmp_path):
    (tmp_path / "a").write_text("0 dull , slow\n1 a fine\x85film\n")
    pattern = r"(?P<label>\d) (?P<text>.*)"
    assert pairs(tmp_path / "a", pattern=pattern) == [("dull , slow", "0"), ("a fine\x85film", "1")]


def test_a_plain_list_of_texts_keeps_its_commas_and_first_line(tmp_path):
    (tmp_path / "a.txt").write_text("Hello, it broke\nThanks, bye\n")
    frame = read_rows(tmp_path / "a.txt", Reading(), labelled=False).frame
    assert frame["text"].tolist() == ["Hello, it broke", "Thanks, bye"]


def test_spaces_after_separators_and_row_numbers_are_no_data(tmp_path):
    (tmp_path / "a.csv").write_text('id, note\n1, "a, b"\n2, c\n3, d\n4, e\n')
    read = read_rows(tmp_path / "a.csv", Reading(header=True), labelled=False)
    assert read.frame["text"].tolist() == ["a, b", "c", "d", "e"] and read.label is None


def test_several_sheets_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name in ("May", "June"):
            pd.DataFrame(ROWS, columns=["text", "label"]).to_excel(
                book, sheet_name=name, index=False
            )
    assert "May, June" in refusal(tmp_path / "a.xlsx")
    assert pairs(tmp_path / "a.xlsx", sheet="June") == ROWS


@pytest.mark.parametrize(
    ("name", "content", "how", "cause"),
    [
        ("a.csv", "", {}, "is empty"),
        ("a.csv", "\n,\n", {}, "is empty"),
        ("a.parquet", "", {}, "is empty"),
        ("a.csv", "text,label\n", {}, "no rows"),
        ("a.csv", "text,note,label\n,some other words,x\n", {}, "no row has a text"),
        ("a.csv", "text,label\na,x\n", {"label": "queue"}, "no label column 'queue'"),
        ("a.csv", "text,label\na,x\n", {"text": "label", "label": 1}, "different columns"),
        ("a.csv", "text\nonly a text\n", {}, "no column left for the labels"),
        ("a.csv", "text,label\na,x\nb, c,y\nd,x\n", {}, "line 3: 3 cells"),
        ("a.csv", 'text,label\na,x\n"b,y\nd,x\n', {}, "line 3: a quote"),
        ("a.csv", f"text,label\n{'a' * 100_001},x\n", {}, "line 2: the text is over the limit"),
        ("a.jsonl", '{"text": "a", "label": 1}\n[1]\n', {}, "line 2: not a JSON object"),
        ("a.jsonl", json.dumps({"text": "\ud83d", "label": 1}), {}, "line 1: the text has half"),
        ("a.xlsx", "text,label", {}, "not a readable workbook"),
        ("a.parquet", "text,label", {}, "not a whole Parquet file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_get_their_cause(tmp_path, name, content, how, cause):
    (tmp_path / name).write_text(content)
    assert cause in refusal(tmp_path / name, **how)


@pytest.mark.parametrize("prefix", ["", "__label__"])
def test_a_label_and_a_space_before_each_text(tmp_path, prefix):
    texts = ['so " good , really', "no", "2 fast ; 2 furious", "a , b , c"]
    (tmp_path / "a.all").write_text("".join(f"{prefix}{n % 2} {t}\n" for n, t in enumerate(texts)))
    frame = read_rows(tmp_path / "a.all", Reading()).frame
    assert (frame["text"].tolist(), frame["label"].tolist()) == (texts, ["0", "1"] * 2)


def test_a_table_whose_texts_start_with_numbers_stays_a_table(tmp_path):
    rows = [(f"{n % 2} stars for number {n}", "ab"[n % 2]) for n in range(8)]
    frame = read_rows(write_csv(tmp_path / "a.txt", rows), Reading()).frame
    assert list(zip(frame["text"], frame["label"], strict=True)) == rows


def test_a_lone_column_of_labels_is_not_taken_for_the_texts(tmp_path):
    path = write_csv(tmp_path / "a.csv", [("id", "Category"), *enumerate(["card", "fee"] * 3)])
    with pytest.raises(UserError, match="cannot tell which column holds the text"):
        read_rows(path, Reading(), labelled=False)
