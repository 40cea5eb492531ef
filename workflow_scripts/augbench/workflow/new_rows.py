"""Writes the rows that an augmenter adds when all labelled rows train, as in the export."""

import time

import numpy as np
import pandas as pd

from augbench.common.errors import UserError, unknown
from augbench.corpus.labels import class_names, confidence
from augbench.corpus.splits import Split
from augbench.corpus.writing import write_table
from augbench.study.recipe import Recipe
from augbench.transforms import AddRows
from augbench.transforms.augmenters.base import RowMaker
from augbench.transforms.augmenters.names import Names
from augbench.workflow import layout
from augbench.workflow.files import Files


def write_new_rows(files: Files, transform: AddRows, recipe: Recipe) -> dict:
    """`text, label, probability`. Returns what the job's receipt holds."""
    method, started = transform.method, time.monotonic()
    assert isinstance(method, RowMaker)
    notes = _check_descriptions(files, method) if isinstance(method, Names) else []
    frame = pd.DataFrame({"text": [], "label": [], "probability": []})
    if obstacle := method.obstacle(files.classes, files.unlabelled.texts):
        notes.append(f"Left out {method.id}: {obstacle}")
    else:
        every = Split.training_on(np.arange(real := len(files.rows)))
        [shared] = files.pools(recipe)([transform], [every])
        pool, own = shared.pool, shared.pool.visible(every.train)[real:]
        frame = pd.DataFrame(
            {
                "text": pool.features[own],
                "label": class_names(pool.labels(own), files.classes),
                "probability": confidence(pool.targets[own], pool.labels(own)),
            }
        )
    write_table(frame, files.output(layout.AUGMENTED))
    seconds = time.monotonic() - started
    return {
        "counts": {"new": len(frame)},
        "seconds_per_1000": 1000 * seconds / len(frame) if len(frame) else None,
        "notes": notes,
    }


def _check_descriptions(files: Files, method: Names) -> list[str]:
    known = {name.lower() for name in files.classes}
    strangers = [name for name in method.descriptions if name.lower() not in known]
    # A sample, or a choice of classes, may leave out some that are described.
    if strangers and len(strangers) == len(method.descriptions):
        problem = unknown("class", strangers[0], files.classes)
        raise UserError(f"{files.dataset}: `descriptions`: {problem}")
    return [f"`descriptions` has {name!r}, which is no row's class." for name in strangers]
