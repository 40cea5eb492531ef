"""Works out what to do next, from the plain classifiers."""

from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from augbench.corpus.splits import Split
from augbench.corpus.writing import write_table
from augbench.experiment.advice import Advice, confusions, learning_curve, suspects
from augbench.experiment.fits import FoldModel, Trainer
from augbench.experiment.pools import TooFewClasses, grounds
from augbench.storage import atomic
from augbench.storage.hashing import file_sha256
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.study.schema import NONE, Study
from augbench.workflow import layout
from augbench.workflow.files import Files

# Classifiers within this much of the best plain one vote on the labels.
NEAR_BEST = 0.05
SHOWN = 6


def run(dataset: str, study: Study) -> dict:
    files, models = Files(dataset), study.classifiers_of(dataset)
    scores = {name: files.summary.result(Arm(name)).score for name in models}
    outcomes = {name: files.outcomes(name, NONE)[Arm(name)] for name in models}
    best = max(scores, key=scores.__getitem__)
    voters = [outcomes[name] for name in models if scores[name] >= scores[best] - NEAR_BEST]
    known = (files.labels, files.classes, files.splits)
    doubtful = suspects(voters, *known)
    # Models that have learnt nothing are no judges.
    doubtful = doubtful[: None if files.summary.quote.beats_majority else 0]
    rows = files.rows.loc[doubtful.pop("position"), ["row_id", "text", "label"]]
    rows = rows.set_axis(doubtful.index).join(doubtful)
    listed_in = _write_beside_edits(rows, files)

    # A curve of `tuned` would take as long as the study did.
    cheap = max(scores, key=lambda name: (not models[name].costly, scores[name]))
    recipe = Recipe.for_classifier(study, dataset, NONE, models[cheap])

    def fit(splits: list[Split]) -> Iterator[FoldModel]:
        for ground in grounds(files.material(recipe), recipe, files.encoder(recipe), splits):
            settings = (study.curriculum, study.seed, study.device)
            trainer = Trainer(
                models[cheap], ground, *settings, threshold=study.threshold, metric=metric
            )
            yield from trainer.train([Arm(cheap)])

    curve, notes, metric = None, [], files.summary.metric
    try:
        if study.learning_curve:
            curve = learning_curve(
                fit, outcomes[cheap], files.labels, files.splits, metric, study.seed
            )
    except TooFewClasses:
        notes = ["Preprocessing leaves too few rows for a learning curve."]
    advice = Advice(
        curve_of=cheap,
        confusions_of=best,
        curve=curve,
        confusions=confusions(outcomes[best], *known),
        suspects=len(rows),
        suspects_file=str(listed_in),
        first_suspects=rows[:SHOWN].to_dict("records"),
    )
    atomic.write_text(files.path(layout.ADVICE), advice.model_dump_json())
    if listed_in != (usual := files.path(layout.SUSPECTS)):
        notes.append(f"Kept {usual}, which may hold your edits. The current list is {listed_in}.")
    return {"notes": notes}


def _write_beside_edits(rows: pd.DataFrame, files: Files) -> Path:
    """Users correct labels in this file, so it replaces only one that is as it was written."""
    usual, record = files.path(layout.SUSPECTS), files.path(layout.SUSPECTS_WRITTEN)
    written = set(record.read_text(encoding="utf-8").split()) if record.exists() else set()
    with TemporaryDirectory(prefix=atomic.DRAFT, dir=record.parent) as folder:
        write_table(rows, draft := Path(folder, usual.name))
        written.add(file_sha256(draft))
        atomic.write_text(record, "\n".join(sorted(written)))
        names = chain([usual], (usual.with_stem(f"{usual.stem} ({n})") for n in count(2)))
        target = next(own for own in names if not own.exists() or file_sha256(own) in written)
        target.parent.mkdir(exist_ok=True)
        return draft.replace(target)
