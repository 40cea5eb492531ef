"""Compares a new model with the one that it replaces, on the rows that were added since."""

import numpy as np

from augbench.common.errors import UserError
from augbench.corpus.labels import class_names
from augbench.corpus.splits import Splits
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.expectation import Comparison
from augbench.experiment.outcomes import ArmPredictions
from augbench.export.model import Model
from augbench.export.runtime import WEIGHTS
from augbench.storage import atomic
from augbench.storage.hashing import file_sha256, seed_from
from augbench.workflow import layout
from augbench.workflow.files import Files

MOST_ROWS = 5000


def remember_rows(files: Files) -> None:
    """After an export."""
    with atomic.replacing(files.output(layout.TRAINED_ROWS)) as draft:
        np.savez(draft, model=_identity(files), rows=_keys(files))


def compared(files: Files, splits: Splits, outcome: ArmPredictions) -> Comparison | None:
    """Before an export. None if there is no earlier model, or no row that is new to it."""
    if not (record := files.output(layout.TRAINED_ROWS)).exists():
        return None
    with np.load(record) as saved:
        if saved["model"] != _identity(files):
            return None
        known = np.isin(_keys(files), saved["rows"])
    # The earlier model has as good as seen a row that is nearly one of its own.
    added = np.flatnonzero(~np.isin(splits.units, splits.units[known]))[-MOST_ROWS:]
    tested = [split.test for split in splits.each()[: len(outcome.test)]]
    masks = [np.isin(rows, added) for rows in tested]
    rows = np.concatenate([own[mask] for own, mask in zip(tested, masks, strict=True)])
    if len(added := np.unique(rows)) < 2:
        return None
    try:
        last = Model(files.output(layout.MODEL))
        earlier = last.predict(files.rows["text"].iloc[added]).tolist()
    except UserError:
        return None
    names = dict(zip(last.classes_.tolist(), last.card.classes, strict=True))
    earlier = [{names[one] for one in _as_set(own)} for own in earlier]
    found = np.concatenate([own[mask] for own, mask in zip(outcome.test, masks, strict=True)])
    truth, places = files.rows["label"].map(_as_set).to_numpy(), np.searchsorted(added, rows)
    hits = truth[rows] == np.array([*map(_as_set, class_names(found, files.classes))])
    new, old = np.bincount(places, hits) / np.bincount(places), truth[added] == np.array(earlier)
    design = Design(files.labels, splits.units, [added])
    gain = design.estimate(design.means([new - old]))
    return Comparison(
        rows=len(added), last=old.mean(), new=new.mean(), low=gain.low, high=gain.high
    )


def _as_set(label: object) -> set:
    return set(label) if isinstance(label, list) else {label}


def _keys(files: Files) -> np.ndarray:
    return np.array([seed_from(text) for text in files.rows["text"]], np.uint64)


def _identity(files: Files) -> str:
    weights = files.output(layout.MODEL) / WEIGHTS
    return file_sha256(weights) if weights.exists() else ""
