"""Fits a costly classifier on each split with the arm that the others found best there."""

from augbench.classifiers.saving import load_weights
from augbench.common.progress import Progress, say
from augbench.experiment.choice import best_augmented
from augbench.experiment.fits import Trainer
from augbench.experiment.pools import grounds
from augbench.experiment.summary import Designs
from augbench.study.arms import Arm, guides
from augbench.study.recipe import Recipe
from augbench.study.schema import BEST_ARM, Study
from augbench.workflow import layout
from augbench.workflow.files import Files
from augbench.workflow.recording import Recording


def run(dataset: str, classifier: str, study: Study) -> dict:
    files, model = Files(dataset), study.classifiers_of(dataset)[classifier]
    outcomes = {
        arm: own for job in guides(study, dataset) for arm, own in files.outcomes(*job).items()
    }
    design = Designs.of(files.labels, files.splits).validation
    metric, splits = files.metric(study.metric), files.splits.each(model.repeats)
    recording, progress = Recording(files, splits, []), Progress(classifier, len(splits), "fits")
    for number, split in enumerate(splits if outcomes else ()):
        arm = best_augmented(outcomes, design, metric, [number])._replace(classifier=classifier)
        say(f"repeat {split.repeat}, fold {split.fold}: {arm}")
        recipe = Recipe.for_classifier(study, dataset, arm.augmenter, model)
        [ground] = grounds(files.material(recipe), recipe, None, [split])
        scorers = files.path(layout.SCORERS, classifier=classifier)
        baselines = [load_weights(scorers)[number]] if arm.needs_real_scorer else []
        settings = (study.curriculum, study.seed, study.device, baselines, study.threshold, metric)
        [trained] = Trainer(model, ground, *settings).train([arm])
        recording.add(trained._replace(arm=Arm(classifier, BEST_ARM)))
        recording.outcomes[Arm(classifier, BEST_ARM)].taken.append(arm)
        progress.update(1)
    recording.save(classifier=classifier, augmenter=BEST_ARM)
    overall = outcomes and best_augmented(outcomes, design, metric, range(len(design.parts)))
    return {"fits": len(splits) * bool(outcomes), "overall": overall}
