"""Fits one classifier and augmenter's arms the leaky way."""

from typing import Literal

import numpy as np

from augbench.classifiers import AnyClassifier
from augbench.classifiers.sequences import Curriculum
from augbench.corpus.labels import Metric
from augbench.corpus.splits import TEST, TRAIN, VALIDATION, Split
from augbench.experiment.audit import Audit, audited
from augbench.experiment.fits import Trainer
from augbench.experiment.pools import grounds
from augbench.storage import atomic
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.workflow import layout
from augbench.workflow.files import Files


def run(
    dataset: str,
    classifier: str,
    augmenter: str,
    recipe: Recipe,
    model: AnyClassifier,
    arms: list[Arm],
    curriculum: Curriculum,
    threshold: float | None,
    metric: Metric | Literal["auto"],
) -> dict:
    files, found = Files(dataset), []
    if not files.is_idle(recipe.augmenter):
        used = Split.training_on(np.flatnonzero(files.splits.ever(TRAIN, VALIDATION, TEST)))
        [ground] = grounds(files.material(recipe), recipe, files.encoder(recipe), [used])
        trainer = Trainer(
            model,
            ground,
            curriculum,
            recipe.seed,
            recipe.device,
            (),
            threshold,
            files.metric(metric),
        )
        found = list(audited(trainer, files.splits, arms))
    target = files.path(layout.AUDIT, classifier=classifier, augmenter=augmenter)
    atomic.write_text(target, Audit(arms=found).model_dump_json())
    return {}
