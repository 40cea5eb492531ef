"""Runs a text augmenter over rows: seeds, the store, and the table of artificial rows."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from augbench.common.errors import UserError
from augbench.engines.encoder import Encoder, table_vectors, vector_table
from augbench.engines.hardware import Device
from augbench.storage.hashing import digest, seed_from
from augbench.storage.store import Store
from augbench.text.language import MIXED, is_english
from augbench.text.segmenting import has_lone_surrogate
from augbench.transforms.augmenters.base import (
    Augmenter,
    Labelled,
    Made,
    Rejected,
    Request,
    SetAugmenter,
    TextAugmenter,
    TextOrRejection,
    VectorAugmenter,
)
from augbench.transforms.augmenters.chain import Chain
from augbench.transforms.augmenters.form import Form

VECTORS_PER_YIELD = 32
# What a copy takes in memory beside its text, as a number of characters.
COPY_OVERHEAD = 150
NOT_ENGLISH, BROKEN = "not English", "broken character"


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
    language: str = "en",
) -> Copies:
    """`rows` has `row_id, text, label`. Every row gets exactly its `copies`.

    `finish` is applied to the copies after the store, so changing it generates nothing anew.
    Where `language` is mixed, a method that needs English edits only the English rows.
    """
    [made] = augment_parts(
        augmenter, rows, copies, seed, device, stored, language, math.inf, finish
    )
    return made


def augment_parts(
    augmenter: TextAugmenter,
    rows: pd.DataFrame,
    copies: int | np.ndarray,
    seed: int,
    device: Device,
    stored: bool,
    language: str,
    characters: float,
    finish: Sequence[Callable[[str], str]] = (),
) -> Iterator[Copies]:
    """As `augment_rows`, in parts of whole rows whose copies have about that many characters."""
    if isinstance(augmenter, Chain):
        how = {"seed": seed, "device": device, "stored": stored, "language": language}
        yield from _chained(augmenter, rows, copies, characters, finish, how)
        return
    texts, counts = rows["text"].tolist(), np.broadcast_to(copies, len(rows))
    ids, asked = rows["row_id"].tolist(), counts
    if augmenter.needs_english and language == MIXED:
        asked = counts * np.array([is_english(text) for text in texts], bool)
    started, from_set = time.monotonic(), iter(list[Made]())
    if isinstance(augmenter, SetAugmenter) and asked.any():
        given = (texts, rows["label"].tolist(), _seeds(augmenter, texts, seed), asked.tolist())
        from_set = iter(augmenter.together(Labelled(*given, ids), device))

    for part in _parts(texts, counts, characters):
        made, store = list(islice(from_set, asked[part].sum())), None
        if made or not asked[part].any():
            outcomes = [one.outcome for one in made]
        else:
            if stored and augmenter.scope == "row":
                store = Store(augmenter.name, augmenter.identity(device))
            requests = requests_for(augmenter, texts[part], asked[part], seed)
            outcomes = _generated(augmenter, requests, device, store)
        # After the store, so that the rows of earlier releases are judged too.
        new, rejections = _judged(augmenter, texts[part], counts[part], asked[part], outcomes)
        frame = _frame(rows.iloc[part], counts[part], new, finish)
        places = np.flatnonzero(np.repeat(asked[part] > 0, counts[part])).tolist()
        accepted = {i: one for i, one in zip(places, made, strict=False) if not rejections[i]}
        if augmenter.flips_labels:
            flips = {i: one.label for i, one in accepted.items() if one.label is not None}
            frame["label"] = pd.Series([flips.get(*old) for old in enumerate(frame["label"])])
            frame["flipped"] = frame.index.isin(flips)
        if augmenter.shows_examples:
            frame["example_ids"] = [[ids[row] for row in one.examples] for one in made]
        seconds = store.seconds if store else time.monotonic() - started
        yield Copies(frame, rejections, store.computed if store else len(outcomes), seconds)
        started = time.monotonic()


def _chained(
    chain: Chain,
    rows: pd.DataFrame,
    copies: int | np.ndarray,
    characters: float,
    finish: Sequence[Callable[[str], str]],
    how: dict[str, Any],
) -> Iterator[Copies]:
    """Each link has its own store, so chains that start alike share that work."""
    sources = rows.set_index("row_id", drop=False)
    for part in augment_parts(chain.of[0], rows, copies, characters=characters, **how):
        frame, steps, rejections = part.frame, [part], np.array(part.rejections, object)
        for link in chain.of[1:]:
            # A row's equal copies are one text with several copies, so that they come apart.
            groups = frame.groupby(["source_id", "text"], sort=False).ngroup().to_numpy()
            _, firsts, counts = np.unique(groups, return_index=True, return_counts=True)
            given = frame.iloc[firsts].assign(row_id=range(len(firsts)))
            steps.append(made := augment_rows(link, given, counts, **how))
            back = np.argsort(np.argsort(groups, kind="stable"))
            frame = frame.assign(text=made.frame["text"].to_numpy()[back])
            rejections = np.where(rejections, rejections, np.array(made.rejections, object)[back])
        sizes = frame.groupby("source_id", sort=False).size()
        # A link whose output is rejected passes on the text that it was given.
        rejections[frame["text"].to_numpy() != sources["text"][frame["source_id"]].to_numpy()] = ""
        frame = _frame(sources.loc[sizes.index], sizes.to_numpy(), frame["text"].tolist(), finish)
        spent = sum(own.computed for own in steps), sum(own.seconds for own in steps)
        yield Copies(frame, rejections.tolist(), *spent)


def _parts(texts: list[str], counts: np.ndarray, characters: float) -> list[slice]:
    """At least one, even of no rows."""
    sizes = counts * np.array([len(text) + COPY_OVERHEAD for text in texts], int)
    starts = np.flatnonzero(np.diff(sizes.cumsum() // characters)) + 1
    return [slice(*ends) for ends in pairwise([0, *starts.tolist(), len(texts)])]


def _judged(
    augmenter: TextAugmenter,
    texts: list[str],
    counts: np.ndarray,
    asked: np.ndarray,
    outcomes: Sequence[TextOrRejection],
) -> tuple[list[str], list[str]]:
    """Each copy's text and why it was rejected. A rejected copy repeats its source."""
    remaining, new, rejections, guarded = iter(outcomes), [], [], augmenter.guards_form
    for source, count, was_asked in zip(texts, counts.tolist(), asked.tolist(), strict=True):
        form = Form.of(source) if guarded and was_asked else None
        for outcome in islice(remaining, count) if was_asked else [Rejected(NOT_ENGLISH)] * count:
            if isinstance(outcome, Rejected):
                fault = outcome.reason
            elif not outcome.strip() and source.strip():
                fault = "empty"
            elif has_lone_surrogate(outcome):
                fault = BROKEN
            else:
                fault = form.fault_in(outcome) if form else ""
            new.append(source if fault or isinstance(outcome, Rejected) else outcome)
            rejections.append(fault)
    return new, rejections


