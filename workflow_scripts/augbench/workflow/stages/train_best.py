"""Fits a costly classifier on each split with the arm that the others found best there."""

from dataclasses import replace

from augbench.classifiers.weights import load_weights
from augbench.common.progress import Progress, say
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.choice import best_augmented
from augbench.experiment.outcomes import NOISY_SPLITS
from augbench.study.arms import Arm
from augbench.study.grids import grids, guides
from augbench.study.recipe import Recipe
from augbench.study.schema import Study
from augbench.transforms import BestOfOthers
from augbench.workflow import layout
from augbench.workflow.files import Files
from augbench.workflow.recording import recording


def run(files: Files, study: Study) -> dict:
    every = grids(study, files.dataset)
    grid = next(own for own in every if own.classifier.id == files.job["classifier"])
    follower = grid.as_fitted(Arm(grid.classifier, (BestOfOthers(),)))
    model, design = follower.classifier, Design.of(files.labels, files.splits)
    recipe = Recipe.for_classifier(study, files.dataset, model)
    trainer = files.trainer(recipe, study.threshold, study.metric)
    sizes, count = files.splits.by_size(), len(files.splits.each(model.repeats))
    progress, fits = Progress(grid.classifier.id, count * len(sizes), "fits"), 0
    with recording(files, grid.classifier, trainer.metric, follower.columns.augmenter) as record:
        for size, own in sizes.items():
            outcomes, splits = files.outcomes(guides(every), size), own.each(model.repeats)
            trainer = replace(trainer, noisy=splits[:NOISY_SPLITS])
            for number, split in enumerate(splits if outcomes else ()):
                arm = replace(best_augmented(outcomes, design, number), classifier=model)
                say(f"repeat {split.repeat}, fold {split.fold}: {arm.columns}")
                scorers = load_weights(files.input(layout.SCORERS)) if arm.needs_baseline else []
                [trained] = trainer.train([arm], [split], scorers[fits : fits + 1])
                record.add(trained._replace(arm=follower), size, taken=arm)
                progress.update(1)
                fits += 1
    return {"fits": fits}
