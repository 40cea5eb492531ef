import bz2
import gzip
import json
import lzma
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from compression import zstd

from augbench.corpus.formats import source
from augbench.corpus.rows import read_rows
from augbench.corpus.settings import Reading
from augbench.storage.hashing import file_sha256
from tests.made import write_csv
from tests.test_reading import HEADED, ROWS, pairs, refusal

FRAME = pd.DataFrame(ROWS, columns=["text", "label"])
OBJECTS = FRAME.to_dict("records")
LINES = [("Sales rose, at last", "up"), ("Profit fell", "down"), ("Mail a@b.org now", "up")]


def saved(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def notes(path, **how):
    return " ".join(read_rows(path, Reading(**how)).notes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=own) for own in ("records", "columns", "index", "split", "values")),
        FRAME.to_json(orient="records", lines=True),
        json.dumps(FRAME.to_dict("list")),
        json.dumps([{}, *OBJECTS, None], indent=2).replace("\n", "\r\n"),
        json.dumps({"version": 2, "rows": OBJECTS, "classes": ["NA", "None"]}),
        json.dumps({"export": {"rows": OBJECTS}}),
    ],
    ids=range(10),
)
def test_json_in_each_of_its_shapes(tmp_path, text, encoding):
    assert pairs(saved(tmp_path / "a.json", text, encoding)) == ROWS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"text": "a", "label": "x"},\n{"text": "b"', "line 2: not valid JSON"),
        ('[{"text": "a", "label": "x"}, 3]', "record 2: not a JSON object"),
        ('{"text": ["a", "b"], "label": ["x"]}', "'text' has 2, 'label' has 1"),
        (json.dumps({"train": OBJECTS, "test": OBJECTS}), "train, test. Choose one with --sheet"),
        ('[{"text": "a", "label": "\\ud83d"}]', "record 1: the label has half"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "is empty"),
    ],
    ids=range(7),
)
def test_bad_json_gets_its_cause(tmp_path, text, cause):
    assert cause in refusal(saved(tmp_path / "a.json", text))


@pytest.mark.parametrize("kept", [0, source.KEPT_BYTES])
@pytest.mark.parametrize(
    ("end", "library"), {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}.items()
)
def test_compressed_files(tmp_path, monkeypatch, end, library, kept):
    monkeypatch.setattr(source, "KEPT_BYTES", kept)
    contents = {
        "csv": FRAME.to_csv(index=False),
        "JSONL": FRAME.to_json(orient="records", lines=True),
    }
    for suffix, content in contents.items():
        (path := tmp_path / f"a.{suffix}.{end}").write_bytes(library.compress(content.encode()))
        assert pairs(path) == ROWS
    path.write_bytes(path.read_bytes()[:-9])
    assert f"not a readable .{end} file" in refusal(path)
    monkeypatch.setattr(source, "MAX_BYTES", 50_000)
    path.write_bytes(library.compress(b"a,b\n" * 50_000))
    assert "unpacks to more than the limit" in refusal(path)


def test_a_zip_stands_for_its_one_table(tmp_path, monkeypatch):
    members = {"x/a.parquet": FRAME.to_parquet(), "README.md": "hi", "__MACOSX/x/._a.parquet": "?"}
    assert pairs(zipped(tmp_path / "a.zip", members)) == ROWS
    both = zipped(tmp_path / "b.zip", members | {"b.csv": "text,label\n" + "a,x\n" * 20_000})
    assert "x/a.parquet, b.csv. Choose one with --sheet" in refusal(both)
    monkeypatch.setattr(source, "MAX_BYTES", 50_000)
    assert pairs(both, sheet="x/a.parquet") == ROWS
    assert "unpacks to more than the limit" in refusal(both, sheet="b.csv")
    assert "unpacks to more than the limit" in refusal(both.rename(tmp_path / "b.xlsx"))


