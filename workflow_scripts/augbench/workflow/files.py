"""Reads back what earlier stages wrote for one data set."""

import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from augbench.common.errors import UserError
from augbench.corpus.labels import Metric, class_numbers
from augbench.corpus.splits import Splits
from augbench.engines.encoder import Encoder
from augbench.experiment.analysis.metrics import chosen_metric
from augbench.experiment.outcomes import ArmPredictions, load_outcomes
from augbench.experiment.pools import PreparedRows
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.study.schema import NONE
from augbench.transforms.augmenters.base import Augmenter
from augbench.transforms.augmenters.duplicate import DUPLICATE
from augbench.workflow import layout

if TYPE_CHECKING:
    from augbench.experiment.summary import Summary


def _read(path: Path) -> pd.DataFrame:
    """pandas would give lists of labels as arrays."""
    table = pq.ParquetFile(path).read()
    return table.to_pandas().assign(label=pd.Series(table["label"].to_pylist()))


class Files:
    def __init__(self, dataset: str) -> None:
        self.dataset = dataset

    def path(self, template: str, **wildcards: str) -> Path:
        return Path(template.format_map({"dataset": self.dataset, **wildcards}))

    def receipt(self, stage: str, **wildcards: str) -> dict[str, Any]:
        return json.loads(self.path(layout.RECEIPT[stage], **wildcards).read_bytes())

    @cached_property
    def rows(self) -> pd.DataFrame:
        return _read(self.path(layout.ROWS))

    @cached_property
    def classes(self) -> list[str]:
        return class_numbers(self.rows["label"])[0]

    @cached_property
    def labels(self) -> np.ndarray:
        return class_numbers(self.rows["label"], self.classes)[1]

    @cached_property
    def texts(self) -> pd.DataFrame:
        """`text, admitted` for each row, after the row steps."""
        return pd.read_parquet(self.path(layout.TEXTS))

    @cached_property
    def splits(self) -> Splits:
        return Splits.load(self.path(layout.SPLITS))

    @cached_property
    def summary(self) -> "Summary":
        from augbench.experiment.summary import Summary

        return Summary.model_validate_json(self.path(layout.SUMMARY).read_bytes())

    def outcomes(self, classifier: str, augmenter: str) -> dict[Arm, ArmPredictions]:
        return load_outcomes(self.path(layout.OUTCOMES, classifier=classifier, augmenter=augmenter))

    def metric(self, wanted: Metric | Literal["auto"]) -> Metric:
        return chosen_metric(wanted, self.labels, self.splits.unscored)

    @property
    def language(self) -> str:
        return self.receipt("read")["language"]

    def check_language(self, assumed: str | None) -> None:
        if assumed not in (None, self.language):
            raise UserError(
                f"{self.dataset}: translators and word vectors were chosen for {assumed!r}, but "
                f"the texts' language is {self.language!r}. Set the data set's `language`."
            )

    def copies(self, augmenter: str) -> pd.DataFrame:
        """With `source`, the position of each copy's row."""
        made = _read(self.path(layout.AUGMENTED, augmenter=augmenter))
        return made.assign(source=np.searchsorted(self.rows["row_id"], made["source_id"]))

    def is_idle(self, method: Augmenter | None) -> bool:
        """Whether a text augmenter changed no row, so that its arms are left out."""
        if not method or method.makes != "text" or method.name == DUPLICATE:
            return False
        return not self.receipt("augment", augmenter=method.id)["counts"]["new"]

    def material(self, recipe: Recipe) -> PreparedRows:
        method = recipe.augmenter
        by_row = method and method.makes == "text" and method.scope == "row"
        texts, admitted = self.texts["text"].tolist(), self.texts["admitted"].to_numpy()
        copies = self.copies(method.id) if method and by_row else None
        translations = self.translations(recipe.view.target) if recipe.view else None
        return PreparedRows(texts, self.labels, self.classes, admitted, copies, translations)

    def translations(self, language: str) -> list[str]:
        return pd.read_parquet(self.path(layout.TRANSLATIONS, language=language))["text"].tolist()

    def encoder(self, recipe: Recipe) -> Encoder | None:
        """In the precision that the real rows were encoded in, perhaps on another machine."""
        if recipe.encoder is None:
            return None
        precision = self.receipt("encode", augmenter=NONE)["precision"]
        return Encoder(recipe.encoder.model_copy(update={"precision": precision}), recipe.device)
