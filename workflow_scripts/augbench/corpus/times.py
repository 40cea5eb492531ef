"""A table's column of dates: finding it, and reading it as UTC."""

import warnings
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex
from pandas.tseries.api import guess_datetime_format

from augbench.common.errors import UserError
from augbench.corpus.settings import Reading
from augbench.corpus.table import Table

MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
DAY = r"\d\d?(?:st|nd|rd|th)?"
CLOCK = r"(?:(?:t|,? +| at )\d\d?:\d\d[\d:.,]*(?: ?[ap]m)?(?: ?[a-z]{1,4})?(?: ?[-+][\d:]{2,5})?)?"
#: The parser alone would also take a price, a version or the word "may" for a date.
DATE = (
    r"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?:"
    r"\d{4}(?:-\d\d|[-/.]\d\d?[-/.]\d\d?)"
    r"|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|{DAY}\.?[- ]{MONTH}\.?,?[- ](?:\d\d)?\d\d|{MONTH}\.? +(?:{DAY}{CLOCK},? )?\d{{4}}"
    rf"){CLOCK}"
)
YEAR_LAST = (
    r"^(?:[A-Za-z]+\.?,? )?(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.]"
    r"(?P<year>\d{4}|\d\d)(?P<clock>.*)"
)
BLANKS = {"", "-", "?", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "unknown"}
#: The names of zones that tweets and mail carry, which the parser refuses.
ZONES = {"UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2} | {
    f"{zone}{season}T": hours + (season == "D")
    for zone, hours in {"E": -5, "C": -6, "M": -7, "P": -8}.items()
    for season in "SD"
}
SAMPLED_CELLS, GUESSED_FORMATS = 200, 20


class Times(NamedTuple):
    column: int
    #: In UTC, without a zone. NaT where blank.
    values: pd.Series


def holds_dates(cells: list[str]) -> bool:
    """Whether most cells do."""
    sample = cells[:: len(cells) // SAMPLED_CELLS + 1]
    return 2 * sum(bool(regex.fullmatch(DATE, cell.strip())) for cell in sample) > len(sample)


def read_times(table: Table, how: Reading, taken: set[int]) -> Times | None:
    """The named column or else the only one with dates. Doubt about that one is only noted."""
    if how.time is False:
        return None
    if how.time is not None:
        column = table.find(how.time, "time")
        return Times(column, _parsed(table, column, how.day_first))
    samples = ((i, table.fields[i].sample) for i in table.free(taken))
    found = [i for i, cells in samples if holds_dates(cells) and len(set(cells)) > 1]
    if how.day_first is not None and len(found) != 1:
        raise UserError(
            f"{table.path}: name the column of dates with --time or the study's `time`."
        )
    if len(found) > 1:
        table.notes.append(
            f"Used no dates, as several columns hold them: {table.described(found)}. To test on "
            "the newest rows too, choose one with --time or the study's `time`."
        )
    if len(found) != 1:
        return None
    try:
        values = _parsed(table, found[0], how.day_first)
    except UserError as doubt:
        table.notes.append(f"Used no dates. {doubt}")
        return None
    table.notes.append(f"Took the time from column {table.described(found)}.")
    return Times(found[0], values)


def _parsed(table: Table, column: int, day_first: bool | None) -> pd.Series:
    cells = pd.Series(table.fields[column].cells, dtype="str").str.strip()
    filled = cells[~cells.str.lower().isin(BLANKS)]
    if filled.empty:
        raise UserError(f"{table.path}: no row has a time. Check the `time` column.")

    def fault(row: int, cause: str) -> UserError:
        return UserError(
            f"{table.path}, {table.place([row])}: {cells[row][:40]!r} in column "
            f"{table.described([column])} {cause}"
        )

    if filled.str.fullmatch(r"\d{1,19}(?:\.\d+)?").all():
        times = _from_numbers(pd.to_numeric(filled))
    else:
        dates = filled[filled.str.fullmatch(DATE)]
        if (parts := dates[dates.str.match(YEAR_LAST)]).size:
            # pandas' own `extract` loops in Python.
            found = pc.extract_regex(pa.array(parts), YEAR_LAST).flatten()
            first, mark, second, year, clock = (pd.Series(x, parts.index, "str") for x in found)
            day_first = _is_day_first(first, mark, second) if day_first is None else day_first
            if day_first is None:
                raise fault(
                    (first.astype(int) != second.astype(int)).idxmax(),
                    "may start with the day or the month. Say which with --day-first or "
                    "--month-first, or the study's `day_first`.",
                )
            day, month = (first, second) if day_first else (second, first)
            year = year.where(year.str.len() == 4, ("20" + year).where(year < "69", "19" + year))
            dates = pd.concat([dates.drop(parts.index), year + "-" + month + "-" + day + clock])
        times = _from_words(dates).reindex(filled.index)
    if times.isna().any():
        raise fault(times.isna().idxmax(), "is no date. Write it as 2024-01-31, or clear it.")
    return times.astype("datetime64[us]").reindex(cells.index)


def _is_day_first(first: pd.Series, mark: pd.Series, second: pd.Series) -> bool | None:
    """None unless the rows settle it. Only those who start with the day write dots."""
    early, late = first.astype("int8[pyarrow]"), second.astype("int8[pyarrow]")
    if (mark == ".").all() or (early == late).all():
        return True
    return None if (early.max() > 12) == (late.max() > 12) else bool(early.max() > 12)


def _from_words(dates: pd.Series) -> pd.Series:
    """One format at a time, which is many times as fast as guessing for each cell."""
    if dates.str.contains(rf"\b(?:{'|'.join(ZONES)})\b").any():
        dates = dates.str.replace(r"(?:GMT|UTC) ?([-+])", r"\1", regex=True)
        for zone, hours in ZONES.items():
            dates = dates.str.replace(rf"\b{zone}\b", f"{hours:+03}00", regex=True)
    found, form = [], "ISO8601"
    with warnings.catch_warnings(action="ignore"):
        for _ in range(GUESSED_FORMATS):
            times = pd.to_datetime(dates, format=form, errors="coerce", utc=True)
            found.append(times.dropna().dt.tz_localize(None).astype("datetime64[us]"))
            dates = dates[times.isna()]
            if dates.empty or form == "mixed":
                break
            guessed = guess_datetime_format(dates.iloc[0])
            form = guessed if guessed and guessed != form else "mixed"
    return pd.concat(found)


def _from_numbers(numbers: pd.Series) -> pd.Series:
    """Years, 20240131, a spreadsheet's days or Unix time. Any other numbers keep their order."""
    whole = (numbers % 1 == 0).all()
    for low, high, form in ((1000, 2999, "%Y"), (1000_01_01, 2999_12_31, "%Y%m%d")):
        if whole and numbers.between(low, high).all():
            times = pd.to_datetime(numbers.astype(int).astype("str"), format=form, errors="coerce")
            if times.notna().all():
                return times
    if numbers.between(20_000, 80_000).all():
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30")
    per_second = next(10**n for n in (0, 3, 6, 9) if numbers.max() < 10 ** (n + 11))
    return (numbers / per_second * 1e6).round().astype("int64").astype("datetime64[us]")
