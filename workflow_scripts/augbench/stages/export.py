"""Refits the chosen arm on all rows and saves it."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from augbench import atomic
from augbench.corpus.splits import Split
from augbench.corpus.steps import by_scope
from augbench.experiment.fits import Trainer
from augbench.experiment.pools import grounds
from augbench.export.model import Card, save_model
from augbench.stages.aggregate import summary_of
from augbench.stages.files import Files
from augbench.study import layout
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.study.schema import BEST_ARM, Study


def run(dataset: str, study: Study) -> dict:
    files = Files(dataset)
    # Worked out again, so that a change to the verdicts' threshold refits nothing.
    summary = summary_of(files, study)
    arm = summary.choice
    if arm.augmenter == BEST_ARM:
        overall = files.receipt("train", classifier=arm.classifier, augmenter=BEST_ARM)["overall"]
        arm = Arm(arm.classifier, *overall[1:])
    classifier = study.classifiers_of(dataset)[arm.classifier]
    recipe = Recipe.for_classifier(study, dataset, arm.augmenter, classifier)
    material = files.material(recipe)
    everything = Split.training_on(np.arange(len(material.texts)))
    [ground] = grounds(material, recipe, files.encoder(recipe), [everything])

    trainer = Trainer(classifier, ground, study.curriculum, study.seed, study.device)
    # Without validation rows no checkpoint was chosen, and the last one is meant.
    for step in [arm.baseline] * arm.needs_real_scorer + [arm]:
        result = summary.result(summary.choice if step == arm else step)
        fixed = result.chosen if summary.validated else None
        [trained] = replace(trainer, fixed=fixed).train([step])
        trainer = replace(trainer, baselines=[trained.weights])

    with TemporaryDirectory(prefix=atomic.DRAFT, dir=files.path(layout.SUMMARY).parent) as folder:
        classifier, weights, encoder = classifier.portable(trained.weights, Path(folder).absolute())
        card = Card(
            classes=material.classes,
            threshold=result.threshold,
            classifier=classifier,
            preprocessing=by_scope(study.datasets[dataset].preprocessing or [])[0] + ground.steps,
            encoder=encoder or recipe.encoder,
            view=recipe.view,
            view_column=study.datasets[dataset].translations.get(classifier.view or ""),
            text_column=files.receipt("read")["text_column"],
            training={
                "dataset": dataset,
                "rows": len(material.texts),
                **arm._asdict(),
                **summary.model_dump(include={"metric", "score", "score_low", "score_high"}),
            },
        )
        save_model(card, weights, files.path(layout.MODEL))
    return {}
