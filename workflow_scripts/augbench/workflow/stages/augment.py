"""Writes a text augmenter's rows. Those of a fold augmenter are made again inside each fit."""

import numpy as np

from augbench.common.errors import UserError, counted, unknown
from augbench.corpus.labels import rarest_label
from augbench.corpus.splits import TEST, TRAIN, VALIDATION
from augbench.corpus.writing import write_table
from augbench.engines.hardware import Device
from augbench.storage.hashing import file_sha256
from augbench.text.language import MIXED, english_only, has_english, needs_english
from augbench.text.steps import AnyStep, by_scope, for_language, run_steps
from augbench.transforms.augmenters import AnyAugmenter
from augbench.transforms.augmenters.base import SetAugmenter, TextAugmenter
from augbench.transforms.augmenters.duplicate import DUPLICATE
from augbench.transforms.augmenters.generation import Copies, augment_rows
from augbench.transforms.augmenters.reversal import Reversal
from augbench.transforms.augmenters.supplied import NOT_SUPPLIED, Supplied
from augbench.transforms.balancing import copies_per_row
from augbench.workflow import layout
from augbench.workflow.files import Files

UNSPACED = " Word edits do not apply to Japanese or Thai."


def run(
    dataset: str,
    augmenter: str,
    method: AnyAugmenter,
    copies: int,
    balance: bool,
    steps: list[AnyStep],
    test_rows_too: bool,
    seed: int,
    device: Device,
    shard: str | None = None,
) -> dict:
    """A `shard`, such as 2of8, only puts its share of the copies into the store."""
    assert isinstance(method, TextAugmenter)
    files = Files(dataset)
    row_steps, fold_steps = by_scope(for_language(steps, files.language))
    used = files.splits.ever(TRAIN, VALIDATION, *[TEST] * test_rows_too)
    obstacle, strata = _obstacle(files, method), rarest_label(files.labels)
    again = [step.apply for step in row_steps if step.applies_to_copies]
    supplied, notes = 0, list[str]()
    if isinstance(method, Supplied):
        method, supplied, notes = method.matched(files.rows, files.receipt("read")["records"])
        # They were made from the raw texts.
        again = [step.apply for step in row_steps]
    number, shards = map(int, (shard or "1of1").split("of"))
    share = slice(number - 1, None, shards)

    def copies_of(among: np.ndarray) -> Copies:
        among = among[files.texts["admitted"].to_numpy()[among]]
        texts, admitted, _ = run_steps(fold_steps, files.texts["text"].tolist(), among)
        among = among[admitted[among] & (not obstacle)]
        rows = files.rows.assign(text=texts).iloc[among]
        # As a fit would count them, so that it finds its copies stored.
        own = rarest_label(files.labels[among]) if method.scope == "fold" else strata[among]
        counts = copies_per_row(own, copies, balance)
        return augment_rows(
            method, rows[share], counts[share], seed, device, finish=again, language=files.language
        )

    made = copies_of(np.flatnonzero(used))
    if shard:
        return {"computed": made.computed}
    if supplied and (unused := supplied - len(made.frame) + made.rejections.count(NOT_SUPPLIED)):
        notes.append(
            f"{augmenter}: {unused:,} of {counted(supplied, 'row')} are unused, as they are beyond "
            "`copies` or their sources are never trained on."
        )
    if method.needs_english and files.language == MIXED:
        notes.append(english_only(augmenter, files.texts["text"].tolist()))
    if isinstance(method, SetAugmenter) and method.costs_per_fold:
        # Into the store, so that jobs that run side by side do not each pay for them.
        for split in files.splits.each():
            copies_of(split.train)
    if not obstacle and method.name != DUPLICATE and not made.frame["changed"].any():
        obstacle = "it changed no row." + UNSPACED * (files.language in ("ja", "th"))
    write_table(made.frame, files.path(layout.AUGMENTED, augmenter=augmenter))
    return {
        "computed": made.computed,
        "counts": made.counts(),
        "seconds_per_1000": 1000 * made.seconds / len(made.frame) if len(made.frame) else None,
        "notes": [f"Left out {augmenter}: {obstacle}"] if obstacle else notes,
        "sha256": {f"{augmenter}/{file.name}": file_sha256(file) for file in method.files()},
    }


def _obstacle(files: Files, method: TextAugmenter) -> str:
    """Why the method does not apply to this data set, if it does not."""
    if method.needs_english and not has_english(files.language):
        return needs_english(method.name, files.language)
    if isinstance(method, Reversal):
        known = {name.lower() for name in files.classes}
        for name in (name for pair in method.opposites for name in pair):
            if name.lower() not in known:
                raise UserError(
                    f"{files.dataset}: `opposites`: {unknown('class', name, files.classes)}"
                )
        if not method.opposites:
            return "the data set has no `opposites`."
    return ""
