"""Gathers a data set's unlabelled texts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from augbench.common.errors import counted
from augbench.corpus.rows import Rows, read_texts
from augbench.corpus.settings import Origin
from augbench.corpus.twins import find_twins
from augbench.corpus.units import find_units, with_near_duplicates
from augbench.corpus.unlabelled import Unlabelled
from augbench.storage.hashing import seed_from
from augbench.text.segmenting import normalised

# Every fold labels them all and finds their neighbours.
MOST_TEXTS = 5000


def gathered(
    origin: Origin, read: Rows, rows: pd.DataFrame, strata: np.ndarray, groups: Sequence[str]
) -> tuple[Unlabelled, list[str]]:
    """From the file's own rows and the `unlabelled` file, with notes. `groups` are columns."""
    frame, notes = read.unlabelled, []
    if origin.unlabelled:
        more, said = read_texts(origin.unlabelled, origin, read.text)
        frame, notes = pd.concat([frame, more]), [f"Unlabelled file: {note}" for note in said]
    if frame.empty:
        return Unlabelled(), notes
    keys = frame["text"].map(normalised)
    # A text that stands in several groups is near them all, so its repeats stay for now.
    fresh = ~keys.isin(rows["text"].map(normalised))
    if repeats := int((~fresh).sum()):
        notes.append(f"Left out {counted(repeats, 'unlabelled text')} that a labelled row has.")
    frame, keys = frame[fresh].reset_index(drop=True), keys[fresh].reset_index(drop=True)
    if len(distinct := set(keys)) > MOST_TEXTS:
        notes.append(f"Sampled {MOST_TEXTS:,} of {len(distinct):,} unlabelled texts.")
        taken = keys.isin(
            sorted(distinct, key=lambda key: seed_from("unlabelled", key))[:MOST_TEXTS]
        )
        frame, keys = frame[taken], keys[taken]
    if frame.empty:
        return Unlabelled(), notes
    frame = frame.assign(near=_near(rows, frame, strata, groups))[~keys.duplicated()]
    return Unlabelled(frame.filter(["text", "near", "time"])), notes


def _near(
    rows: pd.DataFrame, others: pd.DataFrame, strata: np.ndarray, groups: Sequence[str]
) -> list[list[int]]:
    """Those that no split would part it from, and the one that `augbench leaks` would name."""
    both = pd.concat([rows, others])
    texts, count = both["text"].tolist(), len(rows)
    units = find_units(texts, *(both[column].fillna("").tolist() for column in groups))
    units = with_near_duplicates(units, texts, np.pad(strata + 1, (0, len(others))))
    members = pd.Series(range(count)).groupby(units[:count]).indices
    twins = find_twins(texts[:count], texts[count:]).set_index("test")["train"].to_dict()
    return [
        sorted({*map(int, members.get(unit, ())), *([twins[row]] if row in twins else [])})
        for row, unit in enumerate(units[count:].tolist())
    ]
