"""Fits all arms of one classifier and augmenter on every split."""

import time
from dataclasses import replace
from typing import Literal

from augbench.classifiers.saving import save_weights
from augbench.classifiers.weights import load_weights
from augbench.common.progress import Progress
from augbench.corpus.labels import Metric, class_sizes
from augbench.corpus.splits import WHOLE
from augbench.experiment.fits import FoldModel, label_drift
from augbench.experiment.outcomes import NOISY_SPLITS
from augbench.study.arms import Columns
from augbench.study.grids import Grid
from augbench.study.recipe import Recipe
from augbench.transforms import TwiceReal
from augbench.workflow import layout
from augbench.workflow.files import Files
from augbench.workflow.recording import recording


def run(
    files: Files,
    grid: Grid,
    recipe: Recipe,
    threshold: float | None,
    metric: Metric | Literal["auto"],
    scorers: bool,
    language: str | None,
    peeks: bool,
) -> dict:
    """With `scorers`, other jobs need every split's baseline; else only the first one's."""
    files.check_language(language)
    first, sizes = grid.first, files.splits.by_size()
    arms = [] if files.is_idle(first.transforms) else grid.arms()
    if first.is_baseline and all(len(split.reserve) for split in files.splits.each()):
        arms.append(replace(first, transforms=(TwiceReal(),)))
    given = [] if first.is_baseline else load_weights(files.input(layout.SCORERS))

    trainer, count = (
        files.trainer(recipe, threshold, metric),
        len(files.splits.each(grid.classifier.repeats)),
    )
    progress = Progress(grid.classifier.id, fits := len(arms) * count * len(sizes), "fits")
    baselines, drift, survivors, started = [], None, [], time.monotonic()
    peeked: dict[Columns, list[float]] = {}
    with recording(files, grid.classifier, trainer.metric) as record:
        for place, (size, own) in enumerate(sizes.items()):
            splits = own.each(grid.classifier.repeats)
            trainer = replace(
                trainer, ablations=True, noisy=splits[:NOISY_SPLITS], peeks=peeks and size == WHOLE
            )
            scoring = given[place * count :] if scorers else []
            for model in trainer.train([*map(grid.as_fitted, arms)], splits, scoring):
                record.add(model, size)
                arm = replace(model.arm, classifier=grid.classifier)
                leads = model.split is splits[0] and size == WHOLE
                if arm.is_baseline and (scorers or leads):
                    baselines.append(model.weights)
                if leads and given and arm == first:
                    drift = label_drift(model, given[0])
                if leads and arm.columns.keep < 1 and arm.schedule == first.schedule:
                    survivors.append(_survivors(model, files.classes))
                if model.best_peek is not None:
                    peeked.setdefault(arm.columns, []).append(model.best_peek)
                progress.update(not arm.ablation)

    seconds = time.monotonic() - started
    if first.is_baseline:
        save_weights(baselines, files.output(layout.SCORERS))
    return {
        "fits": fits,
        "seconds_per_fit": seconds / max(fits, 1),
        "label_drift": drift,
        "survivors": survivors,
        "best_epochs": [{"arm": arm, "scores": scores} for arm, scores in peeked.items()],
        "notes": grid.classifier.notes(grid.classifier.languages(files.language)),
    }


def _survivors(model: FoldModel, classes: list[str]) -> dict:
    pool, columns = model.shared.pool, model.arm.columns
    sizes = class_sizes(pool.labels(model.rows[pool.copy[model.rows] > 0]), len(classes))
    per_class = dict(zip(classes, sizes.tolist(), strict=True))
    return {"copies": columns.copies, "keep": columns.keep, "rows": per_class}
