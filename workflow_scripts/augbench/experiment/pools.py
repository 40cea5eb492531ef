"""Builds the pool of real and artificial rows that fits draw on, and guards it against leaks."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from augbench.common.errors import UserError
from augbench.corpus.labels import as_marks, class_names, class_numbers
from augbench.corpus.pool import RowPool
from augbench.corpus.splits import Split
from augbench.engines.encoder import Encoder
from augbench.engines.views import translated
from augbench.storage.hashing import seed_from
from augbench.study.recipe import Recipe
from augbench.text.steps import Step, run_steps
from augbench.transforms.augmenters.base import (
    Blend,
    BlendAugmenter,
    TextAugmenter,
    VectorAugmenter,
)
from augbench.transforms.augmenters.generation import augment_rows, augment_vectors, requests_for
from augbench.transforms.balancing import balanced, copies_per_row


class TooFewClasses(UserError):
    pass


def visible(pool: RowPool, train: np.ndarray) -> np.ndarray:
    """The rows that a fit may learn from: those whose sources are all among its training rows.

    Every fit gets its rows from here.
    """
    is_training = np.zeros(len(pool.sources), bool)
    is_training[train] = True
    return np.flatnonzero(is_training[pool.sources].all(axis=1))


@dataclass(frozen=True)
class PreparedRows:
    """A data set after its row steps and row augmenters."""

    texts: list[str]
    labels: np.ndarray
    classes: list[str]
    #: False for rows that preprocessing keeps out of training.
    admitted: np.ndarray
    #: A row augmenter's rows: `source` (a position), `copy, text, changed`.
    copies: pd.DataFrame | None = None
    #: Of the real rows as they were read, if the recipe has a view.
    translations: list[str] | None = None

    def targets(self, labels: np.ndarray) -> np.ndarray:
        return as_marks(labels, len(self.classes)).astype(np.float32)


@dataclass(frozen=True)
class SharedPool:
    """A pool, with the splits that share it."""

    pool: RowPool
    admitted: np.ndarray
    splits: list[Split]
    #: The fold steps, as fitted.
    steps: list[Step]
    #: What a vector augmenter took to make its rows.
    seconds: float = 0.0
    balance: bool = False

    def with_copies(self, rows: np.ndarray, copies: int) -> np.ndarray:
        """The real ones among `rows`, and `copies` for each: its own, unless they are balanced."""
        if not self.balance:
            return rows[self.pool.copy[rows] <= copies]
        return rows[balanced(self.pool.strata(rows), self.pool.copy[rows], copies)]

    def rows(self, split: Split) -> np.ndarray:
        rows = visible(self.pool, split.train[self.admitted[split.train]])
        rows = rows[self.admitted[rows]]
        if not (self.pool.targets[rows] != self.pool.targets[rows[:1]]).any():
            raise TooFewClasses(
                "Preprocessing leaves under two classes to train on. Lower min_length's `words`, "
                "or remove a step."
            )
        return rows


def grounds(
    material: PreparedRows, recipe: Recipe, encoder: Encoder | None, splits: Sequence[Split]
) -> Iterator[SharedPool]:
    """One for all splits or, if anything is fitted on training rows, one per training set."""
    per_fold = recipe.steps or (recipe.augmenter and recipe.augmenter.scope == "fold")
    for _, group in groupby(splits, lambda split: split.train.tobytes() if per_fold else None):
        yield _ground(material, recipe, encoder, list(group))


def _ground(
    material: PreparedRows, recipe: Recipe, encoder: Encoder | None, splits: list[Split]
) -> SharedPool:
    """The order is: row copies, fold steps, fold copies, translation, encoding, vector copies."""
    real, method = len(material.texts), recipe.augmenter
    train = np.unique(np.concatenate([split.train for split in splits]))
    train = train[material.admitted[train]]
    pool = RowPool(
        np.array(material.texts, dtype=object),
        material.targets(material.labels),
        np.arange(real)[:, None],
        np.zeros(real, int),
        np.zeros(real, bool),
        material.labels.ndim == 2,
    )
    if material.copies is not None:
        made = material.copies[material.copies["source"].isin(train)]
        pool = _with_texts(pool, made, pool.targets[made["source"]])
    texts, admitted, steps = run_steps(recipe.steps, pool.features.tolist(), train)
    pool = replace(pool, features=np.array(texts, dtype=object))
    admitted &= material.admitted[pool.sources[:, 0]]
    train = train[admitted[train]]
    counts = copies_per_row(pool.strata(train), recipe.copies, recipe.balance)

    if isinstance(method, TextAugmenter) and method.scope == "fold":
        labels = class_names(material.labels[train], material.classes)
        rows = pd.DataFrame({"row_id": train, "text": pool.features[train], "label": labels})
        again = [step.apply for step in recipe.finish]
        made = augment_rows(method, rows, counts, recipe.seed, recipe.device, finish=again).frame
        targets = material.targets(class_numbers(made["label"], material.classes)[1])
        pool = _with_texts(pool, made.assign(source=made["source_id"]), targets)
    if recipe.view:
        other = np.array(material.translations, dtype=object)[pool.sources[:, 0]]
        if pool.changed.any():
            other[pool.changed] = translated(
                pool.features[pool.changed], recipe.view, recipe.device
            )[0]
        pool = replace(pool, features=recipe.view.features(pool.features, other))
    if encoder:
        texts = pool.features.tolist()
        pool = replace(pool, features=encoder.stored(texts))

    seconds, started = 0.0, time.monotonic()
    if isinstance(method, VectorAugmenter) and encoder:
        requests = requests_for(method, [texts[row] for row in train], counts, recipe.seed)
        own = np.repeat(train, counts)
        numbers = np.array([request.copy for request in requests])
        vectors, seconds = augment_vectors(method, requests, encoder)
        pool = _extended(pool, vectors, pool.targets[own], own[:, None], numbers)
    elif isinstance(method, BlendAugmenter):
        for number in range(1, counts.max() + 1):
            seed = seed_from(method.name, recipe.seed, train.tolist(), number)
            blend = method.blend(len(train), np.random.default_rng(seed))
            blend = Blend(train[blend.sources[counts >= number]], blend.shares[counts >= number])
            vectors, targets = blend.of(pool.features), blend.of(pool.targets)
            pool = _extended(pool, vectors, targets, blend.sources, np.full(len(vectors), number))
        seconds = time.monotonic() - started
    admitted = np.pad(admitted, (0, len(pool.copy) - len(admitted)), constant_values=True)
    return SharedPool(pool, admitted, splits, steps, seconds, recipe.balance)


def _with_texts(pool: RowPool, made: pd.DataFrame, targets: np.ndarray) -> RowPool:
    if made.empty:
        return pool
    texts, sources = made["text"].to_numpy(object), made[["source"]].to_numpy(int)
    if "example_ids" in made:
        examples = pd.DataFrame(made["example_ids"].tolist()).fillna(-1).to_numpy(int)
        sources = np.hstack([sources, np.where(examples < 0, sources, examples)])
    return _extended(
        pool, texts, targets, sources, made["copy"].to_numpy(int), made["changed"].to_numpy(bool)
    )


def _extended(
    pool: RowPool,
    features: np.ndarray,
    targets: np.ndarray,
    sources: np.ndarray,
    copy: np.ndarray,
    changed: np.ndarray | bool = True,
) -> RowPool:
    wider = np.pad(pool.sources, ((0, 0), (0, sources.shape[1] - pool.sources.shape[1])), "edge")
    return RowPool(
        np.concatenate([pool.features, features]),
        np.concatenate([pool.targets, targets]),
        np.concatenate([wider, sources]),
        np.concatenate([pool.copy, copy]),
        np.concatenate([pool.changed, np.broadcast_to(changed, len(copy))]),
        pool.multi_label,
    )
