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
    model = study.classifiers_of(files.dataset)[files.job["classifier"]]
    follower = Arm(model, (BestOfOthers(),))
    outcomes = files.outcomes(guides(grids(study, files.dataset)))
    design = Designs.of(files.labels, files.splits).validation
    recipe = Recipe.for_classifier(study, files.dataset, model)
    trainer = files.trainer(recipe, study.threshold, study.metric)
    splits = files.splits.each(model.repeats)
    recording, progress = Recording(files, splits, []), Progress(model.id, len(splits), "fits")
    for number, split in enumerate(splits if outcomes else ()):
        arm = replace(best_augmented(outcomes, design, trainer.metric, [number]), classifier=model)
        say(f"repeat {split.repeat}, fold {split.fold}: {arm.columns}")
        baselines = load_weights(files.input(layout.SCORERS)) if arm.needs_baseline else []
        [trained] = trainer.train([arm], [split], baselines[number : number + 1])
        recording.add(trained._replace(arm=follower))
        recording.outcomes[follower].taken.append(arm)
        progress.update(1)
    recording.save(augmenter=follower.columns.augmenter)
    return {"fits": len(splits) * bool(outcomes)}
