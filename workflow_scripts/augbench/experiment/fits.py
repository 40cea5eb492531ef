"""Fits one classifier's arms on every split of a ground."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from augbench.classifiers import sequences
from augbench.classifiers.base import (
    Chosen,
    Classifier,
    FitRequest,
    SteppedClassifier,
    Weights,
    cross_entropy,
)
from augbench.classifiers.consensus import CONTROLS
from augbench.classifiers.sequences import SEQUENCES, Curriculum, Lesson
from augbench.common.progress import say
from augbench.corpus.labels import Metric, as_marks, rarest_label
from augbench.corpus.splits import Split
from augbench.engines.hardware import Device
from augbench.experiment.analysis.decisions import Decision, best_threshold, boosts_for
from augbench.experiment.pools import SharedPool
from augbench.storage.hashing import seed_from
from augbench.study.arms import VANILLA, Arm
from augbench.study.schema import NONE, TWICE_REAL


class FoldModel(NamedTuple):
    arm: Arm
    #: A position in the ground's splits.
    split: int
    #: The pool's rows that it learnt from.
    rows: np.ndarray
    #: Probabilities.
    validation: np.ndarray
    test: np.ndarray
    chosen: Chosen
    weights: Weights
    #: Turns probabilities into labels.
    decided: Decision


@dataclass(frozen=True)
class Trainer:
    classifier: Classifier
    ground: SharedPool
    curriculum: Curriculum
    seed: int
    device: Device
    #: Each split's baseline, which scores rows for the loss filter and for mccl.
    baselines: Sequence[Weights] = ()
    #: For multi-label data. If None, each fit chooses one on its validation rows.
    threshold: float | None = None
    #: What predictions aim at.
    metric: Metric = "accuracy"
    #: For a refit without validation rows; see `FitRequest.fixed`.
    fixed: Chosen | None = None
    #: Whether a baseline is followed by its classifier's own controls, if that has any.
    controls: bool = False

    def train(self, arms: Sequence[Arm]) -> Iterator[FoldModel]:
        """Plain training comes first, as it is also the scorer of its rows' curricula."""
        pool, splits = self.ground.pool, range(len(self.ground.splits))
        visible = [self.ground.rows(split) for split in self.ground.splits]
        by_real = [
            self._baseline_losses(split, visible[split])
            for split in splits
            if any(arm.needs_real_scorer for arm in arms)
        ]
        rows = {}
        for arm in {_plain(arm) for arm in arms}:
            for split in splits:
                own = self.ground.with_copies(visible[split], arm.copies)
                if arm.keep < 1:
                    own = own[
                        sequences.survivors(pool.copy[own] > 0, by_real[split][own], arm.keep)
                    ]
                if arm.augmenter == TWICE_REAL:
                    reserve = self.ground.splits[split].reserve
                    reserve = reserve[self.ground.admitted[reserve]]
                    own = np.concatenate([own, reserve])
                rows[arm, split] = own

        scoring = [_plain(arm) for arm in arms if _is_scored_by_plain(arm)]
        plain = dict.fromkeys([arm for arm in arms if arm.sequence == VANILLA] + scoring)
        by_plain = {}
        first = [(arm, split, rows[arm, split], None) for arm in plain for split in splits]
        for trained, losses in self._fit(first, scorers=set(scoring)):
            by_plain[trained.arm, trained.split] = losses
            if trained.arm in arms or trained.arm.augmenter in CONTROLS:
                yield trained

        second = []
        for arm in (arm for arm in arms if arm.sequence != VANILLA):
            for split in splits:
                own, losses = rows[_plain(arm), split], by_plain.get((_plain(arm), split))
                if SEQUENCES[arm.sequence].scorer == "real" and arm.needs_real_scorer:
                    losses = by_real[split][own]
                second.append((arm, split, own, losses))
        yield from (trained for trained, _ in self._fit(second, scorers=set()))

    def _baseline_losses(self, split: int, rows: np.ndarray) -> np.ndarray:
        """By position in the pool; only `rows` are filled in."""
        pool = self.ground.pool
        probabilities = self.classifier.probabilities(self.baselines[split], pool.features[rows])
        losses = np.full(len(pool.copy), np.nan, np.float32)
        losses[rows] = cross_entropy(probabilities, pool.targets[rows], pool.multi_label)
        return losses

    def _fit(
        self, wanted: Sequence[tuple[Arm, int, np.ndarray, np.ndarray | None]], scorers: set[Arm]
    ) -> Iterator[tuple[FoldModel, np.ndarray | None]]:
        """Takes arm, split, rows and their losses. A scorer also returns its rows' losses."""
        if not wanted:
            return
        fits = []
        for arm, number, rows, losses in wanted:
            split = self.ground.splits[number]
            seed = seed_from("fit", self.seed, split.repeat, split.fold)
            scored = np.concatenate(
                [split.validation, split.test, rows[: None if arm in scorers else 0]]
            )
            batches = partial(
                self._batches, arm, rows, losses, seed, logged=split.repeat == split.fold == 0
            )
            options = {
                "may_stop": arm.sequence == VANILLA,
                "controls": self.controls and arm == arm.baseline,
                "balanced": self.ground.balance,
            }
            fits.append(
                FitRequest(rows, split.validation, scored, seed, batches, self.fixed, **options)
            )
        pool = self.ground.pool
        results = self.classifier.fit(pool, fits, self.device)
        for (arm, number, rows, _), fitted in zip(wanted, results, strict=True):
            split = self.ground.splits[number]
            ends = np.cumsum([len(split.validation), len(split.test)])
            controls = {arm._replace(augmenter=name): p for name, p in fitted.controls.items()}
            for which, probabilities in ({arm: fitted.probabilities} | controls).items():
                validation, test, own = np.split(probabilities, ends)
                found = (validation, test, fitted.chosen, fitted.weights)
                trained = FoldModel(
                    which, number, rows, *found, self._decision(split, rows, validation)
                )
                targets = pool.targets[rows]
                yield trained, cross_entropy(own, targets, pool.multi_label) if len(own) else None

    def _decision(self, split: Split, rows: np.ndarray, validation: np.ndarray) -> Decision:
        pool = self.ground.pool
        # Balanced copies have already moved the probabilities towards the rare classes.
        weighing = rows if self.ground.balance else rows[pool.copy[rows] == 0]
        boosts = boosts_for(self.metric, pool.targets[weighing].sum(axis=0))
        if not pool.multi_label:
            return Decision(None, boosts)
        if self.threshold:
            return Decision(self.threshold)
        if not len(split.validation):
            return Decision(0.5, boosts)
        return Decision(best_threshold(pool.labels(split.validation), validation, boosts), boosts)

    def _batches(
        self, arm: Arm, rows: np.ndarray, losses: np.ndarray | None, seed: int, logged: bool
    ) -> np.ndarray:
        assert isinstance(self.classifier, SteppedClassifier)
        pool = self.ground.pool
        lesson = Lesson(pool.copy[rows] > 0, rarest_label(pool.labels(rows)), losses)
        budget = self.classifier.budget_for(int((~lesson.artificial).sum()))
        rng = np.random.default_rng([seed, 1])
        rounds: list[np.ndarray] = []
        order = sequences.batches(arm.sequence, lesson, budget, self.curriculum, rng, rounds)
        if logged and rounds and lesson.artificial.any():
            shares = " ".join(f"{lesson.artificial[drawn].mean():.0%}" for drawn in rounds)
            say(f"{arm.sequence} x{arm.copies}, keep {arm.keep}: artificial by round {shares}")
        return order


def _plain(arm: Arm) -> Arm:
    return arm._replace(sequence=VANILLA)


def _is_scored_by_plain(arm: Arm) -> bool:
    scorer = SEQUENCES[arm.sequence].scorer
    return scorer == "mixed" or (scorer == "real" and arm.augmenter == NONE)


def label_drift(classifier: Classifier, ground: SharedPool, baseline: Weights) -> float | None:
    """The share of changed copies that the first split's baseline puts in another class.

    Only copies of training rows that it classifies correctly count. With several labels, its
    likeliest must be among them.
    """
    pool, rows = ground.pool, ground.rows(ground.splits[0])
    right = np.zeros(len(pool.copy), bool)
    predicted = classifier.probabilities(baseline, pool.features[rows]).argmax(axis=1)
    right[rows] = as_marks(pool.labels(rows), pool.classes)[np.arange(len(rows)), predicted]
    copies = rows[pool.changed[rows] & right[pool.sources[rows, 0]]]
    return float(1 - right[copies].mean()) if len(copies) else None
