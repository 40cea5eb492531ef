"""From a data set's settings to checked, sampled and split rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from augbench.common.errors import UserError, counted, some, unknown
from augbench.corpus.corrections import Review, corrected
from augbench.corpus.gathering import gathered
from augbench.corpus.label_cells import LabelType, list_hint, one_spelling
from augbench.corpus.labels import class_numbers, rarest_label
from augbench.corpus.rows import Rows, read_rows
from augbench.corpus.settings import Column, Evaluation, Origin
from augbench.corpus.splits import (
    TEST,
    TRAIN,
    VALIDATION,
    Splits,
    has_reserve,
    make_splits,
    take_stratified,
    unscored_classes,
)
from augbench.corpus.units import find_units, with_near_duplicates
from augbench.corpus.unlabelled import Unlabelled
from augbench.storage.hashing import seed_from
from augbench.text.language import detect_language
from augbench.text.segmenting import normalised

MAX_ROWS = 200_000
MAX_CLASSES = 1_000
GROUPS = ("group", "source")


@dataclass
class Prepared:
    #: `row_id, text, label`, and any translations and `time`.
    rows: pd.DataFrame
    splits: Splits
    records: int
    language: str
    text_column: Column | list[Column]
    label_type: LabelType
    notes: list[str]
    unlabelled: Unlabelled


def prepare(
    origin: Origin,
    design: Evaluation,
    seed: int,
    published: bool = False,
    reviews: Sequence[Review] = (),
) -> Prepared:
    """The given split of a `published` data set keeps its near-duplicates."""
    if origin.classes:
        origin = origin.model_copy(update={"multi_label": True})
    assert origin.path is not None
    read = read_rows(origin.path, origin)
    frame, records, notes = read.frame.assign(given=TRAIN), read.records, read.notes
    kept = _kept_classes(origin, read)
    if kept:
        frame = _only(frame, kept, read.multi_label)
        notes.append(f"Kept {len(kept)} classes and {len(frame):,} rows.")
    if origin.sample and origin.sample < len(frame):
        notes.append(
            f"Sampled {origin.sample:,} of {len(frame):,} rows, in the classes' proportions."
        )
        frame = _sampled(origin.path, frame, origin.sample, design.least_per_class, seed)
    alike = {"text": read.text, "label": read.label, "multi_label": read.multi_label, "time": False}
    for name, file, role in (("Test", origin.test, TEST), ("Dev", origin.dev, VALIDATION)):
        if file and design.split:
            more = read_rows(file, origin.model_copy(update=alike))
            more.frame["row_id"] += records
            frame = pd.concat([frame, more.frame.assign(given=role)], ignore_index=True)
            spelt, respelt = one_spelling(frame["label"].tolist())
            frame["label"] = pd.Series(spelt)
            frame = _only(frame, kept, read.multi_label) if kept else frame
            records += more.records
            notes += [f"{name} file: {note}" for note in more.notes] + respelt
    if len(frame) > MAX_ROWS:
        raise UserError(
            f"{origin.path}: {len(frame):,} rows are over the limit of {MAX_ROWS:,}. "
            "Take a sample with --sample or the study's `sample`."
        )

    if reviews:
        mended, said = corrected(frame, reviews)
        frame, notes = frame.assign(label=pd.Series(mended, frame.index)), notes + said
    # Arrow would keep what reading took, which grouping cannot use.
    pa.default_memory_pool().release_unused()
    texts, given = frame["text"].tolist(), frame["given"].to_numpy()
    classes, labels = class_numbers(frame["label"])
    groups = [column for column in GROUPS if column in frame]
    units = find_units(texts, *(frame[column].fillna("").tolist() for column in groups))
    if len(classes) > 1 and not (published and design.split):
        units = with_near_duplicates(units, texts, rarest_label(labels))
    notes += _grouped(units)
    notes += _check_classes(origin.path, frame.assign(unit=units), design, read.multi_label)
    notes += _check_unscored(origin.path, classes, labels, units, design)
    if twins := (np.isin(units, units[given != TRAIN]) & (given == TRAIN)).sum():
        notes.append(
            f"Left {counted(twins, 'row')} out of training "
            "for being like a test row, or in its group."
        )
    if design.twice_real and not has_reserve(len(frame), design):
        notes.append("There are too few rows for the arm with twice the real data.")
    splits = make_splits(labels, units, given == TEST, design, seed, given == VALIDATION)
    language = origin.language or detect_language(texts)
    rows = frame.drop(columns=[*GROUPS, "given"], errors="ignore")
    unlabelled, said = gathered(origin, read, frame, rarest_label(labels), groups)
    found = (records, language, read.text, read.label_type, notes + said)
    return Prepared(rows, splits, *found, unlabelled)


def _grouped(units: np.ndarray) -> list[str]:
    sizes = np.bincount(units)
    shared = sizes[sizes > 1]
    note = (
        f"Grouped {shared.sum():,} rows that are duplicates, near-duplicates or of one group or "
        f"source into {counted(len(shared), 'group')}, which no split divides."
    )
    return [note] if len(shared) else []


def _kept_classes(origin: Origin, read: Rows) -> set[str]:
    """Empty if all are kept."""
    sizes = read.frame["label"].explode().value_counts().sort_index()
    if origin.largest_classes:
        return set(sizes.nlargest(origin.largest_classes).index)
    spelt = {name.lower(): name for name in sizes.index}
    for name in origin.classes:
        if name.lower() not in spelt:
            raise UserError(f"{origin.path}: `classes`: {unknown('class', name, sizes.index)}")
    return {spelt[name.lower()] for name in origin.classes}


def _only(frame: pd.DataFrame, kept: set[str], multi_label: bool) -> pd.DataFrame:
    """A multi-label row stays even if it loses all its labels."""
    if multi_label:
        return frame.assign(label=frame["label"].map(lambda own: sorted(kept.intersection(own))))
    return frame[frame["label"].isin(kept)].reset_index(drop=True)


def _sampled(path: Path, frame: pd.DataFrame, count: int, least: int, seed: int) -> pd.DataFrame:
    classes, labels = class_numbers(frame["label"])
    if labels.ndim == 2:
        labels, least = rarest_label(labels), 0
    least = min(least, count // len(classes))
    if count < 2 * len(classes):
        raise UserError(
            f"{path}: a sample of {count:,} rows cannot hold two of each of its "
            f"{len(classes):,} classes. Raise `sample`, or check the label column."
        )
    # Luck follows the text, so a file that grows or is reordered keeps nearly the same sample.
    # Repeats of a text draw separately, and only its first counts towards a class's minimum.
    keys = frame["text"].map(normalised)
    repeat = frame.groupby([keys, labels]).cumcount().to_numpy()
    draws = zip(keys, repeat.tolist(), strict=True)
    luck = np.array([seed_from("sample", seed, *draw) / 2**63 for draw in draws])
    distinct = pd.Series(luck[repeat == 0]).groupby(labels[repeat == 0]).rank() <= least
    luck[np.flatnonzero(repeat == 0)[distinct]] -= 1
    taken = take_stratified(labels, np.arange(len(frame)), count, luck, least=least)
    return frame[taken].reset_index(drop=True)


def _check_classes(
    path: Path, frame: pd.DataFrame, design: Evaluation, multi_label: bool
) -> list[str]:
    """Returns notes on what is doubtful but can run."""
    pairs = frame.explode("label").dropna(subset="label")
    sizes = pairs[pairs["given"] == TRAIN].groupby("label")["unit"].nunique().sort_values()
    hint = "" if multi_label else list_hint(sizes.index.tolist())
    if len(sizes) < 2:
        found = f"only one class, {sizes.index[0]!r}" if len(sizes) else "no labels"
        raise UserError(
            f"{path} has {found}. A classifier needs at least two: check the label column."
        )
    if len(sizes) > MAX_CLASSES:
        raise UserError(
            f"{path}: {len(sizes):,} classes are over the limit of {MAX_CLASSES:,}. "
            f"{hint or 'Check the label column.'}"
        )
    if unseen := sorted(set(pairs["label"]) - set(sizes.index)):
        raise UserError(
            f"{path} has no row of the test file's class {some(map(repr, unseen))}. "
            "Spell the labels alike in both files, or remove those test rows."
        )
    if design.largest and design.test and design.largest + design.test > len(frame):
        raise UserError(
            f"{path}: {design.largest:,} training and {design.test:,} test rows were asked for, "
            f"but there are {len(frame):,}. Lower `train` or `test` in `evaluation`."
        )
    if design.sizes[1:] and not multi_label and design.sizes[0] < len(sizes):
        raise UserError(
            f"{path}: {design.sizes[0]} training rows cannot hold one of each of its "
            f"{len(sizes):,} classes. Raise the smallest size in `train`."
        )
    if multi_label and len(rare := sizes[sizes < design.least_per_class]):
        listed = some(f"{label[:40]!r} has {size}" for label, size in rare.items())
        return [f"Some labels have too few rows for every split to test them: {listed}."]
    return [hint] if hint else []


def _check_unscored(
    path: Path, classes: list[str], labels: np.ndarray, units: np.ndarray, design: Evaluation
) -> list[str]:
    if not (unscored := unscored_classes(labels, units, design)):
        return []
    listed = some(f"{classes[c][:40]!r} has {len(set(units[labels == c]))}" for c in unscored)
    need = f"{design.folds} folds need" if design.folds else "a split needs"
    lack = f"{need} {design.least_per_class} rows of a class, counting a group once, but {listed}."
    if len(unscored) == len(classes) or 2 * len(classes) > len(labels):
        lower = ", or lower the folds (--folds or `evaluation`)" if design.folds else ""
        fix = list_hint(classes) or f"Check the label column, add rows or merge classes{lower}."
        raise UserError(f"{path}: {lack} {fix}")
    rows = counted(int(np.isin(labels, unscored).sum()), "row")
    count = f"{len(unscored):,} {'class' if len(unscored) == 1 else 'classes'}"
    return [
        f"{count} cannot be scored: {lack} The model always trains on these {rows}, and the "
        "scores speak of the other classes."
    ]
