"""Builds the pool of real and artificial rows that fits draw on, and guards it against leaks."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from augbench.augmenters.base import BlendAugmenter, VectorAugmenter
from augbench.augmenters.generation import augment_vectors, requests_for
from augbench.classifiers.base import Pool
from augbench.corpus.splits import Split
from augbench.corpus.steps import Step, run_steps
from augbench.engines.encoder import Encoder
from augbench.errors import UserError
from augbench.hashing import seed_from
from augbench.study.recipe import Recipe


def visible(pool: Pool, train: np.ndarray) -> np.ndarray:
    """The rows that a fit may learn from: those whose sources are all among its training rows.

    Every fit gets its rows from here.
    """
    is_training = np.zeros(len(pool.sources), bool)
    is_training[train] = True
    return np.flatnonzero(is_training[pool.sources].all(axis=1))


@dataclass(frozen=True)
class Material:
    """A data set after its row steps and row augmenters."""

    texts: list[str]
    labels: np.ndarray
    classes: list[str]
    #: False for rows that preprocessing keeps out of training.
    admitted: np.ndarray
    #: A text augmenter's rows: `source` (a position), `copy, text, changed`.
    copies: pd.DataFrame | None = None


@dataclass(frozen=True)
class Ground:
    """A pool, with the splits that share it."""

    pool: Pool
    admitted: np.ndarray
    splits: list[Split]
    #: The fold steps, as fitted.
    steps: list[Step]
    #: What a vector augmenter took to make its rows.
    seconds: float = 0.0

    def rows(self, split: Split) -> np.ndarray:
        rows = visible(self.pool, split.train[self.admitted[split.train]])
        rows = rows[self.admitted[rows]]
        if np.count_nonzero(self.pool.targets[rows].any(axis=0)) < 2:
            raise UserError(
                "Preprocessing leaves under two classes to train on. Lower min_length's `words`, "
                "or remove a step."
            )
        return rows


def grounds(
    material: Material, recipe: Recipe, encoder: Encoder | None, splits: Sequence[Split]
) -> Iterator[Ground]:
    """One for all splits or, if anything is fitted on training rows, one per training set."""
    per_fold = bool(recipe.steps) or isinstance(recipe.augmenter, BlendAugmenter)
    for _, group in groupby(splits, lambda split: split.train.tobytes() if per_fold else None):
        yield _ground(material, recipe, encoder, list(group))


def _ground(
    material: Material, recipe: Recipe, encoder: Encoder | None, splits: list[Split]
) -> Ground:
    real = len(material.texts)
    train = np.unique(np.concatenate([split.train for split in splits]))
    train = train[material.admitted[train]]
    texts, sources = material.texts, np.arange(real)
    copy, changed = np.zeros(real, int), np.zeros(real, bool)
    if material.copies is not None:
        made = material.copies[material.copies["source"].isin(train)]
        texts = texts + made["text"].tolist()
        sources, copy, changed = (
            np.concatenate([own, made[column].to_numpy(own.dtype)])
            for own, column in ((sources, "source"), (copy, "copy"), (changed, "changed"))
        )
    texts, admitted, steps = run_steps(recipe.steps, texts, train)
    admitted &= material.admitted[sources]
    features = encoder.stored(texts) if encoder else np.array(texts, dtype=object)
    targets = np.eye(len(material.classes), dtype=np.float32)[material.labels[sources]]
    pool = Pool(features, targets, sources[:, None], copy, changed)

    train, seconds, started = train[admitted[train]], 0.0, time.monotonic()
    if isinstance(recipe.augmenter, VectorAugmenter) and encoder:
        requests = requests_for(
            recipe.augmenter, [texts[row] for row in train], recipe.copies, recipe.seed
        )
        own = np.repeat(train, recipe.copies)
        numbers = np.array([request.copy for request in requests])
        vectors, seconds = augment_vectors(recipe.augmenter, requests, encoder)
        pool = _extended(pool, vectors, targets[own], own[:, None], numbers)
    elif isinstance(recipe.augmenter, BlendAugmenter):
        for number in range(1, recipe.copies + 1):
            seed = seed_from(recipe.augmenter.name, recipe.seed, train.tolist(), number)
            blend = recipe.augmenter.blend(len(train), np.random.default_rng(seed))
            parts, shares = train[blend.sources], blend.shares.astype(np.float32)
            mixed = (np.einsum("rk,rkd->rd", shares, table[parts]) for table in (features, targets))
            pool = _extended(pool, next(mixed), next(mixed), parts, np.full(len(train), number))
        seconds = time.monotonic() - started
    admitted = np.pad(admitted, (0, len(pool.copy) - len(admitted)), constant_values=True)
    return Ground(pool, admitted, splits, steps, seconds)


def _extended(
    pool: Pool, features: np.ndarray, targets: np.ndarray, sources: np.ndarray, copy: np.ndarray
) -> Pool:
    wider = np.pad(pool.sources, ((0, 0), (0, sources.shape[1] - pool.sources.shape[1])), "edge")
    return Pool(
        np.concatenate([pool.features, features]),
        np.concatenate([pool.targets, targets]),
        np.concatenate([wider, sources]),
        np.concatenate([pool.copy, copy]),
        np.concatenate([pool.changed, np.ones(len(copy), bool)]),
    )
