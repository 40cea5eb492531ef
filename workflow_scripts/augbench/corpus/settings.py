"""How a data set's file is read, and how its rows are split."""

import codecs
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from augbench.settings import Pattern, Settings

#: A name in the header, or a 0-based number.
Column = NonNegativeInt | str


class Reading(Settings):
    """Whatever is left unset is worked out from the file."""

    #: Several columns are joined with a space.
    text: Column | list[Column] | None = None
    label: Column | None = None
    group: Column | None = None
    header: bool | None = None
    #: One character, `tab`, or `none` for a text per line.
    separator: str | None = None
    #: Unless the file starts with a byte-order mark.
    encoding: str = "utf-8"
    sheet: str | None = None
    #: For lines that are no table: an expression with named groups, which become the columns.
    pattern: Pattern | None = None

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

    #: Unset for a data set of the catalogue.
    path: Path | None = None
    test: Path | None = None
    sample: PositiveInt | None = None
    #: Keeps only the rows of this many largest classes.
    largest_classes: int | None = Field(None, ge=2)
    #: A two-letter code; detected if unset.
    language: str | None = Field(None, pattern="^[a-z]{2,3}$")


class Evaluation(Settings):
    """Repeated k-fold, repeated samples of `train` and `test` rows, or the given split."""

    folds: int | None = Field(None, ge=2)
    train: int | None = Field(None, ge=4)
    test: PositiveInt | None = None
    split: Literal["given"] | None = None
    repeats: PositiveInt = 5
    #: False keeps one sample for all repeats, which then differ only in their seeds.
    resample: bool = True
    #: Sets as many rows again aside, for a reference arm with twice the real data.
    twice_real: bool = False
    #: The share of each split's training rows that chooses checkpoints and arms.
    validation: float = Field(0.15, ge=0, le=0.5)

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
        return self

    @property
    def least_per_class(self) -> int:
        return self.folds or 2