def test_a_folder_per_class(tmp_path):
    for number, (text, label) in enumerate(ROWS):
        saved(tmp_path / "d" / label / f"{number}.txt", text.replace("\n", "\r\n") + "\r\n")
    digest = file_sha256(tmp_path / "d")
    saved(tmp_path / "d/NA/.DS_Store", "\0")
    assert sorted(pairs(tmp_path / "d")) == sorted(ROWS) and file_sha256(tmp_path / "d") == digest
    saved(tmp_path / "d/NA/0.txt", "")
    saved(tmp_path / "d/urls.txt", "elsewhere")
    assert "no text (file NA/0.txt)" in notes(tmp_path / "d") and "urls.txt" in notes(
        tmp_path / "d"
    )
    assert file_sha256(tmp_path / "d") != digest
    assert "Name the folder that has a folder per class" in refusal(tmp_path)
    write_csv(tmp_path / "d/NA/more.csv", HEADED)
    assert "more.csv is not one plain text" in refusal(tmp_path / "d")


def class_labels(labels, feature):
    features = {"label": feature({"names": ["card", "fee"], "_type": "ClassLabel"})}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return pa.table({"text": list("abc"), "label": labels}, metadata=metadata)


@pytest.mark.parametrize(
    ("labels", "feature", "expected"),
    [
        ([1, 0, -1], dict, ["fee", "card"]),
        ([[1, 0], [], [1]], lambda own: {"feature": own}, [["card", "fee"], [], ["fee"]]),
        ([[1, 0], [], [1]], lambda own: [own], [["card", "fee"], [], ["fee"]]),
    ],
)
def test_class_labels_take_their_names(tmp_path, labels, feature, expected):
    pq.write_table(class_labels(labels, feature), tmp_path / "a.parquet")
    rows = read_rows(tmp_path / "a.parquet", Reading())
    assert (rows.frame["label"].tolist(), rows.label_type) == (expected, "str")


def test_a_data_set_that_was_saved_to_disk(tmp_path):
    table, files = class_labels([1, 0, 1], dict), ["0.arrow", "1.arrow"]
    saved(tmp_path / "dataset_dict.json", '{"splits": ["train", "test"]}')
    state = {"_data_files": [{"filename": name} for name in files]}
    saved(tmp_path / "train/state.json", json.dumps(state))
    for name, part in zip(files, (table[:2], table[2:]), strict=True):
        with pa.ipc.new_stream(tmp_path / "train" / name, table.schema) as writer:
            writer.write_table(part)
    assert (
        pairs(tmp_path) == pairs(tmp_path / "train") == [("a", "fee"), ("b", "card"), ("c", "fee")]
    )
    assert f"--test {tmp_path / 'test'}" in notes(tmp_path)
    (tmp_path / "train/1.arrow").unlink()
    assert "not a whole Hugging Face data set" in refusal(tmp_path / "train")


MERGED = [("a b", "card"), ("c d", "card"), ("e f", "fee")]


def test_a_merged_cell_labels_all_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:C2", "Tickets in March")
        sheet.write_column("B3", ["text", "a b", "c d", "", "e f"])
        sheet.write_column("C3", ["label", "", "", "", "fee"])
        sheet.merge_range("C4:C6", "card")
    assert pairs(tmp_path / "a.xlsx") == MERGED


def test_a_merged_cell_of_opendocument_does_too(tmp_path):
    def cell(text, more=""):
        start = f'<table:table-cell office:value-type="string"{more}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("text") + cell("label"),
        cell("a b") + cell("card", ' table:number-rows-spanned="2"'),
        cell("c d") + "<table:covered-table-cell/>",
        cell("e f") + cell("fee"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="S">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>",
    }
    assert pairs(zipped(tmp_path / "a.ods", members)) == MERGED


@pytest.mark.parametrize(
    "line", ["{0}@{1}", "__label__{1}\t{0}", "{0}  __label__{1}", " __label__{1} , {0}"]
)
@pytest.mark.parametrize("labelled", [True, False])
def test_a_label_in_a_line_never_stays_in_the_text(tmp_path, line, labelled):
    path = saved(tmp_path / "a.txt", "\r\n\r\n".join(line.format(*row) for row in LINES))
    frame = read_rows(path, Reading(), labelled).frame
    assert list(zip(frame["text"], frame["label"], strict=True)) == LINES


