"""Fills the store with every vector that a training job will ask for."""

from augbench.engines.encoder import Encoder
from augbench.errors import counted
from augbench.experiment.pools import grounds
from augbench.stages.files import Files
from augbench.study.recipe import Recipe


def run(dataset: str, augmenter: str, recipe: Recipe) -> dict:
    assert recipe.encoder is not None
    files, notes = Files(dataset), []
    encoder = files.encoder(recipe) if recipe.augmenter else Encoder(recipe.encoder, recipe.device)
    assert encoder is not None
    material = files.material(recipe)
    for _ in grounds(material, recipe, encoder, files.splits.each()):
        pass
    if not recipe.augmenter and (cut := encoder.count_cut(material.texts)):
        notes.append(f"The encoder cuts {counted(cut, 'text')} at {encoder.max_tokens} tokens.")
    return {"computed": encoder.store.computed, "precision": encoder.precision, "notes": notes}
