"""Writes a text augmenter's rows. Those of a fold augmenter are made again inside each fit."""

import numpy as np

from augbench.augmenters import AnyAugmenter
from augbench.augmenters.base import TextAugmenter
from augbench.augmenters.duplicate import DUPLICATE
from augbench.augmenters.generation import augment_rows
from augbench.augmenters.reversal import Reversal
from augbench.corpus.language import needs_english
from augbench.corpus.splits import TEST, TRAIN, VALIDATION
from augbench.corpus.steps import AnyStep, by_scope, run_steps
from augbench.corpus.writing import write_table
from augbench.engines.hardware import Device
from augbench.errors import UserError, unknown
from augbench.stages.files import Files
from augbench.study import layout


def run(
    dataset: str,
    augmenter: str,
    method: AnyAugmenter,
    copies: int,
    steps: list[AnyStep],
    test_rows_too: bool,
    seed: int,
    device: Device,
) -> dict:
    assert isinstance(method, TextAugmenter)
    files, (row_steps, fold_steps) = Files(dataset), by_scope(steps)
    used = files.splits.ever(TRAIN, VALIDATION, *[TEST] * test_rows_too)
    wanted = used & files.texts["admitted"].to_numpy()
    texts, admitted, _ = run_steps(fold_steps, files.texts["text"].tolist(), np.flatnonzero(wanted))
    obstacle = _obstacle(files, method)
    rows = files.rows.assign(text=texts)[wanted & admitted & (not obstacle)]
    again = [step.apply for step in row_steps if step.applies_to_copies and method.scope == "row"]
    made = augment_rows(method, rows, copies, seed, device, finish=again)
    if not obstacle and method.name != DUPLICATE and not made.frame["changed"].any():
        obstacle = "it changed no row."
    write_table(made.frame, files.path(layout.AUGMENTED, augmenter=augmenter))
    return {
        "computed": made.computed,
        "counts": made.counts(),
        "seconds_per_1000": 1000 * made.seconds / len(made.frame) if len(rows) else None,
        "notes": [f"Left out {augmenter}: {obstacle}"] if obstacle else [],
    }


def _obstacle(files: Files, method: TextAugmenter) -> str:
    """Why the method does not apply to this data set, if it does not."""
    if method.needs_english and files.language != "en":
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
