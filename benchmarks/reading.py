"""`read_rows` on 200,000 records of each format, against merely parsing the same file.

The target is three times the parser's time, plus a second. Name formats to run only those, or
`grouping` for the time and memory of reading, grouping and splitting real texts.
"""

import gc
import json
import random
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from augbench.corpus.dataset import prepare
from augbench.corpus.rows import read_rows
from augbench.corpus.settings import Evaluation, Origin, Reading
from augbench.corpus.writing import write_table
from benchmarks.timing import reviews, row

RECORDS, REPEATS = 200_000, 2
CLASSES = ["access", "billing", "shipping"]


def table() -> pd.DataFrame:
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnopé", k=rng.randint(2, 8))) for _ in range(5000)]
    texts = [" ".join(rng.choices(words, k=14)).replace(" ", ", ", 1) for _ in range(RECORDS)]
    return pd.DataFrame({"text": texts, "label": rng.choices(CLASSES, k=RECORDS)})


def label_studio(number: int, text: str, label: str) -> dict:
    result = {"from_name": "topic", "type": "choices", "value": {"choices": [label]}}
    annotation = {"id": number, "was_cancelled": False, "result": [result]}
    return {"id": number, "data": {"text": text}, "annotations": [annotation]}


def flat_label_studio(number: int, text: str, label: str) -> dict:
    own = {"annotation_id": number, "annotator": 1, "created_at": "2026-05-01T10:00:00Z"}
    return own | {"id": number, "lead_time": number / 7, "text": text, "topic": label}


def prodigy(number: int, text: str, label: str) -> dict:
    answer = "accept" if number % 3 else "reject"
    return {"text": text, "_input_hash": number, "label": label, "answer": answer}


def doccano(number: int, text: str, label: str) -> dict:
    return {"id": number, "text": text, "label": [label], "Comments": []}


def argilla(number: int, text: str, label: str) -> dict:
    responses = {"topic": [{"value": label, "user_id": "a"}]}
    return {"id": str(number), "fields": {"text": text}, "responses": responses}


def spacy(number: int, text: str, label: str) -> dict:
    return {"text": text, "cats": {name: float(name == label) for name in CLASSES}}


def exported(tool, frame: pd.DataFrame, path: Path) -> None:
    records = list(map(tool, range(RECORDS), frame["text"], frame["label"]))
    if path.suffix == ".json":
        path.write_text(json.dumps(records))
    else:
        write_table(pd.DataFrame(records), path)


def as_lines(form: str, frame: pd.DataFrame, path: Path) -> None:
    path.write_text("".join(map(form.format, frame["text"], frame["label"])))


def with_dates(form: str, frame: pd.DataFrame, path: Path) -> None:
    dates = pd.date_range("2024-01-01", periods=RECORDS, freq="min")
    frame.assign(sent=dates.strftime(form)).to_csv(path, index=False)


def with_class_labels(frame: pd.DataFrame, path: Path) -> None:
    features = {"label": {"names": CLASSES, "_type": "ClassLabel"}}
    own = pa.Table.from_pandas(frame.assign(label=frame["label"].map(CLASSES.index)))
    own = own.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    if path.suffix:
        pq.write_table(own, path)
        return
    path.mkdir()
    (path / "state.json").write_text('{"_data_files": [{"filename": "data.arrow"}]}')
    with pa.ipc.new_stream(path / "data.arrow", own.schema) as writer:
        writer.write_table(own, 1000)


def as_rasa(frame: pd.DataFrame, path: Path) -> None:
    intents = (
        f"- intent: {label}\n  examples: |\n" + "".join(f"    - {text}\n" for text in texts)
        for label, texts in frame.groupby("label")["text"]
    )
    path.write_text("nlu:\n" + "".join(intents))


def as_folders(frame: pd.DataFrame, path: Path) -> None:
    for label, texts in frame.groupby("label")["text"]:
        (path / label).mkdir(parents=True)
        for number, text in texts.items():
            (path / label / f"{number}.txt").write_text(text)


def parse_json(path: Path) -> object:
    return json.loads(path.read_bytes())


def parse_json_lines(path: Path) -> object:
    with path.open() as file:
        return list(map(json.loads, file))


