"""Writes a text augmenter's rows. Those of a fold augmenter are made again inside each fit."""

import numpy as np

from augbench.common.errors import UserError, counted, unknown
from augbench.corpus.splits import TEST, TRAIN, VALIDATION
from augbench.corpus.writing import write_table
from augbench.storage.hashing import file_sha256
from augbench.study.recipe import Recipe
from augbench.text.language import MIXED, english_only, has_english, needs_english
from augbench.transforms import AddRows, AnyTransform, Augment
from augbench.transforms.augmenters.base import TextAugmenter
from augbench.transforms.augmenters.reversal import Reversal
from augbench.transforms.augmenters.supplied import NOT_SUPPLIED
from augbench.workflow import layout
from augbench.workflow.copying import Copier
from augbench.workflow.files import Files
from augbench.workflow.new_rows import write_new_rows

UNSPACED = " Word edits do not apply to Japanese or Thai."


def run(files: Files, augment: AnyTransform, recipe: Recipe, test_rows_too: bool) -> dict:
    """A job with a `shard`, such as 2of8, only puts its share of the copies into the store."""
    if isinstance(augment, AddRows):
        return write_new_rows(files, augment, recipe)
    assert isinstance(augment, Augment)
    copier = Copier(files, augment, recipe)
    method, augmenter, notes = copier.method, copier.method.id, copier.notes
    obstacle, supplied = _obstacle(files, method), copier.supplied
    used = files.splits.ever(TRAIN, VALIDATION, *[TEST] * test_rows_too) & (not obstacle)
    number, shards = map(int, files.job.get("shard", "1of1").split("of"))
    made = copier.copies_of(np.flatnonzero(used), slice(number - 1, None, shards))
    if "shard" in files.job:
        return {"computed": made.computed}
    if supplied and (unused := supplied - len(made.frame) + made.rejections.count(NOT_SUPPLIED)):
        notes.append(
            f"{augmenter}: {unused:,} of {counted(supplied, 'row')} are unused, as they are beyond "
            "`copies` or their sources are never trained on."
        )
    if method.needs_english and files.language == MIXED:
        notes.append(english_only(augmenter, files.texts["text"].tolist()))
    if method.costs_per_fold and not obstacle:
        # Into the store, so that jobs that run side by side do not each pay for them.
        for splits in files.splits.by_size().values():
            for split in splits.each():
                copier.copies_of(split.train)
    if not obstacle and not method.is_control and not made.frame["changed"].any():
        obstacle = "it changed no row." + UNSPACED * (files.language in ("ja", "th"))
    write_table(made.frame, files.output(layout.AUGMENTED))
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
