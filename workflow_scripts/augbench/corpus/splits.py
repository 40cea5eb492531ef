"""Splits of real rows. A unit of rows that belong together is never divided."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from augbench.common.errors import UserError
from augbench.corpus.labels import label_sets, rarest_label
from augbench.corpus.settings import Evaluation
from augbench.storage import atomic
from augbench.storage.hashing import seed_from

UNUSED, TRAIN, VALIDATION, TEST, RESERVE = range(5)
#: Stands for the size of the largest training sets.
WHOLE = 0
NEWEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in the rows. Validation rows are training rows too if the study refits."""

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

    @property
    def held_out(self) -> np.ndarray:
        return np.concatenate([np.setdiff1d(self.validation, self.train), self.test])


@dataclass(frozen=True)
class Splits:
    #: repeats x folds x rows: each row's role.
    roles: np.ndarray
    units: np.ndarray
    #: The classes with too few rows to test on. Their rows always train.
    unscored: tuple[int, ...] = ()
    #: Whether validation rows are trained on in the end.
    refit: bool = False
    #: The roles at each size of a sweep but the largest.
    smaller: Mapping[int, np.ndarray] = field(default_factory=dict)

    def each(self, repeats: int | None = None) -> list[Split]:
        def rows(roles: np.ndarray) -> list[np.ndarray]:
            trains = (roles == TRAIN) | ((roles == VALIDATION) & self.refit)
            return [
                *map(np.flatnonzero, (trains, *(roles == r for r in (VALIDATION, TEST, RESERVE))))
            ]

        return [
            Split(repeat, fold, *rows(roles))
            for repeat, folds in enumerate(self.roles[:repeats])
            for fold, roles in enumerate(folds)
        ]

    def by_size(self) -> dict[int, "Splits"]:
        """These splits under `WHOLE`, and then the smaller ones of a sweep."""
        return {WHOLE: self} | {
            size: replace(self, roles=roles, smaller={}) for size, roles in self.smaller.items()
        }

    def ever(self, *roles: int) -> np.ndarray:
        """A mask of the rows that have one of these roles in any split."""
        return np.asarray(np.isin(self.roles, roles).any(axis=(0, 1)))

    def save(self, path: Path) -> None:
        with atomic.replacing(path) as draft:
            sweep = {"sizes": list(self.smaller), "smaller": list(self.smaller.values())}
            np.savez_compressed(draft, **vars(self) | sweep)

    @classmethod
    def load(cls, path: Path) -> "Splits":
        with np.load(path) as saved:
            smaller = dict(zip(saved["sizes"].tolist(), saved["smaller"], strict=True))
            unscored = tuple(saved["unscored"].tolist())
            return cls(saved["roles"], saved["units"], unscored, bool(saved["refit"]), smaller)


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
    return rows >= 2 * (design.largest or rows) + (design.test or 0)


def unscored_classes(labels: np.ndarray, units: np.ndarray, design: Evaluation) -> tuple[int, ...]:
    """Those with too few units for every split to train and test on them."""
    if design.split or labels.ndim == 2:
        return ()
    sizes = np.bincount(np.unique(np.column_stack([labels, units]), axis=0)[:, 0])
    return tuple(np.flatnonzero(sizes < design.least_per_class).tolist())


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
    unscored = unscored_classes(labels, units, design)
    drawing, sets = _Drawing.of(labels, units, unscored), label_sets(labels)
    free, take = drawing.free, drawing.take
    dev = np.zeros_like(given_test) if given_dev is None else given_dev
    for repeat, folds in enumerate(roles):
        rng = np.random.default_rng(seed_from("split", seed, repeat if design.resample else 0))
        folds[:, ~free] = TRAIN
        if design.folds:
            own_units = np.unique(units[free], return_inverse=True)[1]
            fold_of_row = _deal(sets[free], own_units, design.folds, rng)
            folds[:, free] = np.where(fold_of_row == np.arange(len(folds))[:, None], TEST, TRAIN)
        elif design.test:
            count = design.largest - int((~free).sum())
            folds[0, take(folds[0] == UNUSED, count, rng, least=1, spare=1)] = TRAIN
            folds[0, take(folds[0] == UNUSED, design.test, rng)] = TEST
            if design.twice_real and has_reserve(len(labels), design):
                folds[0, take(folds[0] == UNUSED, design.largest, rng)] = RESERVE
        else:
            folds[0, ~np.isin(units, units[given_test | dev])] = TRAIN
            if design.validation:
                folds[0, dev & ~np.isin(units, units[given_test])] = VALIDATION
            folds[0, given_test] = TEST
        for fold, role in enumerate(folds):
            if len(np.unique(sets[role == TRAIN])) < 2 or TEST not in role:
                raise UserError(
                    "Keeping duplicates and groups together leaves a split with no test rows or "
                    "with under two classes to train on. Use smaller groups or fewer folds."
                )
            if not dev.any():
                drawing.validate(role, design, seed_from("validation", seed, repeat, fold))
    smaller, larger = {}, roles
    for size in design.sizes[-2::-1]:
        smaller[size] = larger = drawing.within(larger, size, design, seed)
    return Splits(roles, units, unscored, design.refit and not dev.any(), smaller)


