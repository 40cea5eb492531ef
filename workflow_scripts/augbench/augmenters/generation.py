"""Runs a text augmenter over rows: seeds, the store, and the table of artificial rows."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from augbench.augmenters.base import (
    Augmenter,
    Labelled,
    Made,
    Rejected,
    Request,
    SetAugmenter,
    TextAugmenter,
    VectorAugmenter,
)
from augbench.engines.encoder import Encoder, table_vectors, vector_table
from augbench.engines.hardware import Device
from augbench.errors import UserError
from augbench.hashing import digest, seed_from
from augbench.store import Store

VECTORS_PER_YIELD = 32


@dataclass
class Copies:
    #: `source_id, copy, text, label, changed`, then `flipped` or `example_ids` if they apply.
    frame: pd.DataFrame
    #: Why each copy was rejected, or an empty string.
    rejections: list[str]
    #: How many were not in the store.
    computed: int
    #: What making all of them took, now or earlier.
    seconds: float

    def counts(self) -> dict[str, Any]:
        """`requested` is the sum of `new`, `repeated`, `unchanged` and the `rejected`."""
        changed = self.frame[self.frame["changed"]]
        repeated = int(changed.duplicated(["source_id", "text"]).sum())
        rejected = Counter(filter(None, self.rejections))
        return {
            "requested": len(self.frame),
            "new": len(changed) - repeated,
            "repeated": repeated,
            "unchanged": len(self.frame) - len(changed) - rejected.total(),
            "rejected": dict(rejected),
        } | ({"flipped": int(self.frame["flipped"].sum())} if "flipped" in self.frame else {})


def requests_for(
    augmenter: Augmenter, texts: Sequence[str], copies: int | np.ndarray, seed: int
) -> list[Request]:
    """Each row's copies in turn. `copies` is one number for all rows, or one for each."""
    counts = np.broadcast_to(copies, len(texts)).tolist()
    return [
        Request(text, copy, row_seed)
        for text, row_seed, count in zip(texts, _seeds(augmenter, texts, seed), counts, strict=True)
        for copy in range(1, count + 1)
    ]


def _seeds(augmenter: Augmenter, texts: Sequence[str], seed: int) -> list[int]:
    return [seed_from(augmenter.name, seed, text) for text in texts]


def request_keys(requests: Sequence[Request]) -> list[str]:
    return [digest(*request) for request in requests]


def augment_rows(
    augmenter: TextAugmenter,
    rows: pd.DataFrame,
    copies: int | np.ndarray,
    seed: int,
    device: Device = "auto",
    stored: bool = True,
    finish: Sequence[Callable[[str], str]] = (),
) -> Copies:
    """`rows` has `row_id, text, label`. Every row gets exactly its `copies`.

    `finish` is applied to the copies after the store, so changing it generates nothing anew.
    """
    texts, counts = rows["text"].tolist(), np.broadcast_to(copies, len(rows))
    requests, made = requests_for(augmenter, texts, counts, seed), list[Made]()
    started, store = time.monotonic(), None
    if not requests:
        table = _checked(augmenter, [], [])
    elif isinstance(augmenter, SetAugmenter):
        given = (texts, rows["label"].tolist(), _seeds(augmenter, texts, seed), counts.tolist())
        made += augmenter.together(Labelled(*given, rows["row_id"].tolist()), device)
        table = _checked(augmenter, requests, [one.outcome for one in made])
    else:
        if stored and augmenter.scope == "row":
            store = Store(augmenter.name, augmenter.identity(device))
        table = _generated(augmenter, requests, device, store)

    sources = rows.iloc[np.repeat(np.arange(len(rows)), counts)].reset_index(drop=True)
    new = table["text"].to_pandas()
    for step in finish:
        new = new.map(step).astype("str")
    frame = pd.DataFrame(
        {
            "source_id": sources["row_id"],
            "copy": np.array([request.copy for request in requests], int),
            "text": new,
            "label": sources["label"],
            "changed": (new != sources["text"].astype("str")).astype(bool),
        }
    )
    if augmenter.flips_labels:
        pairs = zip(frame["label"], made, strict=True)
        frame["label"] = pd.Series([old if one.label is None else one.label for old, one in pairs])
        frame["flipped"] = np.array([one.label is not None for one in made], bool)
    if any(one.examples for one in made):
        ids = rows["row_id"].tolist()
        frame["example_ids"] = [[ids[row] for row in one.examples] for one in made]
    cost = (store.computed, store.seconds) if store else (len(frame), time.monotonic() - started)
    return Copies(frame, table["rejection"].to_pylist(), *cost)


def _generated(
    augmenter: TextAugmenter, requests: list[Request], device: Device, store: Store | None
) -> pa.Table:
    def compute(places: list[int]) -> Iterator[tuple[list[int], pa.Table]]:
        asked = [requests[place] for place in places]
        for done, outcomes in augmenter.generate(asked, device):
            yield [places[i] for i in done], _checked(augmenter, [asked[i] for i in done], outcomes)

    if store:
        return store.fetch(request_keys(requests), compute)
    places, parts = zip(*compute(list(range(len(requests)))), strict=True)
    return pa.concat_tables(parts).take(np.argsort(np.concatenate(places)))


def augment_vectors(
    augmenter: VectorAugmenter, requests: Sequence[Request], encoder: Encoder
) -> tuple[np.ndarray, float]:
    """A vector per request, through the store, and what making them took."""

    def compute(places: list[int]) -> Iterator[tuple[list[int], pa.Table]]:
        vectors = augmenter.vectors([requests[place] for place in places], encoder)
        for start in range(0, len(places), VECTORS_PER_YIELD):
            batch = np.stack(list(islice(vectors, VECTORS_PER_YIELD)))
            yield places[start : start + len(batch)], vector_table(batch)

    store = Store(augmenter.name, augmenter.identity("cpu") | {"encoder": encoder.identity})
    return table_vectors(store.fetch(request_keys(requests), compute)), store.seconds


def _checked(augmenter: Augmenter, requests: list[Request], outcomes: Sequence[object]) -> pa.Table:
    if isinstance(outcomes, str) or len(outcomes) != len(requests):
        raise UserError(f"The augmenter {augmenter.id} must yield a list with a text per request.")
    texts, rejections = [], []
    for request, outcome in zip(requests, outcomes, strict=True):
        if not isinstance(outcome, str | Rejected):
            raise UserError(f"The augmenter {augmenter.id} gave {outcome!r:.80}, not a string.")
        if isinstance(outcome, str) and not outcome.strip() and request.text.strip():
            outcome = Rejected("empty")
        texts.append(request.text if isinstance(outcome, Rejected) else outcome)
        rejections.append(outcome.reason if isinstance(outcome, Rejected) else "")
    return pa.table(
        {"text": pa.array(texts, pa.string()), "rejection": pa.array(rejections, pa.string())}
    )
