"""Describes a study's final model, and saves it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from augbench.experiment.analysis.intervals import Design
from augbench.experiment.expectation import Expectation
from augbench.experiment.fits import FoldModel
from augbench.experiment.outcomes import ArmPredictions
from augbench.export.card import Card
from augbench.export.familiarity import spelling_vectors
from augbench.export.promises import MOST_LANDMARKS, accepting
from augbench.export.saving import save_model
from augbench.storage import atomic
from augbench.study.recipe import Recipe
from augbench.study.schema import Study
from augbench.text.steps import by_scope, for_language
from augbench.workflow import layout
from augbench.workflow.files import Files


def export(
    files: Files,
    study: Study,
    recipe: Recipe,
    model: FoldModel,
    tested: Design,
    outcome: ArmPredictions,
    expectation: Expectation,
) -> None:
    """`outcome` calibrates it, and adds its levels to the `expectation`."""
    classifier, read = model.arm.classifier, files.receipt("read")
    expected, decided = expectation.quote, model.decided.sharpened(outcome.sharpness)
    rows = np.random.default_rng(0).permutation(len(files.rows))[:MOST_LANDMARKS]
    frozen = _frozen_vectors(model, rows)
    vectors = frozen or [spelling_vectors(files.rows["text"].iloc[rows].tolist())]
    known, expectation.levels = accepting(tested, outcome, rows, vectors)
    with TemporaryDirectory(prefix=atomic.DRAFT, dir=files.output(layout.SPLITS).parent) as folder:
        portable = classifier.portable(model.weights, Path(folder).absolute())
        card = Card(
            classes=files.classes,
            label_type=read["label_type"],
            threshold=decided.threshold,
            boosts=decided.boosts,
            sharpness=outcome.sharpness,
            levels=expectation.levels,
            frozen_encoders=len(frozen),
            classifier=portable.classifier,
            preprocessing=by_scope(for_language(recipe.steps, files.language))[0]
            + model.shared.steps,
            encoder=portable.encoder or recipe.encoder,
            encoders=portable.encoders,
            view=recipe.view,
            view_column=study.datasets[files.dataset].translations.get(classifier.view or ""),
            text_column=read["text_column"],
            training={
                "dataset": files.dataset,
                "rows": len(files.rows),
                **model.arm.columns._asdict(),
                **expected.model_dump(include={"metric", "score", "basis"}),
                "score_low": expected.low,
                "score_high": expected.high,
            },
        )
        save_model(
            card, [portable.weights, known], files.output(layout.MODEL), Path(folder).absolute()
        )


def _frozen_vectors(model: FoldModel, rows: np.ndarray) -> list[np.ndarray]:
    features, reads = model.shared.pool.features[rows], model.arm.classifier.reads
    return [*features.vectors] if reads == "both" else [features] * (reads == "vectors")
