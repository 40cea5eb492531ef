"""From a data set's settings to checked, sampled and split rows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from augbench.corpus.language import detect_language
from augbench.corpus.rows import one_spelling, read_rows
from augbench.corpus.settings import Column, Evaluation, Origin
from augbench.corpus.splits import (
    Splits,
    find_units,
    has_reserve,
    make_splits,
    normalised,
    take_stratified,
)
from augbench.errors import UserError, counted, some
from augbench.hashing import seed_from

MAX_ROWS = 200_000
MAX_CLASSES = 1_000


@dataclass
class Prepared:
    #: `row_id, text, label`
    rows: pd.DataFrame
    splits: Splits
    records: int
    language: str
    text_column: Column | list[Column]
    notes: list[str]


def class_numbers(labels: pd.Series) -> tuple[list[str], np.ndarray]:
    """The sorted classes, and each row's place among them."""
    numbers, classes = pd.factorize(labels, sort=True)
    return list(classes), numbers


def prepare(origin: Origin, design: Evaluation, seed: int) -> Prepared:
    assert origin.path is not None
    read = read_rows(origin.path, origin)
    frame, records, notes = read.frame.assign(given_test=False), read.records, read.notes
    if origin.largest_classes:
        sizes = frame["label"].value_counts().sort_index().nlargest(origin.largest_classes)
        frame = frame[frame["label"].isin(sizes.index)].reset_index(drop=True)
        notes.append(f"Kept the {len(frame):,} rows of the {len(sizes)} largest classes.")
    if origin.sample and origin.sample < len(frame):
        notes.append(
            f"Sampled {origin.sample:,} of {len(frame):,} rows, in the classes' proportions."
        )
        frame = _sampled(origin.path, frame, origin.sample, design.least_per_class, seed)
    if origin.test and design.split:
        columns = origin.model_copy(update={"text": read.text, "label": read.label})
        test = read_rows(origin.test, columns)
        test.frame["row_id"] += records
        frame = pd.concat([frame, test.frame.assign(given_test=True)], ignore_index=True)
        frame["label"], respelt = one_spelling(frame["label"].tolist())
        records += test.records
        notes += [f"Test file: {note}" for note in test.notes] + respelt
    if len(frame) > MAX_ROWS:
        raise UserError(
            f"{origin.path}: {len(frame):,} rows are over the limit of {MAX_ROWS:,}. "
            "Take a sample with --sample or the study's `sample`."
        )

    texts, given_test = frame["text"].tolist(), frame["given_test"].to_numpy()
    units = find_units(texts, frame["group"].tolist())
    _check_classes(origin.path, frame.assign(unit=units), design)
    if twins := (np.isin(units, units[given_test]) & ~given_test).sum():
        notes.append(
            f"Left {counted(twins, 'row')} out of training "
            "for sharing a text or group with a test row."
        )
    if design.twice_real and not has_reserve(len(frame), design):
        notes.append("There are too few rows for the arm with twice the real data.")
    splits = make_splits(class_numbers(frame["label"])[1], units, given_test, design, seed)
    language = origin.language or detect_language(texts)
    return Prepared(frame[["row_id", "text", "label"]], splits, records, language, read.text, notes)


def _sampled(path: Path, frame: pd.DataFrame, count: int, least: int, seed: int) -> pd.DataFrame:
    classes, labels = class_numbers(frame["label"])
    if count < least * len(classes):
        raise UserError(
            f"{path}: a sample of {count:,} rows cannot hold {least} of each of its "
            f"{len(classes):,} classes. Raise `sample`, or check the label column."
        )
    # Luck follows the text, so a file that grows or is reordered keeps nearly the same sample.
    # Repeats of a text draw separately, and only its first counts towards a class's minimum.
    keys = frame["text"].map(normalised)
    repeat = frame.groupby([keys, frame["label"]]).cumcount().to_numpy()
    draws = zip(keys, repeat.tolist(), strict=True)
    luck = np.array([seed_from("sample", seed, *draw) / 2**63 for draw in draws])
    distinct = pd.Series(luck[repeat == 0]).groupby(labels[repeat == 0]).rank() <= least
    luck[np.flatnonzero(repeat == 0)[distinct]] -= 1
    taken = take_stratified(labels, np.arange(len(frame)), count, luck, least=least)
    return frame[taken].reset_index(drop=True)


def _check_classes(path: Path, frame: pd.DataFrame, design: Evaluation) -> None:
    sizes = frame[~frame["given_test"]].groupby("label")["unit"].nunique().sort_values()
    if len(sizes) == 1:
        raise UserError(
            f"{path} has only one class, {sizes.index[0]!r}. A classifier needs at least two: "
            "check the label column."
        )
    if len(sizes) > MAX_CLASSES:
        raise UserError(
            f"{path}: {len(sizes):,} classes are over the limit of {MAX_CLASSES:,}. "
            "Check the label column."
        )
    if unseen := sorted(set(frame["label"]) - set(sizes.index)):
        raise UserError(
            f"{path} has no row of the test file's class {some(map(repr, unseen))}. "
            "Spell the labels alike in both files, or remove those test rows."
        )
    rare = sizes[sizes < design.least_per_class]
    if len(rare):
        need = f"{design.folds} folds need" if design.folds else "a split needs"
        listed = some(f"{label[:40]!r} has {size}" for label, size in rare.items())
        lower = ", or lower the folds (--folds or `evaluation`)" if design.folds else ""
        raise UserError(
            f"{path}: {need} {design.least_per_class} rows of each class, counting duplicates "
            f"and groups once, but {listed}. Add rows, merge or remove rare classes{lower}."
        )
    if design.train and design.test and design.train + design.test > len(frame):
        raise UserError(
            f"{path}: {design.train:,} training and {design.test:,} test rows were asked for, "
            f"but there are {len(frame):,}. Lower `train` or `test` in `evaluation`."
        )
