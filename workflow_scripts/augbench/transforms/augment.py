"""Adds an augmenter's copies to the training rows."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from augbench.corpus.labels import as_marks, class_names, class_numbers
from augbench.corpus.pool import RowPool
from augbench.storage.hashing import seed_from
from augbench.transforms.augmenters import AnyAugmenter
from augbench.transforms.augmenters.base import (
    Blend,
    BlendAugmenter,
    TextAugmenter,
    VectorAugmenter,
)
from augbench.transforms.augmenters.duplicate import control_for
from augbench.transforms.balancing import balanced, copies_per_row
from augbench.transforms.base import Cause, Fold, Role, Supplies, Transform

if TYPE_CHECKING:
    import pandas as pd


class Augment(Transform):
    """It comes first in an arm. The Snakefile loads this module, and should not wait for pandas."""

    name: str = "augment"
    method: AnyAugmenter
    copies: int
    #: Gives the same number of copies in all to the rare classes first.
    balance: bool = False

    @property
    def learns(self) -> bool:
        return self.method.scope == "fold"

    @property
    def role(self) -> Role:
        return Role.CONTROL if self.method.is_control else Role.CANDIDATE

    @property
    def weighs_classes(self) -> bool:
        return self.balance and self.method.is_control

    @property
    def cause(self) -> Cause:
        return Cause.CLASS_WEIGHTS if self.weighs_classes else Cause.AUGMENTER

    @property
    def can_be_exported(self) -> bool:
        return self.weighs_classes or super().can_be_exported

    def columns(self) -> dict[str, Any]:
        return {"augmenter": self.method.id, "copies": self.copies}

    def words(self) -> str:
        return f"{'class weights as for' if self.weighs_classes else self.method.id} ×{self.copies}"

    def control(self) -> Transform | None:
        wanted = self.balance and not self.method.is_control
        return self.model_copy(update={"method": control_for(balance=True)}) if wanted else None

    def add_before_steps(self, pool: RowPool, supplies: Supplies) -> RowPool:
        if self.method.makes != "text" or self.method.scope != "row":
            return pool
        made = supplies.copies_by(self.method.id)
        made = made[made["source"].isin(supplies.train)]
        return _with_texts(pool, made, pool.targets[made["source"]])

    def add_texts(self, pool: RowPool, supplies: Supplies) -> RowPool:
        import pandas as pd

        from augbench.transforms.augmenters.generation import augment_rows

        if not isinstance(self.method, TextAugmenter) or self.method.scope != "fold":
            return pool
        train, classes = supplies.train, supplies.classes
        labels = class_names(pool.labels(train), classes)
        rows = pd.DataFrame({"row_id": train, "text": pool.features[train], "label": labels})
        how = (self._counts(pool, train), supplies.seed, supplies.device)
        made = augment_rows(
            self.method, rows, *how, finish=supplies.finish, language=supplies.language
        ).frame
        targets = as_marks(class_numbers(made["label"], classes)[1], len(classes))
        return _with_texts(pool, made.assign(source=made["source_id"]), targets.astype(np.float32))

    def add_vectors(self, pool: RowPool, supplies: Supplies) -> RowPool:
        from augbench.transforms.augmenters.generation import augment_vectors, requests_for

        method, train = self.method, supplies.train
        counts, started = self._counts(pool, train), time.monotonic()
        if isinstance(method, VectorAugmenter) and supplies.encoder:
            texts = [supplies.texts[row] for row in train]
            requests = requests_for(method, texts, counts, supplies.seed)
            own, numbers = np.repeat(train, counts), np.array([one.copy for one in requests])
            vectors, seconds = augment_vectors(method, requests, supplies.encoder)
            return pool.extended(vectors, pool.targets[own], own[:, None], numbers, seconds=seconds)
        if not isinstance(method, BlendAugmenter):
            return pool
        for number in range(1, counts.max() + 1):
            seed = seed_from(method.name, supplies.seed, train.tolist(), number)
            blend = method.blend(len(train), np.random.default_rng(seed))
            blend = Blend(train[blend.sources[counts >= number]], blend.shares[counts >= number])
            vectors, targets = blend.of(pool.features), blend.of(pool.targets)
            pool = pool.extended(vectors, targets, blend.sources, np.full(len(vectors), number))
        return replace(pool, seconds=time.monotonic() - started)

    def select(self, rows: np.ndarray, fold: Fold) -> np.ndarray:
        """Each real row gets its own copies, unless they are balanced."""
        pool, visible = fold.pool, fold.visible
        if not self.balance:
            return visible[pool.copy[visible] <= self.copies]
        return visible[balanced(pool.strata(visible), pool.copy[visible], self.copies)]

    def _counts(self, pool: RowPool, train: np.ndarray) -> np.ndarray:
        return copies_per_row(pool.strata(train), self.copies, self.balance)


def _with_texts(pool: RowPool, made: "pd.DataFrame", targets: np.ndarray) -> RowPool:
    import pandas as pd

    if made.empty:
        return pool
    texts, sources = made["text"].to_numpy(object), made[["source"]].to_numpy(int)
    if "example_ids" in made:
        examples = pd.DataFrame(made["example_ids"].tolist()).fillna(-1).to_numpy(int)
        sources = np.hstack([sources, np.where(examples < 0, sources, examples)])
    copy, changed = made["copy"].to_numpy(int), made["changed"].to_numpy(bool)
    return pool.extended(texts, targets, sources, copy, changed)
