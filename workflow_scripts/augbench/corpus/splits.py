"""Splits of real rows. Rows that share a text or a group form a unit, which is never divided."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import regex

from augbench import atomic
from augbench.corpus.labels import label_sets, rarest_label
from augbench.corpus.settings import Evaluation
from augbench.errors import UserError
from augbench.hashing import seed_from

UNUSED, TRAIN, VALIDATION, TEST, RESERVE = range(5)


@dataclass(frozen=True)
class Split:
    """Positions in the rows. Validation rows are not among the training rows."""

    repeat: int
    fold: int
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    #: More real rows, which only the reference arm trains on.
    reserve: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    @classmethod
    def training_on(cls, rows: np.ndarray) -> "Split":
        return cls(0, 0, rows, rows[:0], rows[:0])


@dataclass(frozen=True)
class Splits:
    #: repeats x folds x rows: each row's role.
    roles: np.ndarray
    units: np.ndarray

    def each(self, repeats: int | None = None) -> list[Split]:
        return [
            Split(
                repeat,
                fold,
                *(np.flatnonzero(roles == r) for r in (TRAIN, VALIDATION, TEST, RESERVE)),
            )
            for repeat, folds in enumerate(self.roles[:repeats])
            for fold, roles in enumerate(folds)
        ]

    def ever(self, *roles: int) -> np.ndarray:
        """A mask of the rows that have one of these roles in any split."""
        return np.asarray(np.isin(self.roles, roles).any(axis=(0, 1)))

    def save(self, path: Path) -> None:
        with atomic.replacing(path) as draft:
            np.savez_compressed(draft, roles=self.roles, units=self.units)

    @classmethod
    def load(cls, path: Path) -> "Splits":
        with np.load(path) as saved:
            return cls(saved["roles"], saved["units"])


_SPACE_OR_PUNCTUATION = regex.compile(r"[\s\p{P}\p{Cf}]+")


def normalised(text: str) -> str:
    """What two texts share if they differ only in case, spacing or punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _SPACE_OR_PUNCTUATION.sub("", folded) or folded.strip()


def find_units(texts: Sequence[str], groups: Sequence[str]) -> np.ndarray:
    """Numbers the sets of rows linked by equal texts or equal, non-empty groups."""
    by_text = _first_with_same([normalised(text) for text in texts])
    if not any(groups):
        return np.unique(by_text, return_inverse=True)[1]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.arange(len(texts))
    by_group = _first_with_same([group or row for row, group in enumerate(groups)])
    links = (np.tile(rows, 2), np.concatenate([by_text, by_group]))
    graph = coo_array((np.ones(2 * len(rows)), links), shape=(len(rows), len(rows)))
    return connected_components(graph, directed=False)[1]


def _first_with_same(keys: Sequence[object]) -> np.ndarray:
    first: dict[object, int] = {}
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])


def _strata(labels: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Each unit's rarest class, which is the one that a split could otherwise miss."""
    by_rarity = np.lexsort((labels, np.bincount(labels)[labels], units))
    return labels[by_rarity[np.unique(units[by_rarity], return_index=True)[1]]]


def take_stratified(
    labels: np.ndarray,
    units: np.ndarray,
    count: int,
    luck: np.ndarray,
    *,
    least: int = 0,
    spare: int = 0,
) -> np.ndarray:
    """A mask of `count` rows, or just under, in whole units and the classes' proportions.

    Within a class, rows with low `luck` go first. Each class gives at least `least` units if
    it can, and keeps `spare` back.
    """
    _, first_row, units = np.unique(units, return_index=True, return_inverse=True)
    strata, luck, sizes = _strata(labels, units), luck[first_row], np.bincount(units)
    position = np.empty(len(sizes))
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        members = members[np.argsort(luck[members])]
        # The offset rounds each class's share up or down at random.
        offset = luck[members[0]] * 1e6 % 1
        position[members] = (np.arange(len(members)) + offset) / len(members)
        position[members[:least]] = -1
        position[members[max(len(members) - spare, 0) :]] = np.inf
    taken, room = np.zeros(len(sizes), bool), count
    for unit in np.argsort(position, kind="stable").tolist():
        if position[unit] == np.inf or (room <= 0 and position[unit] >= 0):
            break
        if sizes[unit] <= room or position[unit] < 0:
            taken[unit], room = True, room - int(sizes[unit])
    return taken[units]


def _deal(
    labels: np.ndarray, units: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Each row's fold. Units are dealt round, class by class and the larger first."""
    sizes = np.bincount(units)
    # Sizes are blurred, or the largest units would meet again in every repeat.
    blurred = sizes * rng.uniform(1, 2, len(sizes))
    fold_of_unit = np.empty(len(sizes), int)
    fold_of_unit[np.lexsort((-blurred, _strata(labels, units)))] = np.arange(len(sizes)) % folds
    return fold_of_unit[units]


def has_reserve(rows: int, design: Evaluation) -> bool:
    return rows >= 2 * (design.train or rows) + (design.test or 0)


def make_splits(
    labels: np.ndarray,
    units: np.ndarray,
    given_test: np.ndarray,
    design: Evaluation,
    seed: int,
    given_dev: np.ndarray | None = None,
) -> Splits:
    """The two masks mark the rows of the data set's test and dev files."""
    roles = np.zeros((design.repeats, design.splits_a_repeat, len(labels)), np.uint8)
    sets, labels = label_sets(labels), rarest_label(labels)
    dev = np.zeros_like(given_test) if given_dev is None else given_dev

    def take(among: np.ndarray, count: int, rng: np.random.Generator, **limits: int) -> np.ndarray:
        luck = rng.random(len(among))
        return among[take_stratified(labels[among], units[among], count, luck, **limits)]

    for repeat, folds in enumerate(roles):
        rng = np.random.default_rng(seed_from("split", seed, repeat if design.resample else 0))
        if design.folds:
            fold_of_row = _deal(sets, units, design.folds, rng)
            folds[:] = np.where(fold_of_row == np.arange(len(folds))[:, None], TEST, TRAIN)
        elif design.train and design.test:
            folds[0, take(np.arange(len(labels)), design.train, rng, least=1, spare=1)] = TRAIN
            folds[0, take(np.flatnonzero(folds[0] == UNUSED), design.test, rng)] = TEST
            left = np.flatnonzero(folds[0] == UNUSED)
            if design.twice_real and has_reserve(len(labels), design):
                folds[0, take(left, design.train, rng)] = RESERVE
        else:
            folds[0, ~np.isin(units, units[given_test | dev])] = TRAIN
            if design.validation:
                folds[0, dev & ~np.isin(units, units[given_test])] = VALIDATION
            folds[0, given_test] = TEST
        for fold, role in enumerate(folds):
            train = np.flatnonzero(role == TRAIN)
            if len(np.unique(sets[train])) < 2 or TEST not in role:
                raise UserError(
                    "Keeping duplicates and groups together leaves a split with no test rows or "
                    "with under two classes to train on. Use smaller groups or fewer folds."
                )
            if design.validation and not dev.any():
                rng = np.random.default_rng(seed_from("validation", seed, repeat, fold))
                role[take(train, round(design.validation * len(train)), rng, spare=1)] = VALIDATION
    return Splits(roles, units)