as_csv = partial(pd.DataFrame.to_csv, index=False)
parse_lines = partial(pd.read_table, header=None)
#: Each file's name, what writes it and what merely parses it.
FORMATS = {
    "a.csv": (as_csv, pd.read_csv),
    "dated.csv": (partial(with_dates, "%Y-%m-%d %H:%M:%S"), pd.read_csv),
    "day-first.csv": (partial(with_dates, "%d/%m/%Y %H:%M"), pd.read_csv),
    "a.tsv": (write_table, pd.read_table),
    **{f"a.csv.{end}": (as_csv, pd.read_csv) for end in ("gz", "bz2", "xz", "zip")},
    "a.csv.zst": (
        lambda frame, path: path.write_bytes(pa.compress(as_csv(frame).encode(), "zstd", True)),
        lambda path: pd.read_csv(pa.input_stream(path)),
    ),
    "a.jsonl": (write_table, parse_json_lines),
    "array.json": (partial(pd.DataFrame.to_json, orient="records"), parse_json),
    "columns.json": (
        lambda frame, path: path.write_text(json.dumps(frame.to_dict("list"))),
        parse_json,
    ),
    "a.parquet": (write_table, pd.read_parquet),
    "class-label.parquet": (with_class_labels, pd.read_parquet),
    "saved-to-disk": (
        with_class_labels,
        lambda p: pa.ipc.open_stream(p / "data.arrow").read_pandas(),
    ),
    "a.xlsx": (write_table, partial(pd.read_excel, engine="calamine")),
    "per-class": (as_folders, lambda path: [own.read_text() for own in path.glob("*/*")]),
    "label-studio.json": (partial(exported, label_studio), parse_json),
    "label-studio-min.json": (partial(exported, flat_label_studio), parse_json),
    "label-studio.csv": (partial(exported, flat_label_studio), pd.read_csv),
    "prodigy.jsonl": (partial(exported, prodigy), parse_json_lines),
    "doccano.jsonl": (partial(exported, doccano), parse_json_lines),
    "doccano.csv": (partial(exported, lambda *x: doccano(*x) | {"label": x[2]}), pd.read_csv),
    "argilla.json": (partial(exported, argilla), parse_json),
    "spacy.jsonl": (partial(exported, spacy), parse_json_lines),
    "rasa.yml": (as_rasa, lambda path: yaml.load(path.read_bytes(), yaml.CSafeLoader)),
    "fasttext.txt": (partial(as_lines, "__label__{1} {0}\n"), parse_lines),
    "at.txt": (partial(as_lines, "{0}@{1}\n"), parse_lines),
}


def seconds(work) -> float:
    """The shortest CPU time, of all threads."""
    found = []
    for _ in range(REPEATS):
        started = time.process_time()
        work()
        found.append(time.process_time() - started)
    return min(found)


def grouped(path: Path) -> tuple[int, float, float]:
    """The number of groups, CPU seconds, and the process's peak memory in GB."""
    gc.set_threshold(100_000)
    started = time.process_time()
    units = prepare(Origin(path=path), Evaluation(), 0).splits.units
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return len(set(units)), time.process_time() - started, int(peak[1]) * 1024 / 1e9


def grouping(path: Path) -> None:
    """Texts are spliced from thirds of reviews. Every tenth is another with words added."""
    rng, words = random.Random(0), [text.split() for text in reviews(10_000)]
    row("Rows", "Words a text", "Groups", "CPU, s", "Peak, GB")
    for count, thirds in ((50_000, 3), (100_000, 3), (RECORDS, 3), (RECORDS, 15), (RECORDS, 30)):
        texts = [
            " ".join(x for own in rng.sample(words, thirds) for x in own[rng.randrange(3) :: 3])
            for _ in range(count)
        ]
        texts[::10] = [f"RT {text} indeed" for text in texts[1::10]]
        as_csv(pd.DataFrame({"text": texts, "label": rng.choices(CLASSES, k=count)}), path)
        with ProcessPoolExecutor(1) as fresh:
            groups, cpu, peak = fresh.submit(grouped, path).result()
        length = sum(text.count(" ") + 1 for text in texts) / count
        row(f"{count:,}", f"{length:.0f}", f"{groups:,}", f"{cpu:.1f}", f"{peak:.2f}")


def main() -> None:
    # As the command line sets it, for both sides.
    gc.set_threshold(100_000)
    frame = table()
    row("Format", "Parser, CPU s", "augbench, CPU s", "Target")
    for name in sys.argv[1:] or [*FORMATS, "grouping"]:
        with tempfile.TemporaryDirectory() as folder:
            if name == "grouping":
                grouping(Path(folder, "a.csv"))
                continue
            write, parse = FORMATS[name]
            write(frame, path := Path(folder, name))
            theirs = seconds(partial(parse, path))
            ours = seconds(partial(read_rows, path, Reading()))
            assert read_rows(path, Reading()).records == RECORDS
        target = 3 * theirs + 1
        row(name, *(f"{own:.2f}" for own in (theirs, ours, target)), *["missed"] * (ours > target))


if __name__ == "__main__":
    main()
