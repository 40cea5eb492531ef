"""Fits all arms of one classifier and augmenter on every split."""

import time
from collections import defaultdict

import numpy as np
import pandas as pd

from augbench.classifiers import AnyClassifier
from augbench.classifiers.saving import load_weights, save_weights
from augbench.corpus.labels import class_names, class_sizes, confidence
from augbench.corpus.writing import write_table
from augbench.experiment.fits import Trainer, label_drift
from augbench.experiment.outcomes import Outcome, save_outcomes
from augbench.experiment.pools import grounds
from augbench.progress import Progress
from augbench.sequences import Curriculum
from augbench.stages.files import Files
from augbench.study import layout
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.study.schema import NONE, TWICE_REAL


def run(
    dataset: str,
    classifier: str,
    recipe: Recipe,
    model: AnyClassifier,
    arms: list[Arm],
    curriculum: Curriculum,
    threshold: float | None,
    scorers: bool,
    language: str | None,
    augmenter: str = NONE,
) -> dict:
    """With `scorers`, other jobs need every split's baseline; else only the first one's."""
    files, job = Files(dataset), {"classifier": classifier, "augmenter": augmenter}
    files.check_language(language)
    material, splits = files.material(recipe), files.splits.each()
    arms = [] if files.is_idle(recipe.augmenter) else arms
    if augmenter == NONE and all(len(split.reserve) for split in splits):
        arms = [*arms, Arm(classifier, TWICE_REAL)]
    scorer_file = files.path(layout.SCORERS, classifier=classifier)
    baselines = [] if augmenter == NONE else load_weights(scorer_file)

    outcomes: dict[Arm, Outcome] = defaultdict(Outcome, {arm: Outcome() for arm in arms})
    certainty: dict[Arm, list[np.ndarray]] = defaultdict(list)
    progress = Progress(classifier, len(arms) * len(splits), "fits")
    done, drift, survivors, started = 0, None, [], time.monotonic()
    for ground in grounds(material, recipe, files.encoder(recipe), splits if arms else []):
        own = baselines[done : done + len(ground.splits)]
        if own and not done:
            drift = label_drift(model, ground, own[0])
        trainer = Trainer(
            model, ground, curriculum, recipe.seed, recipe.device, own, threshold, controls=True
        )
        for trained in trainer.train(arms):
            outcome, first = outcomes[trained.arm], done + trained.split == 0
            outcome.add(trained)
            certainty[trained.arm].append(confidence(trained.test, outcome.test[-1]))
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
    save_outcomes(outcomes, files.path(layout.OUTCOMES, **job))
    write_table(_predictions(files, outcomes, certainty), files.path(layout.PREDICTIONS, **job))
    return {
        "fits": fits,
        "seconds_per_fit": seconds / max(fits, 1),
        "label_drift": drift,
        "survivors": survivors,
        "notes": model.notes(model.languages(files.language)),
    }


def _predictions(
    files: Files, outcomes: dict[Arm, Outcome], certainty: dict[Arm, list[np.ndarray]]
) -> pd.DataFrame:
    """A row per arm, split and test row."""
    splits = files.splits.each()
    sizes, tested = [len(s.test) for s in splits], np.concatenate([s.test for s in splits])

    def named(labels: np.ndarray) -> object:
        if labels.ndim == 2:
            return class_names(labels, files.classes)
        return pd.Categorical.from_codes(labels, files.classes)

    rows = pd.DataFrame(
        {
            "repeat": np.repeat([split.repeat for split in splits], sizes).astype(np.int16),
            "fold": np.repeat([split.fold for split in splits], sizes).astype(np.int16),
            "row_id": files.rows["row_id"].to_numpy()[tested],
            "label": named(files.labels[tested]),
        }
    )
    arms = pd.DataFrame(list(outcomes), columns=list(Arm._fields))
    arms = arms.astype(dict.fromkeys(("classifier", "augmenter", "sequence"), "category"))
    arms = arms.astype({"copies": np.int16, "keep": float})
    table = arms.merge(rows, how="cross")
    predicted = [files.labels[:0], *(part for own in outcomes.values() for part in own.test)]
    chances = [np.empty(0, np.float32), *(part for arm in outcomes for part in certainty[arm])]
    return table.assign(
        prediction=named(np.concatenate(predicted)), probability=np.concatenate(chances)
    )
