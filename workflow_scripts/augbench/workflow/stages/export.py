"""Works out what to expect of the chosen arm, refits it on all rows and saves it."""

from dataclasses import replace

import numpy as np

from augbench.corpus.splits import TEST, TRAIN, VALIDATION, Split, Splits
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.expectation import (
    Expectation,
    falls,
    folds_of_all_rows,
    split_by_time,
)
from augbench.experiment.fits import Trainer
from augbench.experiment.outcomes import ArmPredictions, Collector
from augbench.experiment.pools import PoolBuilder
from augbench.experiment.quotes import Basis, Quote, quote
from augbench.experiment.summary import chosen, median, resolved
from augbench.storage import atomic
from augbench.study.arms import Arm
from augbench.study.grids import grids
from augbench.study.recipe import Recipe
from augbench.study.schema import Study
from augbench.workflow import layout
from augbench.workflow.comparing import compared, remember_rows
from augbench.workflow.copying import Copier
from augbench.workflow.exporting import export
from augbench.workflow.files import Files


def run(files: Files, study: Study) -> dict:
    design, every, notes = study.design(files.dataset), grids(study, files.dataset), []
    splits, rows, metric = files.splits, len(files.rows), files.metric(study.metric)
    outcomes = files.outcomes(every)
    # Worked out again, so that a change to the verdicts' threshold refits nothing.
    tested = Design.of(files.labels, splits)
    choice, shuffled = chosen(outcomes, tested, splits, metric, study.export)
    arm = resolved(choice, outcomes, tested)
    outcomes[arm] = outcomes[choice]
    recipe = Recipe.for_classifier(study, files.dataset, arm.classifier)
    trainer = _trainer(files, study, recipe, arm)

    shuffled = shuffled.model_copy(update={"basis": "test file" if design.split else "folds"})
    expectation = Expectation(shuffled=shuffled, exported_rows=rows)
    if design.train:
        splits = folds_of_all_rows(files.labels, splits.units, design, study.seed)
        expectation.shuffled, outcomes = _tried(trainer, arm, files.labels, splits, "folds")
    # The predictions that say how far its probabilities can be trusted.
    tested, telling = Design.of(files.labels, splits), outcomes[arm]
    if "time" in files.rows and not design.split:
        times = files.rows["time"].to_numpy()
        if by_time := split_by_time(files.labels, splits, times, design, study.seed):
            older = _older(trainer, times[by_time.ever(TEST)].min())
            expectation.newest, found = _tried(older, arm, files.labels, by_time, "newest rows")
            newest = Design.of(files.labels, by_time)
            expectation.newest_fall = falls(
                newest, found[arm].test[0], splits, telling.test, metric
            )
            if expectation.drifts:
                tested, telling = newest, found[arm]
        else:
            notes.append("The dates leave too few rows to test on the newest, and are not used.")
    expectation.comparison = compared(files, splits, outcomes[arm])

    # Without validation rows no checkpoint was chosen, and the last one is meant.
    if len(splits.each()[0].validation):
        before = round(np.mean([len(split.train) for split in splits.each()]))
        fixed = {
            own: own.classifier.for_more_rows(
                median(outcomes.get(own, outcomes[arm]).chosen), before, rows
            )
            for own in (arm.baseline, arm.unordered, arm)
        }
        trainer = replace(trainer, fixed=fixed)
    [model] = trainer.train([arm], [Split.training_on(np.arange(rows))])
    threshold = median(each) if (each := outcomes[arm].thresholds) else None
    decided = model.decided._replace(threshold=threshold)
    export(files, study, recipe, model._replace(decided=decided), tested, telling, expectation)
    remember_rows(files)
    atomic.write_text(files.output(layout.EXPECTATION), expectation.model_dump_json())
    return {"notes": notes}


def _trainer(files: Files, study: Study, recipe: Recipe, arm: Arm) -> Trainer:
    """Every row gets its copies, also those that no split of the study trained on."""
    trainer, own = files.trainer(recipe, study.threshold, study.metric), arm.augment
    is_stored = own and own.method.makes == "text" and not own.learns
    if not own or not is_stored or files.splits.ever(TRAIN, VALIDATION).all():
        return trainer
    copier = Copier(files, own, recipe)
    made = files.with_sources(copier.copies_of(np.arange(len(files.rows))).frame)
    pools = files.pools(recipe)
    return replace(
        trainer, pools=replace(pools, rows=replace(pools.rows, copies_by=lambda _: made))
    )


def _older(trainer: Trainer, moment: np.datetime64) -> Trainer:
    """The exported model will have no unlabelled rows from its own future either."""
    pools = trainer.pools
    assert isinstance(pools, PoolBuilder)
    rows = replace(pools.rows, unlabelled=pools.rows.unlabelled.before(moment))
    return replace(trainer, pools=replace(pools, rows=rows))


def _tried(
    trainer: Trainer, arm: Arm, labels: np.ndarray, splits: Splits, basis: Basis
) -> tuple[Quote, dict[Arm, ArmPredictions]]:
    arms, each = [arm, *[arm.baseline] * arm.needs_baseline], splits.each()
    collectors = {own: Collector(labels, trainer.metric) for own in arms}
    for model in trainer.train(arms, each):
        collectors[model.arm].add(model)
    found = {one: collector.finished() for one, collector in collectors.items()}
    own = quote(Design.of(labels, splits), each, found[arm].test, trainer.metric)
    return own.model_copy(update={"basis": basis}), found
