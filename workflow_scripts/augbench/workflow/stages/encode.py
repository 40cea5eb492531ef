"""Fills the store with every vector that a training job will ask for."""

from functools import partial
from pathlib import Path

import numpy as np

from augbench.common.errors import counted
from augbench.corpus.pool import RowPool
from augbench.engines.encoder import Encoder
from augbench.experiment.outcomes import NOISY_SPLITS
from augbench.experiment.pools import Lookup, PoolBuilder
from augbench.study.recipe import Recipe
from augbench.text.steps import by_scope
from augbench.transforms import AddRows, AnyTransform, Augment
from augbench.workflow.files import Files


def run(files: Files, transforms: tuple[AnyTransform, ...], recipe: Recipe) -> dict:
    # The real rows come first, and settle the precision for all others.
    lookup = Lookup(partial(files.encoder if transforms else Encoder, device=recipe.device))
    used = {own: lookup.load(own) for own in filter(None, (recipe.encoder, *recipe.encoders))}
    rows, found, notes = files.prepared(recipe), {}, []
    splits = [] if files.is_idle(transforms) else files.splits.each()
    encoder = used[recipe.encoder] if recipe.encoder else None
    if any(isinstance(own, AddRows) for own in transforms) and not by_scope(recipe.steps)[1]:
        # Every fold has the same texts, and only their labels differ.
        splits = splits[:1]
    for shared in PoolBuilder(rows, recipe, encoder, lookup)(transforms, splits):
        if any(isinstance(own, Augment) and own.method.makes == "vectors" for own in transforms):
            found = _measured(shared.pool)
        tested = [split.test for split in shared.splits if split in splits[:NOISY_SPLITS]]
        if shared.noisy and tested and not transforms:
            shared.noisy(np.unique(np.concatenate(tested)))
    for settings, own in used.items():
        if not transforms and (cut := own.count_cut(rows.texts)):
            name = Path(settings.model).name if len(used) > 1 else "The encoder"
            notes.append(f"{name} cuts {counted(cut, 'text')} at {own.max_tokens} tokens.")
    return {
        "computed": sum(own.store.computed for own in used.values()),
        "precisions": {settings.model: own.precision for settings, own in used.items()},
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
