"""Fills the store with every vector that a training job will ask for."""

import numpy as np

from augbench.common.errors import counted
from augbench.corpus.pool import RowPool
from augbench.engines.encoder import Encoder
from augbench.experiment.pools import PoolBuilder
from augbench.study.recipe import Recipe
from augbench.transforms import AnyTransform, Augment
from augbench.workflow.files import Files


def run(files: Files, transforms: tuple[AnyTransform, ...], recipe: Recipe) -> dict:
    assert recipe.encoder is not None
    # The real rows come first, and settle the precision for all others.
    encoder = files.encoder(recipe) if transforms else Encoder(recipe.encoder, recipe.device)
    assert encoder is not None
    rows, found, notes = files.prepared(recipe), {}, []
    splits = [] if files.is_idle(transforms) else files.splits.each()
    for shared in PoolBuilder(rows, recipe, encoder)(transforms, splits):
        if any(isinstance(own, Augment) and own.method.makes == "vectors" for own in transforms):
            found = _measured(shared.pool)
    if not transforms and (cut := encoder.count_cut(rows.texts)):
        notes.append(f"The encoder cuts {counted(cut, 'text')} at {encoder.max_tokens} tokens.")
    return {
        "computed": encoder.store.computed,
        "precision": encoder.precision,
        "notes": notes,
        **found,
    }


def _measured(pool: RowPool) -> dict[str, float]:
    """A vector augmenter's cost, and how far it moves a vector as a share of its length."""
    copies, sources = pool.features[pool.copy > 0], pool.features[pool.sources[pool.copy > 0, 0]]
    moved = np.linalg.norm(copies - sources, axis=1) / np.linalg.norm(sources, axis=1)
    return {
        "seconds_per_1000": 1000 * pool.seconds / len(copies),
        "distance": float(moved.mean()),
    }