def _frame(
    rows: pd.DataFrame, counts: np.ndarray, texts: list[str], finish: Sequence[Callable[[str], str]]
) -> pd.DataFrame:
    own = np.repeat(np.arange(len(rows)), counts)
    sources = rows[["row_id", "text", "label"]].iloc[own].reset_index(drop=True)
    for step in finish:
        texts = list(map(step, texts))
    new = pd.Series(texts, dtype="str")
    return pd.DataFrame(
        {
            "source_id": sources["row_id"],
            "copy": np.arange(len(own)) - np.searchsorted(own, own) + 1,
            "text": new,
            "label": sources["label"],
            "changed": (new != sources["text"].astype("str")).astype(bool),
        }
    )


def _generated(
    augmenter: TextAugmenter, requests: list[Request], device: Device, store: Store | None
) -> list[TextOrRejection]:
    def compute(places: list[int]) -> Iterator[tuple[list[int], pa.Table]]:
        asked = [requests[place] for place in places]
        for done, outcomes in augmenter.generate(asked, device):
            yield [places[i] for i in done], _table(augmenter, [asked[i] for i in done], outcomes)

    if store:
        table = store.fetch(request_keys(requests), compute)
    else:
        places, parts = zip(*compute(list(range(len(requests)))), strict=True)
        table = pa.concat_tables(parts).take(np.argsort(np.concatenate(places)))
    pairs = zip(table["text"].to_pylist(), table["rejection"].to_pylist(), strict=True)
    return [Rejected(reason) if reason else text for text, reason in pairs]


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


def _table(augmenter: Augmenter, requests: list[Request], outcomes: Sequence[object]) -> pa.Table:
    """The outcomes as the store holds them."""
    if isinstance(outcomes, str) or len(outcomes) != len(requests):
        raise UserError(f"The augmenter {augmenter.id} must yield a list with a text per request.")
    texts, rejections = [], []
    for request, outcome in zip(requests, outcomes, strict=True):
        if not isinstance(outcome, str | Rejected):
            raise UserError(f"The augmenter {augmenter.id} gave {outcome!r:.80}, not a string.")
        if isinstance(outcome, str) and has_lone_surrogate(outcome):
            outcome = Rejected(BROKEN)
        texts.append(request.text if isinstance(outcome, Rejected) else outcome)
        rejections.append(outcome.reason if isinstance(outcome, Rejected) else "")
    return pa.table(
        {"text": pa.array(texts, pa.string()), "rejection": pa.array(rejections, pa.string())}
    )
