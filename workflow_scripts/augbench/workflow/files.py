"""A job's view of the results folder: what earlier stages wrote, as far as its rule declares it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from augbench.common.errors import UserError
from augbench.corpus.labels import Metric, class_numbers
from augbench.corpus.splits import WHOLE, Splits
from augbench.corpus.unlabelled import Unlabelled
from augbench.engines.encoder import Encoder
from augbench.engines.hardware import Device
from augbench.engines.settings import EncoderSettings
from augbench.experiment.analysis.metrics import chosen_metric
from augbench.experiment.fits import Trainer
from augbench.experiment.outcomes import ArmPredictions, load_outcomes
from augbench.experiment.pools import Lookup, PoolBuilder, PreparedRows
from augbench.study.arms import NONE, Arm
from augbench.study.grids import Grid
from augbench.study.recipe import Recipe
from augbench.transforms import Augment
from augbench.transforms.augmenters.base import Augmenter, RowMaker
from augbench.transforms.base import Transform
from augbench.workflow import layout

if TYPE_CHECKING:
    from augbench.experiment.summary import Summary


def _read(path: Path) -> pd.DataFrame:
    """pandas would give lists of labels as arrays."""
    table = pq.ParquetFile(path).read()
    return table.to_pandas().assign(label=pd.Series(table["label"].to_pylist()))


@dataclass(frozen=True)
class Files:
    #: Its wildcards.
    job: Mapping[str, str]
    #: What its rule declares. Snakemake reruns a job for changes to these alone.
    inputs: frozenset[str]

    @property
    def dataset(self) -> str:
        return self.job["dataset"]

    def of(self, dataset: str) -> "Files":
        return Files({"dataset": dataset}, self.inputs)

    def output(self, template: str, **wildcards: str) -> Path:
        return Path(template.format_map({"augmenter": NONE, **self.job, **wildcards}))

    def input(self, template: str, **wildcards: str) -> Path:
        return self.declared(str(self.output(template, **wildcards)))

    def declared(self, file: str) -> Path:
        if file not in self.inputs:
            raise LookupError(f"{file} is not among the inputs that this job's rule declares.")
        return Path(file)

    def receipt(self, stage: str, **wildcards: str) -> dict[str, Any]:
        return json.loads(self.input(layout.RECEIPT[stage], **wildcards).read_bytes())

    @cached_property
    def rows(self) -> pd.DataFrame:
        return _read(self.input(layout.ROWS))

    @cached_property
    def classes(self) -> list[str]:
        return class_numbers(self.rows["label"])[0]

    @cached_property
    def labels(self) -> np.ndarray:
        return class_numbers(self.rows["label"], self.classes)[1]

    @cached_property
    def texts(self) -> pd.DataFrame:
        """`text, admitted` and perhaps `noisy` for each row, after the row steps."""
        return pd.read_parquet(self.input(layout.TEXTS))

    @cached_property
    def unlabelled(self) -> Unlabelled:
        return Unlabelled(pd.read_parquet(self.input(layout.UNLABELLED)))

    @cached_property
    def splits(self) -> Splits:
        return Splits.load(self.input(layout.SPLITS))

    @cached_property
    def summary(self) -> "Summary":
        from augbench.experiment.summary import Summary

        return Summary.model_validate_json(self.input(layout.SUMMARY).read_bytes())

    def outcomes(self, grids: Iterable[Grid], size: int = WHOLE) -> dict[Arm, ArmPredictions]:
        loaded = (load_outcomes(self.input(layout.OUTCOMES, **own.job), size) for own in grids)
        return {arm: outcome for own in loaded for arm, outcome in own.items()}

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
        return self.with_sources(_read(self.input(layout.AUGMENTED, augmenter=augmenter)))

    def with_sources(self, copies: pd.DataFrame) -> pd.DataFrame:
        """Adds `source`, the position of each copy's row, unless they are copies of none."""
        if "source_id" not in copies:
            return copies
        return copies.assign(source=np.searchsorted(self.rows["row_id"], copies["source_id"]))

    def is_idle(self, transforms: Iterable[Transform]) -> bool:
        """Whether an augmenter made no new text, so that its arms are left out."""
        methods = [own.method for own in transforms if isinstance(own, Augment)]
        return any(self._is_idle(own) for own in methods if not own.is_control)

    def _is_idle(self, method: Augmenter) -> bool:
        if isinstance(method, RowMaker):
            return bool(method.obstacle(self.classes, self.unlabelled.texts))
        made = method.makes == "text" and self.receipt("augment", augmenter=method.id)
        return bool(made and not made["counts"]["new"])

    def prepared(self, recipe: Recipe) -> PreparedRows:
        texts, admitted = self.texts["text"].tolist(), self.texts["admitted"].to_numpy()
        translations = self.translations(recipe.view.target) if recipe.view else None
        known = (texts, self.labels, self.classes, admitted)
        noisy = self.texts["noisy"].tolist() if "noisy" in self.texts else None
        return PreparedRows(
            *known, cache(self.copies), translations, self.language, self.unlabelled, noisy
        )

    def pools(self, recipe: Recipe) -> PoolBuilder:
        load = partial(self.encoder, device=recipe.device)
        encoder = load(recipe.encoder) if recipe.encoder else None
        return PoolBuilder(self.prepared(recipe), recipe, encoder, Lookup(load))

    def trainer(
        self, recipe: Recipe, threshold: float | None, metric: Metric | Literal["auto"]
    ) -> Trainer:
        pools = self.pools(recipe)
        return Trainer(pools, recipe.seed, recipe.device, threshold, self.metric(metric))

    def translations(self, language: str) -> list[str]:
        return pd.read_parquet(self.input(layout.TRANSLATIONS, language=language))["text"].tolist()

    def encoder(self, settings: EncoderSettings, device: Device) -> Encoder:
        """In the precision that the real rows were encoded in, perhaps on another machine."""
        if settings.precision == "auto":
            precision = self.receipt("encode", augmenter=NONE)["precisions"][settings.model]
            settings = settings.model_copy(update={"precision": precision})
        return Encoder(settings, device)
