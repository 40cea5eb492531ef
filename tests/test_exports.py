"""Each tool's export of the same four texts, of which the last has no label."""

import json

import pandas as pd
import pytest

from augbench.corpus.rows import read_rows
from augbench.corpus.settings import Reading
from augbench.corpus.table import read_table
from augbench.corpus.writing import write_table
from tests.test_reading import refusal

TEXTS = ["my card is lost", "why this fee", "the card is bent", "good morning all"]
SINGLE = [["card"], ["fee"], ["card"], []]
SEVERAL = [["card", "fee"], ["fee"], ["card"], []]


def annotation(labels, question="topic", **more):
    result = {"from_name": question, "type": "choices", "value": {"choices": labels}}
    return {"result": [result] if labels else [], "was_cancelled": False, **more}


def label_studio(number, text, labels):
    cancelled = annotation(["wrong"], was_cancelled=True)
    done = [annotation(labels)] if labels else []
    guesses = [annotation(["guess"])]
    return {"data": {"text": text}, "annotations": [cancelled, *done], "predictions": guesses}


def flat_label_studio(number, text, labels):
    chosen = {"queue": labels[0] if len(labels) == 1 else {"choices": labels}} if labels else {}
    made = {"annotator": number % 2, "annotation_id": number if labels else None}
    return {"id": number, "text": text, "created_at": f"2026-01-2{number}"} | made | chosen


def prodigy(number, text, labels):
    answer = "accept" if labels else "reject"
    return {"text": text, "accept": labels or ["wrong"], "answer": answer, "_view_id": "choice"}


def doccano(number, text, labels):
    return {"id": number, "text": text, "label": labels, "Comments": []}


def joined_doccano(number, text, labels):
    return doccano(number, text, "#".join(labels))


def argilla(number, text, labels):
    responses = {"topic": [{"value": labels, "user_id": "u"}] if labels else []}
    return {
        "fields": {"text": text},
        "responses": responses,
        "suggestions": {"topic": {"value": "x"}},
    }


def flat_argilla(number, text, labels):
    return {
        "status": "completed" if labels else "pending",
        "text": text,
        "topic.responses": [["wrong"], labels] if labels else [["wrong"]],
        "topic.responses.status": ["discarded", "submitted"] if labels else ["draft"],
        "topic.suggestion": "guess",
    }


def feedback_argilla(number, text, labels):
    response = {"value": labels or ["wrong"], "status": "submitted" if labels else "discarded"}
    return {
        "text": text,
        "topic": [response],
        "topic-suggestion": "x",
        "topic-suggestion-metadata": None,
    }


def first_argilla(number, text, labels):
    status = "Validated" if labels else "Discarded"
    given = {"annotation": labels or ["wrong"], "annotation_agent": "u", "status": status}
    return {"text": text, "inputs": {"text": text}, **given}


def spacy(number, text, labels):
    return {"text": text, "cats": {name: float(name in labels) for name in ("card", "fee")}}


TOOLS = {
    "Label Studio": [label_studio, flat_label_studio],
    "Prodigy": [prodigy],
    "doccano": [doccano, joined_doccano],
    "Argilla": [argilla, flat_argilla, feedback_argilla, first_argilla],
    "spaCy": [spacy],
}


def saved(path, records):
    if path.suffix == ".json":
        path.write_text(json.dumps(records))
    else:
        frame = pd.DataFrame(records, dtype=object)
        mixed = path.suffix == ".parquet" and "queue" in frame
        if mixed:
            frame["queue"] = [json.dumps(x) if isinstance(x, dict) else x for x in frame["queue"]]
        write_table(frame, path)
    return path


def read(tmp_path, records, **how):
    rows = read_rows(saved(tmp_path / "a.json", records), Reading(**how))
    return rows.frame["label"].tolist(), " ".join(rows.notes)


@pytest.mark.parametrize("suffix", [".json", ".jsonl", ".csv", ".parquet"])
@pytest.mark.parametrize("labels", [SINGLE, SEVERAL], ids=["single", "several"])
@pytest.mark.parametrize(("name", "tool"), [(k, own) for k, v in TOOLS.items() for own in v])
def test_only_what_an_annotator_chose_is_a_label(tmp_path, name, tool, labels, suffix):
    path = saved(tmp_path / f"a{suffix}", list(map(tool, range(4), TEXTS, labels)))
    rows = read_rows(path, Reading())
    # These two cannot tell a text that was passed over from one to which no label applies.
    kept = 4 if labels is SEVERAL and name in ("doccano", "spaCy") else 3
    expected = labels[:kept] if labels is SEVERAL else ["card", "fee", "card"]
    assert (rows.frame["text"].tolist(), rows.frame["label"].tolist()) == (TEXTS[:kept], expected)
    assert name in rows.notes[0] and rows.time is None
    assert rows.notes[-1].startswith("Skipped 1 row" if kept == 3 else "Read an empty answer")
    # As the study file then names them.
    assert read_rows(path, Reading(text=rows.text, label=rows.label)).frame.equals(rows.frame)
    table = read_table(path, Reading(), labelled=False)
    assert table.texts(table.text_columns(None, set())) == TEXTS


