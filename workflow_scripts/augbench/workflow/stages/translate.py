"""Writes the real rows' translations, or fills the store with those of an augmenter's copies."""

from augbench.common.errors import counted
from augbench.corpus.rows import translation_column
from augbench.corpus.writing import write_table
from augbench.engines.views import translated
from augbench.study.recipe import Recipe
from augbench.transforms import AnyTransform
from augbench.workflow import layout
from augbench.workflow.files import Files


def run(files: Files, transforms: tuple[AnyTransform, ...], recipe: Recipe) -> dict:
    view, language = recipe.view, files.job["language"]
    assert view is not None
    if transforms:
        splits = [] if files.is_idle(transforms) else files.splits.each()
        return {"pools": sum(1 for _ in files.pools(recipe)(transforms, splits))}
    if not view.translator:
        texts = files.rows[translation_column(language)].tolist()
        faults = texts.count("")
    else:
        files.check_language(view.source)
        texts, faults = translated(files.rows["text"].tolist(), view, recipe.device)
    table = files.rows[["row_id"]].assign(text=texts)
    write_table(table, files.output(layout.TRANSLATIONS))
    note = f"{counted(faults, 'translation')} into {language!r} came out empty or cut off."
    return {"notes": [note] if faults else []}