def newest_split(
    labels: np.ndarray, splits: Splits, times: np.ndarray, design: Evaluation, seed: int
) -> Splits | None:
    """Tests on about the newest fifth, and trains on the rows before. None if that cannot be."""
    units, dated = splits.units, ~np.isnat(times)
    moments, counts = np.unique(times[dated], return_counts=True)
    if len(moments) < 2:
        return None
    # Rows of one moment stay together.
    later = counts[::-1].cumsum()[::-1][1:] / counts.sum()
    is_new = times >= moments[1:][np.abs(later - NEWEST_SHARE).argmin()]
    # A unit with rows on both sides keeps those of the side where it counts for more.
    new_share = np.bincount(units, is_new) / np.bincount(units)
    drawing = _Drawing.of(labels, units, splits.unscored)
    tested = (new_share[units] > is_new.mean()) & drawing.free
    role = np.select([is_new & tested, dated & ~is_new & ~tested], [TEST, TRAIN], UNUSED)
    if len(np.unique(label_sets(labels)[role == TRAIN])) < 2:
        return None
    drawing.validate(role, design, seed_from("validation", seed, "newest"))
    return Splits(role[None, None], units, splits.unscored, design.refit)


@dataclass(frozen=True)
class _Drawing:
    strata: np.ndarray
    units: np.ndarray
    #: False for the rows that always train.
    free: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, units: np.ndarray, unscored: tuple[int, ...]) -> Self:
        strata = rarest_label(labels)
        return cls(strata, units, ~np.isin(units, units[np.isin(strata, unscored)]))

    def take(
        self, among: np.ndarray, count: int, rng: np.random.Generator, **limits: int
    ) -> np.ndarray:
        """Positions of rows that the mask allows."""
        rows = np.flatnonzero(among & self.free)
        luck = rng.random(len(rows))
        return rows[take_stratified(self.strata[rows], self.units[rows], count, luck, **limits)]

    def within(self, larger: np.ndarray, size: int, design: Evaluation, seed: int) -> np.ndarray:
        """Roles with the same test rows, and `size` of the training rows."""
        roles = np.where(larger == TEST, TEST, UNUSED).astype(np.uint8)
        roles[..., ~self.free] = TRAIN
        for repeat, ([role], [before]) in enumerate(zip(roles, larger, strict=True)):
            rng = np.random.default_rng(seed_from("sweep", seed, size, repeat * design.resample))
            trained, count = np.isin(before, (TRAIN, VALIDATION)), size - int((~self.free).sum())
            role[self.take(trained, count, rng, least=1)] = TRAIN
            if RESERVE in before:
                role[self.take(before == RESERVE, size, rng)] = RESERVE
            self.validate(role, design, seed_from("validation", seed, repeat, size))
        return roles

    def validate(self, role: np.ndarray, design: Evaluation, seed: int) -> None:
        """Makes validation rows of some of the training rows."""
        if count := round(design.validation * (role == TRAIN).sum()):
            role[self.take(role == TRAIN, count, np.random.default_rng(seed), spare=1)] = VALIDATION
