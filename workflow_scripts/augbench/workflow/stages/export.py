"""Works out what to expect of the chosen arm, refits it on all rows and saves it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from augbench.classifiers.base import Chosen
from augbench.corpus.splits import Split, Splits
from augbench.experiment.expectation import Expectation, folds_of_all_rows, split_by_time
from augbench.experiment.fits import FoldModel, Trainer
from augbench.experiment.outcomes import ArmPredictions
from augbench.experiment.pools import SharedPool, grounds
from augbench.experiment.quotes import Basis, Quote, quote
from augbench.experiment.summary import Designs, median
from augbench.export.model import Card, save_model
from augbench.storage import atomic
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.study.schema import BEST_ARM, Study
from augbench.text.steps import by_scope
from augbench.workflow import layout
from augbench.workflow.files import Files
from augbench.workflow.stages.aggregate import summary_of


def run(dataset: str, study: Study) -> dict:
    files, design, notes = Files(dataset), study.design(dataset), []
    # Worked out again, so that a change to the verdicts' threshold refits nothing.
    summary = summary_of(files, study)
    arm, metric = summary.choice, summary.metric
    outcomes = files.outcomes(arm.classifier, arm.baseline.augmenter)
    outcomes |= files.outcomes(arm.classifier, arm.augmenter)
    if arm.augmenter == BEST_ARM:
        overall = files.receipt("train", classifier=arm.classifier, augmenter=BEST_ARM)["overall"]
        arm = Arm(arm.classifier, *overall[1:])
        outcomes[arm] = outcomes[summary.choice]
    classifier = study.classifiers_of(dataset)[arm.classifier]
    recipe = Recipe.for_classifier(study, dataset, arm.augmenter, classifier)
    material, encoder = files.material(recipe), files.encoder(recipe)
    steps = [arm.baseline] * arm.needs_real_scorer + [arm]

    def fits(
        splits: list[Split], fixed: Mapping[Arm, Chosen]
    ) -> Iterator[tuple[SharedPool, FoldModel]]:
        for ground in grounds(material, recipe, encoder, splits):
            settings = (study.curriculum, study.seed, study.device, (), study.threshold, metric)
            trainer = Trainer(classifier, ground, *settings)
            for step in steps:
                found = list(replace(trainer, fixed=fixed.get(step)).train([step]))
                trainer = replace(trainer, baselines=[own.weights for own in found])
                yield from ((ground, trained) for trained in found)

    def tried(splits: Splits, basis: Basis) -> tuple[Quote, dict[Arm, ArmPredictions]]:
        found = defaultdict[Arm, ArmPredictions](ArmPredictions)
        for _, trained in fits(splits.each(), {}):
            found[trained.arm].add(trained)
        own = quote(Designs.of(files.labels, splits).test, splits.each(), found[arm].test, metric)
        return own.model_copy(update={"basis": basis}), found

    splits, rows, newest = files.splits, len(files.rows), None
    shuffled = summary.quote.model_copy(update={"basis": "test file" if design.split else "folds"})
    if design.train:
        splits = folds_of_all_rows(files.labels, splits.units, design, study.seed)
        shuffled, outcomes = tried(splits, "folds")
    if "time" in files.rows and not design.split:
        times = files.rows["time"].to_numpy()
        if by_time := split_by_time(files.labels, splits, times, design, study.seed):
            newest = tried(by_time, "newest rows")[0]
        else:
            notes.append("The dates leave too few rows to test on the newest, and are not used.")
    expectation = Expectation(shuffled=shuffled, newest=newest, exported_rows=rows)

    # Without validation rows no checkpoint was chosen, and the last one is meant.
    before = round(np.mean([len(split.train) for split in splits.each()]))
    fixed = {
        step: classifier.for_more_rows(median(outcomes[step].chosen), before, rows)
        for step in steps
        if summary.validated
    }
    *_, (ground, trained) = fits([Split.training_on(np.arange(rows))], fixed)
    thresholds, read = outcomes[arm].thresholds, files.receipt("read")
    with TemporaryDirectory(prefix=atomic.DRAFT, dir=files.path(layout.SUMMARY).parent) as folder:
        alone, weights, tuned = classifier.portable(trained.weights, Path(folder).absolute())
        card = Card(
            classes=material.classes,
            label_type=read["label_type"],
            threshold=median(thresholds) if thresholds else None,
            boosts=trained.decided.boosts,
            classifier=alone,
            preprocessing=by_scope(study.datasets[dataset].preprocessing or [])[0] + ground.steps,
            encoder=tuned or recipe.encoder,
            view=recipe.view,
            view_column=study.datasets[dataset].translations.get(classifier.view or ""),
            text_column=read["text_column"],
            training={
                "dataset": dataset,
                "rows": rows,
                **arm._asdict(),
                **expectation.quote.model_dump(include={"metric", "score", "basis"}),
                "score_low": expectation.quote.low,
                "score_high": expectation.quote.high,
            },
        )
        save_model(card, weights, files.path(layout.MODEL))
    atomic.write_text(files.path(layout.EXPECTATION), expectation.model_dump_json())
    return {"notes": notes}
