"""Makes a text augmenter's copies of a data set's rows."""

import numpy as np

from augbench.corpus.labels import rarest_label
from augbench.study.recipe import Recipe
from augbench.text.steps import by_scope, for_language, run_steps
from augbench.transforms import Augment
from augbench.transforms.augmenters.base import TextAugmenter
from augbench.transforms.augmenters.generation import Copies, augment_rows
from augbench.transforms.augmenters.supplied import Supplied
from augbench.transforms.balancing import copies_per_row
from augbench.workflow.files import Files


class Copier:
    def __init__(self, files: Files, augment: Augment, recipe: Recipe) -> None:
        assert isinstance(augment.method, TextAugmenter)
        self.files, self.augment, self.recipe, self.method = files, augment, recipe, augment.method
        row_steps, fold_steps = by_scope(for_language(recipe.steps, files.language))
        self.fold_steps = fold_steps if augment.learns else []
        self.finish = [step.apply for step in row_steps if step.applies_to_copies]
        self.supplied, self.notes = 0, list[str]()
        if isinstance(self.method, Supplied):
            records = files.receipt("read")["records"]
            self.method, self.supplied, self.notes = self.method.matched(files.rows, records)
            # They were made from the raw texts.
            self.finish = [step.apply for step in row_steps]

    def copies_of(self, among: np.ndarray, share: slice = slice(None)) -> Copies:
        files, augment, recipe = self.files, self.augment, self.recipe
        among = among[files.texts["admitted"].to_numpy()[among]]
        steps = self.fold_steps if len(among) else []
        texts, admitted, _ = run_steps(steps, files.texts["text"].tolist(), among)
        among = among[admitted[among]]
        rows, labels = files.rows.assign(text=texts).iloc[among], files.labels
        # As a fit would count them, so that it finds its copies stored.
        strata = rarest_label(labels[among]) if augment.learns else rarest_label(labels)[among]
        counts = copies_per_row(strata, augment.copies, augment.balance)
        how = (counts[share], recipe.seed, recipe.device)
        return augment_rows(
            self.method, rows[share], *how, finish=self.finish, language=files.language
        )