def test_fasttext_with_several_labels_or_none(tmp_path):
    path = saved(
        tmp_path / "a.txt", "__label__b\t __label__a x y\n__label__a z __label__c w\nq r\n"
    )
    assert pairs(path) == [("x y", ["a", "b"]), ("z w", ["a", "c"])]
    assert "fastText" in notes(path) and "no label (line 3)" in notes(path)


RASA = """\
version: "3.1"
nlu:
- synonym: credit
  examples: |
    - credit card
- intent: no
  examples: |
    - not from [Oslo](city:oslo) to [Rome]{"entity": "city", "role": "to"}

    - keep [this] as it is
- intent: faq/fee
  examples:
  - text: |
      is [it][{"entity": "a"}, {"entity": "b"}] free?
    metadata: {sentiment: neutral}
"""


def test_rasa_s_intents_without_their_markup(tmp_path):
    assert pairs(saved(tmp_path / "a.yml", RASA)) == [
        ("not from Oslo to Rome", "no"),
        ("keep [this] as it is", "no"),
        ("is it free?", "faq/fee"),
    ]
    broken = saved(tmp_path / "a.yml", RASA.replace("- keep", "keep"))
    assert "line 10: this is no example" in refusal(broken)


def test_single_quotes_are_found_or_named(tmp_path):
    text = "Sport;'We won; at last'\nWeb;'He said;\"no\" to it'\nSport;A draw again\n"
    rows = [("We won; at last", "Sport"), ('He said;"no" to it', "Web"), ("A draw again", "Sport")]
    assert pairs(saved(tmp_path / "a.csv", text)) == rows
    assert "--quote" in refusal(saved(tmp_path / "a.csv", text), quote='"', separator=";")
    rows = [("'Tis the season", "a"), ("'hi'", "b"), ("for the boys'", "a"), ('"a b', "b")]
    path = saved(tmp_path / "a.csv", "text,label\n" + "".join(f"{a},{b}\n" for a, b in rows))
    assert "--quote none" in refusal(path) and pairs(path, quote="none") == rows


def test_a_whole_number_is_one_class_however_it_is_written(tmp_path):
    labels = ["1.0", "1.0", "1", "007", "7", "1.1", "1.10", "10", "-2.00", "-2"]
    path = write_csv(tmp_path / "a.csv", [("text", "label"), *(("a", own) for own in labels)])
    assert [own for _, own in pairs(path)] == [*"111", *labels[3:8], "-2", "-2"]
    assert "'1.0' as '1'" in notes(path)


def test_a_mostly_empty_column_is_no_label(tmp_path):
    rows = [("text", "lang"), ("a b", ""), ("c d", "en"), ("e f", "")]
    read = read_rows(path := write_csv(tmp_path / "a.csv", rows), Reading(), labelled=False)
    assert (len(read.frame), read.label) == (3, None)
    assert "--label" in refusal(path)
    rows = [(*row, queue) for row, queue in zip(rows, ["queue", *"xyx"], strict=True)]
    assert read_rows(write_csv(path, rows), Reading()).label == "queue"


def test_a_pickle_is_never_opened(tmp_path):
    FRAME.to_pickle(tmp_path / "a.pkl.gz")
    assert "Save it as Parquet" in refusal(tmp_path / "a.pkl.gz")


@pytest.mark.parametrize("dictionary", [False, True])
def test_parquet_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, dictionary):
    texts = pa.array(["my card " * 100] * 2000)
    table = pa.table({"text": texts.dictionary_encode() if dictionary else texts})
    pq.write_table(table, tmp_path / "a.parquet", use_dictionary=dictionary, compression="zstd")
    monkeypatch.setattr(source, "MAX_BYTES", 500_000)
    assert "unpacks to more than the limit" in refusal(tmp_path / "a.parquet")


