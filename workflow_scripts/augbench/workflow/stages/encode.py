"""Fills the store with every vector that a training job will ask for."""

import numpy as np

from augbench.common.errors import counted
from augbench.engines.encoder import Encoder
from augbench.experiment.pools import SharedPool, grounds
from augbench.study.recipe import Recipe
from augbench.workflow.files import Files


def run(dataset: str, augmenter: str, recipe: Recipe) -> dict:
    assert recipe.encoder is not None
    files, notes = Files(dataset), []
    encoder = files.encoder(recipe) if recipe.augmenter else Encoder(recipe.encoder, recipe.device)
    assert encoder is not None
    material = files.material(recipe)
    found = {}
    splits = [] if files.is_idle(recipe.augmenter) else files.splits.each()
    for ground in grounds(material, recipe, encoder, splits):
        if recipe.augmenter and recipe.augmenter.makes == "vectors":
            found = _measured(ground)
    if not recipe.augmenter and (cut := encoder.count_cut(material.texts)):
        notes.append(f"The encoder cuts {counted(cut, 'text')} at {encoder.max_tokens} tokens.")
    return {
        "computed": encoder.store.computed,
        "precision": encoder.precision,
        "notes": notes,
        **found,
    }


def _measured(ground: SharedPool) -> dict[str, float]:
    """A vector augmenter's cost, and how far it moves a vector as a share of its length."""
    pool = ground.pool
    copies, sources = pool.features[pool.copy > 0], pool.features[pool.sources[pool.copy > 0, 0]]
    moved = np.linalg.norm(copies - sources, axis=1) / np.linalg.norm(sources, axis=1)
    return {
        "seconds_per_1000": 1000 * ground.seconds / len(copies),
        "distance": float(moved.mean()),
    }
