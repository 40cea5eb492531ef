"""Fits a costly classifier on each split with the arm that the others found best there."""

from dataclasses import replace

from augbench.classifiers.saving import load_weights
from augbench.common.progress import Progress, say
from augbench.experiment.choice import best_augmented
from augbench.experiment.summary import Designs
from augbench.study.arms import Arm
from augbench.study.grids import grids, guides
from augbench.study.recipe import Recipe
from augbench.study.schema import Study
from augbench.transforms import BestOfOthers
from augbench.workflow import layout
from augbench.workflow.files import Files
from augbench.workflow.recording import Recording


def run(files: Files, study: Study) -> dict:
    every = grids(study, files.dataset)
    grid = next(own for own in every if own.classifier.id == files.job["classifier"])
    follower = grid.as_fitted(Arm(grid.classifier, (BestOfOthers(),)))
    model, outcomes = follower.classifier, files.outcomes(guides(every))
    design = Designs.of(files.labels, files.splits).validation
    recipe = Recipe.for_classifier(study, files.dataset, model)
    trainer = files.trainer(recipe, study.threshold, study.metric)
    splits = files.splits.each(model.repeats)
    recording, progress = (
        Recording(files, splits, []),
        Progress(grid.classifier.id, len(splits), "fits"),
    )
    for number, split in enumerate(splits if outcomes else ()):
        arm = replace(best_augmented(outcomes, design, trainer.metric, [number]), classifier=model)
        say(f"repeat {split.repeat}, fold {split.fold}: {arm.columns}")
        baselines = load_weights(files.input(layout.SCORERS)) if arm.needs_baseline else []
        [trained] = trainer.train([arm], [split], baselines[number : number + 1])
        recording.add(trained._replace(arm=follower), grid.classifier)
        for own, outcome in recording.outcomes.items():
            outcome.taken.append(replace(arm, classifier=own.classifier))
        progress.update(1)
    recording.save(augmenter=follower.columns.augmenter)
    return {"fits": len(splits) * bool(outcomes)}