def test_a_misnamed_archive_is_not_blamed_on_its_encoding(tmp_path):
    (tmp_path / "a.csv").write_bytes(gzip.compress(b"text,label\na b,c\n"))
    assert "end its name in" in refusal(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("record", "role"),
    [
        ({"text": ["a b", "c d"], "label": "x"}, "text"),
        ({"data": {"text": "a b c"}, "label": "x"}, "text"),
        ({"text": "a b", "label": [{"name": "x"}]}, "label"),
    ],
)
def test_what_is_nested_is_not_read_as_its_json(tmp_path, record, role):
    assert f"record 1: the {role} in" in refusal(saved(tmp_path / "a.json", json.dumps([record])))


@pytest.mark.parametrize(
    "cell", ["['a b' 'c']", "['a b'\n 'c']", "('a b', 'c')", "{'c', 'a b'}", '["a b", "c"]']
)
def test_a_list_of_labels_as_any_library_prints_it(tmp_path, cell):
    path = write_csv(tmp_path / "a.csv", [("text", "label"), ("d e", cell), ("f g", "(1, 2)")])
    assert pairs(path) == [("d e", ["a b", "c"]), ("f g", ["(1, 2)"])]


def test_fasttext_s_labels_in_a_cell_or_in_few_lines(tmp_path):
    rows = [("text", "label"), ("a b", "__label__x __label__y"), ("c d", "__label__y")]
    assert pairs(write_csv(tmp_path / "a.csv", rows)) == [("a b", ["x", "y"]), ("c d", ["y"])]
    path = saved(tmp_path / "a.txt", "a b\nc d\n__label__x e f\n")
    assert read_rows(path, Reading(), labelled=False).frame["text"].tolist() == ["e f"]


def test_a_label_of_several_words_after_an_at(tmp_path):
    rows = [(text, f"far {label}") for text, label in LINES]
    assert pairs(saved(tmp_path / "a.txt", "\n".join(map("@".join, rows)))) == rows


def test_the_header_of_an_appended_file_is_no_row(tmp_path):
    path = write_csv(tmp_path / "a.csv", [*HEADED, ("text", "NA"), *HEADED])
    assert len(read_rows(path, Reading()).frame) == 2 * len(ROWS) + 1
    assert "1 row with the header again" in notes(path)


def test_a_hidden_sheet_needs_no_choice(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for rows in (MERGED, [("card",), ("fee",)]):
            sheet = book.add_worksheet()
            for number, row in enumerate([("text", "label"), *rows]):
                sheet.write_row(number, 0, row)
        sheet.hide()
    assert pairs(tmp_path / "a.xlsx") == MERGED


def test_labels_that_differ_only_in_their_unicode_form_are_one_class(tmp_path):
    rows = zip("abc", ["café", "café", "cafe\u0301"], strict=True)
    path = write_csv(tmp_path / "a.csv", [("text", "label"), *rows])
    assert {label for _, label in pairs(path)} == {"café"}


@pytest.mark.parametrize(("labels", "noted"), [("-1 0 1", 0), ("-1 0 1 2", 1), ("a NaN #N/A", 2)])
def test_a_class_that_may_mean_no_label_is_noted(tmp_path, labels, noted):
    rows = [("text", "label"), *(("a b", own) for own in labels.split())]
    assert notes(write_csv(tmp_path / "a.csv", rows)).count("If it means no label") == noted


def test_names_and_other_columns_that_never_recur_are_no_labels(tmp_path):
    rows = [("text", "author", "url"), *((f"a b {n}", f"p{n}", f"u{n}") for n in range(4))]
    for number in range(4):
        saved(tmp_path / f"d/{number}.txt", "a b")
    for path in (write_csv(tmp_path / "a.csv", rows), tmp_path / "d"):
        read = read_rows(path, Reading(), labelled=False)
        assert (len(read.frame), read.label) == (4, None)
    assert "no folder per class" in refusal(tmp_path / "d")


def test_sheet_chooses_among_the_lists_of_json(tmp_path):
    path = saved(tmp_path / "a.json", json.dumps({"train": OBJECTS[:2], "test": OBJECTS}))
    assert pairs(path, sheet="test") == ROWS
    assert "Did you mean 'test'" in refusal(path, sheet="tests")
