"""Fits one classifier and augmenter's arms the leaky way."""

from typing import Literal

from augbench.corpus.labels import Metric
from augbench.experiment.audit import Audit, audited
from augbench.storage import atomic
from augbench.study.grids import Grid
from augbench.study.recipe import Recipe
from augbench.workflow import layout
from augbench.workflow.files import Files


def run(
    files: Files,
    grid: Grid,
    recipe: Recipe,
    threshold: float | None,
    metric: Metric | Literal["auto"],
) -> dict:
    found = []
    if not files.is_idle(grid.first.transforms):
        found = list(audited(files.trainer(recipe, threshold, metric), files.splits, grid.arms()))
    atomic.write_text(files.output(layout.AUDIT), Audit(arms=found).model_dump_json())
    return {}