def test_outside_an_export_an_empty_list_is_none_of_the_labels(tmp_path):
    records = [{"text": text, "labels": own} for text, own in zip(TEXTS, SINGLE, strict=True)]
    assert read(tmp_path, records)[0] == SINGLE
    exported = list(map(doccano, range(4), TEXTS, SINGLE))
    assert read(tmp_path, exported, multi_label=True)[0] == SINGLE


def test_a_hash_separates_labels_only_where_its_parts_are_labels(tmp_path):
    def labels(*given):
        return read(tmp_path, [{"id": 1, "text": "a b", "label": own} for own in given])[0]

    assert labels("C#", "C", "issue#1") == ["C#", "C", "issue#1"]
    assert labels("a#b", "a") == [["a", "b"], ["a"]]


def test_annotators_decide_by_majority(tmp_path):
    votes = [["card", "fee", "card"], ["card", "fee"], ["fee"]]
    tasks = [
        {"data": {"text": text}, "annotations": [annotation([own]) for own in given]}
        for text, given in zip(TEXTS, votes, strict=False)
    ]
    flat = [flat_label_studio(n, TEXTS[n], [own]) for n, given in enumerate(votes) for own in given]
    for records in (tasks, flat):
        labels, notes = read(tmp_path, records)
        assert labels == ["card", "fee"] and "1 row with a tie" in notes
    tasks[1]["annotations"][1]["ground_truth"] = True
    assert read(tmp_path, tasks)[0] == ["card", "fee", "fee"]


def test_several_questions_need_a_choice(tmp_path):
    def task(text, *answers):
        results = [annotation([own], name)["result"][0] for name, own in answers]
        return {"data": {"text": text}, "annotations": [{"result": results}]}

    tasks = [task("a b", ("queue", "card"), ("tone", "calm"))]
    assert "'queue', 'tone'. Choose one with --label" in refusal(saved(tmp_path / "a.json", tasks))
    assert "Did you mean 'tone'" in refusal(tmp_path / "a.json", label="tones")
    assert read(tmp_path, tasks, label="tone")[0] == ["calm"]


def test_prodigy_s_questions_about_one_text_are_joined(tmp_path):
    asked = [
        (0, "fee", "reject"),
        (0, "card", "accept"),
        (1, "card", "reject"),
        (2, "fee", "ignore"),
    ]
    records = [{"text": TEXTS[n], "label": own, "answer": answer} for n, own, answer in asked]
    labels, notes = read(tmp_path, records, label="label")
    assert labels == ["card"] and "2 rows with a rejected label" in notes and "ignored" in notes
    records.append({"text": TEXTS[0], "label": "pin", "answer": "accept"})
    assert read(tmp_path, records)[0] == [["card", "pin"]]
    assert "--label answer" in refusal(saved(tmp_path / "a.json", records[1:3]))
    assert read(tmp_path, records[1:4], label="answer")[0] == ["accept", "reject"]


def test_one_category_of_spacy_and_its_absence_are_two_classes(tmp_path):
    examples = [["a b", {"cats": {"SPAM": 1}}], ["c d", {"cats": {"SPAM": False}}]]
    assert read(tmp_path, examples)[0] == ["SPAM", "not SPAM"]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (doccano(1, "Ann is in", [[0, 3, "NAME"]]), "marks spans"),
        ({"data": {"text": "a b"}, "annotations": []}, "no class that an annotator chose"),
        ({"data": {"text": "a b"}, "annotations": [3]}, "a record does not fit"),
    ],
)
def test_an_export_without_classes_says_so(tmp_path, record, cause):
    assert cause in refusal(saved(tmp_path / "a.json", [record]))


def test_labels_that_were_imported_are_not_taken_for_the_annotators(tmp_path):
    records = list(map(flat_label_studio, range(3), TEXTS, SINGLE))
    for record, old in zip(records, ["fee", "fee", "card"], strict=True):
        record["label"] = old
    assert "same labels in 'queue', 'label'" in refusal(saved(tmp_path / "a.json", records))
    assert read(tmp_path, records, label="queue")[0] == ["card", "fee", "card"]


def test_argilla_s_pending_records_count_only_if_none_is_completed(tmp_path):
    records = [argilla(0, text, ["card"]) | {"status": "pending"} for text in TEXTS]
    assert len(read(tmp_path, records)[0]) == 4
    records[0]["status"] = "completed"
    assert "3 rows marked as pending" in read(tmp_path, records)[1]


def test_an_export_that_hugging_face_datasets_saved(tmp_path):
    frame = pd.DataFrame(map(flat_argilla, range(4), TEXTS, SINGLE))
    frame.to_feather(tmp_path / "0.arrow")
    (tmp_path / "state.json").write_text('{"_data_files": [{"filename": "0.arrow"}]}')
    assert read_rows(tmp_path, Reading()).frame["label"].tolist() == ["card", "fee", "card"]


def test_prodigy_s_answer_rules_its_cats_and_is_no_class_itself(tmp_path):
    answers = [{"answer": own, "_task_hash": 1} for own in ("reject", "accept", "accept")]
    records = [spacy(0, *row) | own for *row, own in zip(TEXTS, SINGLE, answers, strict=False)]
    assert read(tmp_path, records)[0] == ["fee", "card"]
    spans = [{"text": "a b", "spans": []} | own for own in answers]
    assert "no class that an annotator chose" in refusal(saved(tmp_path / "a.json", spans))
