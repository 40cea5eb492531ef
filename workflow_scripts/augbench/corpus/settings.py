"""How a data set's file is read, and how its rows are split."""

import codecs
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from augbench.common.settings import ClassName, LanguageCode, Pattern, Settings

#: A name in the header, or a 0-based number.
Column = NonNegativeInt | str
Size = Annotated[int, Field(ge=4)]
#: The keys of a data set that name files.
FILES = ("path", "test", "dev", "unlabelled")


def _pairs(given: Any) -> Any:
    """Takes `{a: b}` and `a:b,c:d` as well as `[[a, b]]`."""
    if isinstance(given, str):
        return [[name.strip() for name in pair.split(":")] for pair in given.split(",")]
    return list(given.items()) if isinstance(given, dict) else given


def _disjoint(pairs: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
    distinct = {frozenset(name.lower() for name in pair): pair for pair in pairs}
    if len(frozenset().union(*distinct)) < 2 * len(distinct):
        raise ValueError("a label can have only one opposite, and not itself")
    return tuple(distinct.values())


Opposites = Annotated[
    tuple[tuple[ClassName, ClassName], ...], BeforeValidator(_pairs), AfterValidator(_disjoint)
]


def as_list(columns: Column | list[Column] | None) -> list[Column]:
    return columns if isinstance(columns, list) else [] if columns is None else [columns]


class Reading(Settings):
    """Whatever is left unset is worked out from the file."""

    #: A column's name or 0-based number. Several columns are joined with a space.
    text: Column | list[Column] | None = None
    #: Likewise. Several columns each hold 0 or 1 for one label.
    label: Column | list[Column] | None = None
    #: What stands between a row's labels. Lists in brackets need none.
    label_separator: str | None = Field(None, min_length=1)
    #: True treats one label a row as a set too. False refuses sets.
    multi_label: bool | None = None
    #: Rows that share a value in this column stay on one side of every split.
    group: Column | None = None
    #: A column of dates, to test on the newest rows too. Found if only one holds dates; false
    #: ignores it.
    time: Column | Literal[False] | None = None
    #: Whether 01/02/2024 is in February. Needed only if no row settles it.
    day_first: bool | None = None
    #: The column that holds the texts in each other language, as in `{de: text_de}`.
    translations: dict[LanguageCode, Column] = Field(default_factory=dict)
    #: Whether the file has one.
    header: bool | None = None
    #: One character, `tab`, or `none` for a text per line.
    separator: str | None = None
    #: What stands around a cell that holds the separator: `"`, `'` or `none`.
    quote: Literal['"', "'", "none"] | None = None
    #: Unless the file starts with a byte-order mark.
    encoding: str = "utf-8"
    #: Of a workbook. Also one of several files in a zip, or of several lists in JSON.
    sheet: str | None = None
    #: For lines that are no table: an expression with named groups, which become the columns.
    pattern: Pattern | None = None

    @field_validator("time", mode="before")
    @classmethod
    def _not_true(cls, given: Any) -> Any:
        if given is True:
            raise ValueError("give a column, or false")
        return given

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            codecs.lookup(name)
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}. Try utf-8, cp1252 or utf-16.") from None
        return name

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        given = "\t" if given in ("tab", "\\t") else given
        if given not in (None, "none") and (len(str(given)) != 1 or given in ('"', "\n", "\r")):
            raise ValueError("give one character, `tab` or `none`")
        return given


class Origin(Reading):
    """A data set's files and the rows to take from them."""

    #: Your file or folder. Unset for a data set of the catalogue.
    path: Path | None = None
    #: A file of test rows. It implies `split: given` unless you set `evaluation`.
    test: Path | None = None
    #: With `test`: validation rows, in place of a share of the training rows.
    dev: Path | None = None
    #: A file of texts without labels, for `self_training`. Such rows of `path` count too.
    unlabelled: Path | None = None
    #: Uses this many rows, in the classes' proportions but with enough of each for the folds. A
    #: file that grows keeps nearly the same sample.
    sample: PositiveInt | None = None
    #: Keeps only this many largest classes: their rows or, if multi-label, all rows.
    largest_classes: int | None = Field(None, ge=2)
    #: Keeps only these labels, and all rows. The data is then multi-label.
    classes: tuple[ClassName, ...] = ()
    #: A two-letter code; detected if unset.
    language: LanguageCode | None = None


class Evaluation(Settings):
    """Repeated k-fold, repeated samples of `train` and `test` rows, or the given split."""

    #: Of stratified cross-validation; 5 if no other design is given.
    folds: int | None = Field(None, ge=2)
    #: Runs only the first few of the folds, to save time.
    folds_run: PositiveInt | None = None
    #: Rows in each stratified training sample. Several sizes are a sweep, in which each sample
    #: lies within the next larger one.
    train: Size | Annotated[tuple[Size, ...], Field(min_length=1)] | None = None
    #: Rows in each test sample, which is disjoint from it.
    test: PositiveInt | None = None
    #: `given` tests on the data set's `test` file.
    split: Literal["given"] | None = None
    #: How often the whole design is run, with other seeds.
    repeats: PositiveInt = 5
    #: False keeps one sample for all repeats, which then differ only in their seeds.
    resample: bool = True
    #: Sets as many rows again aside, for a reference arm with twice the real data.
    twice_real: bool = False
    #: The share of each split's training rows that chooses a fit's checkpoint, `c` or threshold.
    validation: float = Field(0.15, ge=0, le=0.5)
    #: Whether each model is then fitted again with those rows too. A `dev` file never is.
    refit: bool = True
    #: Whether the first five splits are also scored with typing errors in their test rows.
    noisy: bool = True
    #: Also runs each arm with its copies made before the split, to show what that would leak.
    leak_audit: bool = False
    #: Also shows each arm's best test accuracy at any epoch. It needs `mlp` with `budget: epochs`.
    epoch_audit: bool = False

    @model_validator(mode="before")
    @classmethod
    def _five_folds_by_default(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.keys() & {"folds", "train", "test", "split"}:
            return {**given, "folds": 5}
        return given

    @model_validator(mode="after")
    def _one_design(self) -> Self:
        designs = [self.folds, self.train or self.test, self.split]
        if sum(map(bool, designs)) != 1 or bool(self.train) != bool(self.test):
            raise ValueError("give either `folds`, or both `train` and `test`, or `split: given`")
        if (self.twice_real or not self.resample) and not self.train:
            raise ValueError("`resample` and `twice_real` go with `train` and `test`")
        if self.folds_run and self.folds_run > (self.folds or 0):
            raise ValueError("`folds_run` goes with `folds`, and cannot be above it")
        return self

    @property
    def sizes(self) -> list[int]:
        """Of the training samples, rising. Empty for another design."""
        return [self.train] if isinstance(self.train, int) else sorted(set(self.train or ()))

    @property
    def largest(self) -> int:
        return max(self.sizes, default=0)

    @property
    def splits_a_repeat(self) -> int:
        return self.folds_run or self.folds or 1

    @property
    def least_per_class(self) -> int:
        return self.folds or 2
