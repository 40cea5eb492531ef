"""Fits all arms of one classifier and augmenter on every split."""

from collections import defaultdict

import numpy as np
import pandas as pd

from augbench.classifiers import AnyClassifier
from augbench.classifiers.saving import load_weights, save_weights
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
    scorers: bool,
    augmenter: str = NONE,
) -> dict:
    """With `scorers`, other jobs need every split's baseline; else only the first one's."""
    files, job = Files(dataset), {"classifier": classifier, "augmenter": augmenter}
    material, splits = files.material(recipe), files.splits.each()
    if (
        augmenter != "duplicate"
        and material.copies is not None
        and not material.copies["changed"].any()
    ):
        arms = []
    if augmenter == NONE and all(len(split.reserve) for split in splits):
        arms = [*arms, Arm(classifier, TWICE_REAL)]
    scorer_file = files.path(layout.SCORERS, classifier=classifier)
    baselines = [] if augmenter == NONE else load_weights(scorer_file)

    outcomes: dict[Arm, Outcome] = {arm: Outcome() for arm in arms}
    confidence: dict[Arm, list[np.ndarray]] = defaultdict(list)
    progress = Progress(classifier, len(arms) * len(splits), "fits")
    done, drift, survivors = 0, None, []
    for ground in grounds(material, recipe, files.encoder(recipe), splits if arms else []):
        own = baselines[done : done + len(ground.splits)]
        if own and not done:
            drift = label_drift(model, ground, own[0])
        for trained in Trainer(model, ground, curriculum, recipe.seed, recipe.device, own).train(
            arms
        ):
            outcomes[trained.arm].add(trained)
            confidence[trained.arm].append(trained.test.max(axis=1))
            first = done + trained.split == 0
            if trained.arm == trained.arm.baseline and (scorers or first):
                baselines.append(trained.weights)
            if first and trained.arm.keep < 1 and trained.arm.sequence == arms[0].sequence:
                kept = trained.rows[ground.pool.copy[trained.rows] > 0]
                sizes = np.bincount(
                    ground.pool.targets[kept].argmax(axis=1), minlength=len(material.classes)
                )
                per_class = dict(zip(material.classes, sizes.tolist(), strict=True))
                survivors.append(
                    {"copies": trained.arm.copies, "keep": trained.arm.keep, "rows": per_class}
                )
            progress.update(1)
        done += len(ground.splits)

    if augmenter == NONE:
        save_weights(baselines, scorer_file)
    save_outcomes(outcomes, files.path(layout.OUTCOMES, **job))
    table = _predictions(files, material.classes, outcomes, confidence)
    write_table(table, files.path(layout.PREDICTIONS, **job))
    return {"fits": len(arms) * len(splits), "label_drift": drift, "survivors": survivors}


def _predictions(
    files: Files,
    classes: list[str],
    outcomes: dict[Arm, Outcome],
    confidence: dict[Arm, list[np.ndarray]],
) -> pd.DataFrame:
    """A row per arm, split and test row."""
    splits = files.splits.each()
    sizes, tested = [len(s.test) for s in splits], np.concatenate([s.test for s in splits])
    rows = pd.DataFrame(
        {
            "repeat": np.repeat([split.repeat for split in splits], sizes).astype(np.int16),
            "fold": np.repeat([split.fold for split in splits], sizes).astype(np.int16),
            "row_id": files.rows["row_id"].to_numpy()[tested],
            "label": pd.Categorical(files.rows["label"].to_numpy()[tested], classes),
        }
    )
    arms = pd.DataFrame(list(outcomes), columns=list(Arm._fields))
    arms = arms.astype(dict.fromkeys(("classifier", "augmenter", "sequence"), "category"))
    arms = arms.astype({"copies": np.int16, "keep": float})
    table = arms.merge(rows, how="cross")
    predicted = [np.empty(0, np.int16), *(part for own in outcomes.values() for part in own.test)]
    certainty = [np.empty(0), *(part for arm in outcomes for part in confidence[arm])]
    table["prediction"] = pd.Categorical.from_codes(np.concatenate(predicted), classes)
    table["probability"] = np.concatenate(certainty, dtype=np.float32)
    return table
