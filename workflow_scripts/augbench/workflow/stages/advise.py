"""Works out what to do next, from the plain classifiers."""

import os
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from augbench.corpus.corrections import Review, review_key
from augbench.corpus.records import as_cell
from augbench.corpus.writing import write_table
from augbench.experiment.advice import Advice, confusions, learning_curve, suspects
from augbench.experiment.pools import TooFewClasses
from augbench.storage import atomic
from augbench.storage.hashing import file_sha256
from augbench.study.grids import grids
from augbench.study.recipe import Recipe
from augbench.study.schema import Study
from augbench.workflow import layout
from augbench.workflow.files import Files
from augbench.workflow.reviews import Lists

# Classifiers within this much of the best plain one vote on the labels.
NEAR_BEST = 0.05
SHOWN = 6


def run(files: Files, study: Study) -> dict:
    outcomes = files.outcomes(own for own in grids(study, files.dataset) if own.first.is_baseline)
    scores = {arm: files.summary.result(arm).score for arm in outcomes if arm.is_baseline}
    best = max(scores, key=scores.__getitem__)
    voters = [outcomes[arm] for arm in scores if scores[arm] >= scores[best] - NEAR_BEST]
    known = (files.labels, files.classes, files.splits)
    doubtful = suspects(voters, *known)
    # Models that have learnt nothing are no judges.
    doubtful = doubtful[: None if files.summary.quote.beats_majority else 0]
    rows = files.rows.loc[doubtful.pop("position"), ["row_id", "text", "label"]]
    rows = rows.set_axis(doubtful.index).join(doubtful)
    lists = Lists(Path(), files.dataset)
    seen = {review_key(own.text, own.correction or own.label) for own in _put_away(lists)}
    rows = rows[
        np.array([review_key(*own) not in seen for own in rows[["text", "label"]].values], bool)
    ]
    listed_in = _write_beside_edits(rows.assign(reviewed="", correction=""), lists)

    # A curve of `tuned` would take as long as the study did.
    cheap = max(scores, key=lambda arm: (not arm.classifier.costly, scores[arm]))
    recipe = Recipe.for_classifier(study, files.dataset, cheap.classifier)
    curve, notes = None, []
    try:
        if study.learning_curve:
            trainer = files.trainer(recipe, study.threshold, study.metric)
            curve = learning_curve(trainer, cheap, outcomes[cheap], files.labels, files.splits)
    except TooFewClasses:
        notes = ["Preprocessing leaves too few rows for a learning curve."]
    advice = Advice(
        curve_of=cheap.classifier.id,
        confusions_of=best.classifier.id,
        curve=curve,
        confusions=confusions(outcomes[best], *known),
        suspects=len(rows),
        suspects_file=str(listed_in),
        first_suspects=rows[:SHOWN].to_dict("records"),
    )
    atomic.write_text(files.output(layout.ADVICE), advice.model_dump_json())
    if listed_in != (usual := files.output(layout.SUSPECTS)):
        notes.append(f"Kept {usual}, which may hold your edits. The current list is {listed_in}.")
    return {"notes": notes + lists.marked()[1]}


def _put_away(lists: Lists) -> list[Review]:
    """Keeps the user's marks in a file of their own, and makes room for a new list."""
    if reviews := lists.reviews():
        table = pd.DataFrame(reviews).drop(columns="file").assign(reviewed="yes")
        write_table(table, lists.file(layout.REVIEWED))
    for file in lists.marked()[0]:
        # It may hold notes too.
        os.renames(file, layout.SUPERSEDED / file.with_stem(f"{file.stem} {file_sha256(file)[:8]}"))
    return reviews


def _write_beside_edits(rows: pd.DataFrame, lists: Lists) -> Path:
    """It replaces only a list that is as it was written."""
    usual, record = lists.file(layout.SUSPECTS), lists.file(layout.SUSPECTS_WRITTEN)
    written, labels = lists.written(), list(map(as_cell, rows["label"]))
    atomic.write_text(
        lists.file(layout.SUSPECTS_LISTED), lists.listing(rows["text"].tolist(), labels)
    )
    with TemporaryDirectory(prefix=atomic.DRAFT, dir=record.parent) as folder:
        write_table(rows, draft := Path(folder, usual.name))
        written.add(file_sha256(draft))
        atomic.write_text(record, "\n".join(sorted(written)))
        names = chain([usual], (usual.with_stem(f"{usual.stem} ({n})") for n in count(2)))
        target = next(own for own in names if not own.exists() or file_sha256(own) in written)
        target.parent.mkdir(exist_ok=True)
        return draft.replace(target)
