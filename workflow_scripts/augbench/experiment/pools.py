"""Builds the pools of real and artificial rows that fits draw on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from augbench.common.errors import UserError
from augbench.corpus.labels import as_marks
from augbench.corpus.pool import Encoded, RowPool
from augbench.corpus.splits import Split
from augbench.corpus.unlabelled import Unlabelled
from augbench.engines.encoder import Encoder
from augbench.engines.settings import EncoderSettings
from augbench.engines.views import translated
from augbench.study.recipe import Recipe
from augbench.text.steps import Step, by_scope, for_language, run_steps
from augbench.transforms.base import Fold, Supplies, Transform


class TooFewClasses(UserError):
    pass


@dataclass(frozen=True)
class PreparedRows:
    """A data set after the preprocessing that runs once."""

    texts: list[str]
    labels: np.ndarray
    classes: list[str]
    #: False for rows that preprocessing keeps out of training.
    admitted: np.ndarray
    #: See `Supplies.copies_by`.
    copies_by: Callable[[str], pd.DataFrame]
    #: Of the real rows as they were read, if the recipe has a view.
    translations: list[str] | None = None
    language: str = "en"
    unlabelled: Unlabelled = field(default_factory=Unlabelled)
    #: The texts with typing errors, if the study tests on them.
    noisy: list[str] | None = None


@dataclass(frozen=True)
class SharedPool:
    """A pool, with the splits whose fits draw on it."""

    pool: RowPool
    #: False for rows that preprocessing keeps out of training.
    admitted: np.ndarray
    splits: list[Split]
    #: The fold steps, as fitted.
    steps: list[Step] = field(default_factory=list)
    #: Gives the features of real rows with typing errors, which are no part of the pool.
    noisy: Callable[[np.ndarray], Any] | None = None

    def fold(self, split: Split) -> Fold:
        rows = self.pool.visible(split.train[self.admitted[split.train]])
        rows = rows[self.admitted[rows]]
        if not (self.pool.targets[rows] != self.pool.targets[rows[:1]]).any():
            raise TooFewClasses(
                "Preprocessing leaves under two classes to train on. Lower min_length's `words`, "
                "or remove a step."
            )
        return Fold(self.pool, rows, split.reserve[self.admitted[split.reserve]])


class Lookup:
    """Finds texts' vectors in the store. Folds that share their texts share the answer."""

    def __init__(self, load: Callable[[EncoderSettings], Encoder]) -> None:
        self.load = cache(load)
        self._latest = lru_cache(maxsize=2)(self._found)

    def __call__(self, texts: np.ndarray, encoders: Sequence[EncoderSettings]) -> Encoded:
        return self._latest(tuple(texts), tuple(encoders))

    def _found(self, texts: tuple[str, ...], encoders: tuple[EncoderSettings, ...]) -> Encoded:
        vectors = tuple(self.load(own).stored(texts) for own in encoders)
        return Encoded(np.array(texts, object), vectors)


@dataclass(frozen=True)
class PoolBuilder:
    rows: PreparedRows
    recipe: Recipe
    encoder: Encoder | None = None
    lookup: Lookup = field(default_factory=lambda: Lookup(Encoder))

    def __call__(
        self, transforms: Sequence[Transform], splits: Sequence[Split]
    ) -> Iterator[SharedPool]:
        """One for all splits or, if anything is fitted on training rows, one per training set."""
        apart = by_scope(self.recipe.steps)[1] or any(one.learns for one in transforms)
        for _, group in groupby(splits, lambda split: split.train.tobytes() if apart else None):
            yield self._built(transforms, list(group))

    def _built(self, transforms: Sequence[Transform], splits: list[Split]) -> SharedPool:
        rows, recipe, real = self.rows, self.recipe, len(self.rows.texts)
        row_steps, fold_steps = by_scope(for_language(recipe.steps, rows.language))
        train = np.unique(np.concatenate([split.train for split in splits]))
        train = train[rows.admitted[train]]
        finish = [step.apply for step in row_steps if step.applies_to_copies]
        known = (rows.classes, rows.language, recipe.seed, recipe.device, rows.copies_by)
        held_out = np.concatenate([split.held_out for split in splits])
        supplies = Supplies(
            train,
            *known,
            finish,
            self.encoder,
            lambda texts: run_steps(row_steps, texts)[0],
            self.lookup,
            rows.unlabelled.texts,
            rows.unlabelled.apart_from(held_out),
        )
        pool = RowPool(
            np.array(rows.texts, dtype=object),
            as_marks(rows.labels, len(rows.classes)).astype(np.float32),
            np.arange(real)[:, None],
            np.zeros(real, int),
            np.zeros(real, bool),
            rows.labels.ndim == 2,
        )
        for transform in transforms:
            pool = transform.add_before_steps(pool, supplies)
        texts, admitted, steps = run_steps(fold_steps, pool.features.tolist(), train)
        pool = replace(pool, features=np.array(texts, dtype=object))
        # A class's name is short, and counts all the same.
        own = pool.sources[:, 0] >= real
        admitted = own | (admitted & rows.admitted.take(pool.sources[:, 0], mode="clip"))
        supplies = replace(supplies, train=train[admitted[train]])
        for transform in transforms:
            pool = transform.add_texts(pool, supplies)
        if recipe.view:
            other = np.array(rows.translations, dtype=object).take(pool.sources[:, 0], mode="clip")
            if pool.changed.any():
                new = pool.features[pool.changed]
                other[pool.changed] = translated(new, recipe.view, recipe.device)[0]
            pool = replace(pool, features=recipe.view.features(pool.features, other))
        encoded = self.lookup(pool.features, recipe.encoders) if recipe.encoders else None
        if self.encoder:
            supplies = replace(supplies, texts=pool.features.tolist())
            pool = replace(pool, features=self.encoder.stored(supplies.texts))
            for transform in transforms:
                pool = transform.add_vectors(pool, supplies)
        elif encoded:
            pool = replace(pool, features=encoded)
        admitted = np.pad(admitted, (0, len(pool.copy) - len(admitted)), constant_values=True)
        # Their translations would cost as much again as the real rows' did.
        noisy = partial(self._noisy, steps) if rows.noisy and not recipe.view else None
        return SharedPool(pool, admitted, splits, steps, noisy)

    def _noisy(self, steps: list[Step], rows: np.ndarray) -> Any:
        assert self.rows.noisy is not None
        texts = np.array(run_steps(steps, [self.rows.noisy[row] for row in rows])[0], object)
        if self.encoder:
            return self.encoder.stored(texts.tolist())
        return self.lookup(texts, self.recipe.encoders) if self.recipe.encoders else texts
