import json

import pandas as pd
import pytest

from augbench.common.errors import UserError
from augbench.corpus.rows import read_rows
from augbench.corpus.settings import Reading
from augbench.corpus.writing import write_table
from tests.made import write_csv

DAYS = ["2024-02-01", "2024-05-25", None, "2023-09-03"]
MOMENTS = pd.to_datetime(DAYS) + pd.Timedelta("14:30:00")
TEXTS = [f"my parcel number {n} is late" for n in range(4)]


def read(tmp_path, cells, more=None, **how):
    columns = {"text": TEXTS, "queue": "abab", "sent": cells} | (more or {})
    rows = [tuple(columns), *zip(*columns.values(), strict=True)]
    return read_rows(write_csv(tmp_path / "a.csv", rows), Reading(**how))


def written(form):
    return MOMENTS.strftime(form).fillna("").tolist()


@pytest.mark.parametrize(
    "form", ["%F", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%B %d, %Y", "%d-%b-%y"]
)
def test_written_dates_are_found(tmp_path, form):
    rows = read(tmp_path, written(form))
    assert (rows.time, rows.label) == ("sent", "queue")
    assert rows.frame["time"].tolist() == pd.to_datetime(DAYS).tolist()


@pytest.mark.parametrize(
    "form",
    [
        "%FT%T.000Z",
        "%F 16:30:00+02:00",
        "%F %T UTC",
        "%m/%d/%Y %I:%M %p",
        "%a %b %d %T +0000 %Y",
        "%a %b %d 07:30:00 PDT %Y",
        "%a, %d %b %Y %T GMT",
    ],
)
def test_times_of_day_become_utc(tmp_path, form):
    assert read(tmp_path, written(form)).frame["time"].tolist() == MOMENTS.tolist()


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx"])
def test_typed_dates_are_found(tmp_path, suffix):
    frame = pd.DataFrame({"text": TEXTS, "label": list("abab"), "sent": MOMENTS})
    write_table(frame, tmp_path / f"a{suffix}")
    assert read_rows(tmp_path / f"a{suffix}", Reading()).frame["time"].tolist() == MOMENTS.tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["20240201", "20240525", "", "20230903"],
        ["1706745600", "1716595200", "", "1693699200"],
        ["1706745600000", "1716595200000", "", "1693699200000"],
        ["45323", "45437", "n/a", "45172"],
    ],
)
def test_numbers_are_dates_only_if_named(tmp_path, cells):
    assert "time" not in read(tmp_path, cells, label="queue").frame
    assert read(tmp_path, cells, time="sent").frame["time"].tolist() == list(pd.to_datetime(DAYS))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2024", "03/02/2024", "04/02/2024", "05/06/2024"], "line 2.*--day-first"),
        (["2024-01-02", "2024-01-03", "soon", "2024-01-05"], "line 4: 'soon'.*no date"),
    ],
)
def test_doubt_is_a_note_unless_the_column_was_named(tmp_path, cells, cause):
    rows = read(tmp_path, cells)
    with pytest.raises(UserError, match=cause) as error:
        read(tmp_path, cells, time="sent")
    assert rows.time is None and f"Used no dates. {error.value}" in rows.notes


def test_options_settle_what_the_file_leaves_open(tmp_path):
    cells = ["01/02/2024", "03/02/2024", "04/02/2024", "05/06/2024"]
    assert read(tmp_path, cells, day_first=True).frame["time"][0].month == 2
    assert read(tmp_path, cells, day_first=False).frame["time"][0].month == 1
    both = read(tmp_path, written("%F"), {"closed": written("%F")})
    assert both.time is None and "--time" in " ".join(both.notes)
    assert read(tmp_path, written("%F"), {"closed": written("%F")}, time=3).time == "closed"
    assert read(tmp_path, written("%F"), time=False).time is None
    assert Reading(time=0).time is not False


def test_copies_of_one_source_are_a_group(tmp_path):
    more = {"source_id": "0011", "copy": "1212", "changed": ["True", "False"] * 2}
    rows = read(tmp_path, [""] * 4, more)
    assert rows.label == "queue" and rows.frame["group"].tolist() == list("0011")
    frame = read(tmp_path, "xyyz", more, group="sent").frame
    assert (frame["group"].tolist(), frame["source"].tolist()) == (list("xyyz"), list("0011"))


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        ([1, 2], "int"),
        ([0.5, 1.0], "float"),
        ([True, False], "bool"),
        (["1", "2"], "str"),
        ([[1, 2], [3]], "int"),
    ],
)
def test_a_typed_format_gives_the_labels_type(tmp_path, suffix, labels, kind):
    write_table(pd.DataFrame({"text": TEXTS[:2], "label": labels}), tmp_path / f"a{suffix}")
    rows = read_rows(tmp_path / f"a{suffix}", Reading())
    back = rows.frame["label"].explode().tolist()
    assert rows.label_type == kind
    given = pd.Series(labels).explode().tolist()
    assert (back if kind == "str" else [json.loads(name.lower()) for name in back]) == given
