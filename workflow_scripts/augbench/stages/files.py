"""Reads back what earlier stages wrote for one data set."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from augbench.corpus.dataset import class_numbers
from augbench.corpus.splits import Splits
from augbench.engines.encoder import Encoder
from augbench.experiment.pools import Material
from augbench.study import layout
from augbench.study.recipe import Recipe
from augbench.study.schema import NONE


class Files:
    def __init__(self, dataset: str) -> None:
        self.dataset = dataset

    def path(self, template: str, **wildcards: str) -> Path:
        return Path(template.format(dataset=self.dataset, **wildcards))

    def receipt(self, stage: str, **wildcards: str) -> dict[str, Any]:
        return json.loads(self.path(layout.RECEIPT[stage], **wildcards).read_bytes())

    @cached_property
    def rows(self) -> pd.DataFrame:
        return pd.read_parquet(self.path(layout.ROWS))

    @cached_property
    def texts(self) -> pd.DataFrame:
        """`text, admitted` for each row, after the row steps."""
        return pd.read_parquet(self.path(layout.TEXTS))

    @cached_property
    def splits(self) -> Splits:
        return Splits.load(self.path(layout.SPLITS))

    @property
    def language(self) -> str:
        return self.receipt("read")["language"]

    def copies(self, augmenter: str) -> pd.DataFrame:
        """With `source`, the position of each copy's row."""
        made = pd.read_parquet(self.path(layout.AUGMENTED, augmenter=augmenter))
        return made.assign(source=np.searchsorted(self.rows["row_id"], made["source_id"]))

    def material(self, recipe: Recipe) -> Material:
        classes, labels = class_numbers(self.rows["label"])
        method = recipe.augmenter
        copies = self.copies(method.id) if method and method.makes == "text" else None
        texts = self.texts["text"].tolist()
        return Material(texts, labels, classes, self.texts["admitted"].to_numpy(), copies)

    def encoder(self, recipe: Recipe) -> Encoder | None:
        """In the precision that the real rows were encoded in, perhaps on another machine."""
        if recipe.encoder is None:
            return None
        precision = self.receipt("encode", augmenter=NONE)["precision"]
        return Encoder(recipe.encoder.model_copy(update={"precision": precision}), recipe.device)
