"""Fits all arms of one classifier and augmenter on every split."""

import time
from typing import Literal

from augbench.classifiers import AnyClassifier
from augbench.classifiers.saving import load_weights, save_weights
from augbench.classifiers.sequences import Curriculum
from augbench.common.progress import Progress
from augbench.corpus.labels import Metric, class_sizes
from augbench.experiment.fits import Trainer, label_drift
from augbench.experiment.pools import grounds
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.study.schema import NONE, TWICE_REAL
from augbench.workflow import layout
from augbench.workflow.files import Files
from augbench.workflow.recording import Recording


def run(
    dataset: str,
    classifier: str,
    recipe: Recipe,
    model: AnyClassifier,
    arms: list[Arm],
    curriculum: Curriculum,
    threshold: float | None,
    metric: Metric | Literal["auto"],
    scorers: bool,
    language: str | None,
    augmenter: str = NONE,
) -> dict:
    """With `scorers`, other jobs need every split's baseline; else only the first one's."""
    files = Files(dataset)
    files.check_language(language)
    material, splits = files.material(recipe), files.splits.each(model.repeats)
    arms = [] if files.is_idle(recipe.augmenter) else arms
    if augmenter == NONE and all(len(split.reserve) for split in splits):
        arms = [*arms, Arm(classifier, TWICE_REAL)]
    scorer_file = files.path(layout.SCORERS, classifier=classifier)
    baselines = [] if augmenter == NONE else load_weights(scorer_file)

    recording = Recording(files, splits, arms)
    progress = Progress(classifier, len(arms) * len(splits), "fits")
    done, drift, survivors, started = 0, None, [], time.monotonic()
    for ground in grounds(material, recipe, files.encoder(recipe), splits if arms else []):
        own = baselines[done : done + len(ground.splits)]
        if own and not done:
            drift = label_drift(model, ground, own[0])
        trainer = Trainer(
            model,
            ground,
            curriculum,
            recipe.seed,
            recipe.device,
            own,
            threshold,
            files.metric(metric),
            controls=True,
        )
        for trained in trainer.train(arms):
            recording.add(trained)
            first = done + trained.split == 0
            if trained.arm == trained.arm.baseline and (scorers or first):
                baselines.append(trained.weights)
            if first and trained.arm.keep < 1 and trained.arm.sequence == arms[0].sequence:
                kept = trained.rows[ground.pool.copy[trained.rows] > 0]
                sizes = class_sizes(ground.pool.labels(kept), len(material.classes))
                per_class = dict(zip(material.classes, sizes.tolist(), strict=True))
                survivors.append(
                    {"copies": trained.arm.copies, "keep": trained.arm.keep, "rows": per_class}
                )
            progress.update(trained.arm in arms)
        done += len(ground.splits)

    fits, seconds = len(arms) * len(splits), time.monotonic() - started
    if augmenter == NONE:
        save_weights(baselines, scorer_file)
    recording.save(classifier=classifier, augmenter=augmenter)
    return {
        "fits": fits,
        "seconds_per_fit": seconds / max(fits, 1),
        "label_drift": drift,
        "survivors": survivors,
        "notes": model.notes(model.languages(files.language)),
    }
