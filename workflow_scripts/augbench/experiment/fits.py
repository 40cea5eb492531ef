"""Turns arms and training rows into models: for folds, curves, the audit and the export alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from augbench.classifiers import sequences
from augbench.classifiers.base import (
    Chosen,
    Classifier,
    FitOutput,
    FitRequest,
    SteppedClassifier,
    Weights,
    cross_entropy,
)
from augbench.common.progress import say
from augbench.corpus.labels import Metric, as_marks, rarest_label
from augbench.corpus.pool import RowPool
from augbench.corpus.splits import Split
from augbench.engines.hardware import Device
from augbench.experiment.analysis.decisions import Decision, best_threshold, boosts_for
from augbench.experiment.pools import SharedPool
from augbench.storage.hashing import seed_from
from augbench.study.arms import Arm
from augbench.transforms.base import Fold, Transform

ROWS_AT_ONCE = 20_000


class FoldModel(NamedTuple):
    arm: Arm
    split: Split
    shared: SharedPool
    #: The pool's rows that it learnt from.
    rows: np.ndarray
    #: Probabilities.
    validation: np.ndarray
    test: np.ndarray
    chosen: Chosen
    weights: Weights
    #: Turns probabilities into labels.
    decided: Decision
    #: On its own rows, if another arm is ordered by them.
    losses: np.ndarray
    #: See `FitOutput.first_half`.
    first_half: "FoldModel | None" = None


@dataclass(frozen=True)
class Trainer:
    pools: Callable[[Sequence[Transform], Sequence[Split]], Iterable[SharedPool]]
    seed: int = 0
    device: Device = "auto"
    #: For multi-label data. If None, each fit chooses one on its validation rows.
    threshold: float | None = None
    #: What predictions aim at.
    metric: Metric = "accuracy"
    #: For a refit without validation rows; see `FitRequest.fixed`.
    fixed: Mapping[Arm, Chosen] = field(default_factory=dict)
    #: Whether a baseline is followed by its classifier's ablations, if that has any.
    ablations: bool = False

    def train(
        self, arms: Sequence[Arm], splits: Sequence[Split], baselines: Sequence[Weights] = ()
    ) -> Iterator[FoldModel]:
        """Each arm's models, in the order of the splits. The arms share classifier and augmenter.

        Arms that need each split's baseline get it from `baselines`, or else fit it.
        """
        widest = max(arms, key=lambda arm: arm.columns.copies, default=None)
        for shared in self.pools(widest.transforms, splits) if widest else ():
            count = len(shared.splits)
            for model in self._train_on(shared, arms, baselines[:count]):
                if model.arm in arms or model.arm.ablation:
                    yield model
            baselines = baselines[count:]

    def _train_on(
        self, shared: SharedPool, arms: Sequence[Arm], baselines: Sequence[Weights]
    ) -> Iterator[FoldModel]:
        """Plain training comes first, as it scores the rows of the others."""
        folds, baseline = list(map(shared.fold, shared.splits)), arms[0].baseline
        if any(arm.needs_baseline for arm in arms):
            if not baselines:
                yield from (first := list(self._fit(shared, folds, [baseline])))
                baselines = [model.weights for model in first if model.arm == baseline]
                arms = [arm for arm in arms if arm != baseline]
            folds = list(map(partial(_scored, baseline.classifier), folds, baselines))

        ordered = [arm for arm in arms if not arm.schedule.is_plain]
        by_plain = [a for a in ordered if a.schedule.order.scorer and not a.is_ordered_by_baseline]
        losses: dict[Arm, list[np.ndarray]] = {arm.unordered: [] for arm in by_plain}
        plain = dict.fromkeys([*(arm for arm in arms if arm.schedule.is_plain), *losses])
        for model in self._fit(shared, folds, list(plain), losses):
            losses.get(model.arm, []).append(model.losses)
            yield model
        yield from self._fit(shared, folds, ordered, losses)

    def _fit(
        self,
        shared: SharedPool,
        folds: list[Fold],
        arms: list[Arm],
        plain_losses: Mapping[Arm, list[np.ndarray]] = {},
    ) -> Iterator[FoldModel]:
        """`plain_losses` has, for each split, those of the arms whose models score their rows."""
        pool, wanted = shared.pool, []
        for arm in arms:
            for number, (split, fold) in enumerate(zip(shared.splits, folds, strict=True)):
                rows, losses = training_rows(arm, fold), None
                if arm.is_ordered_by_baseline and fold.losses is not None:
                    losses = fold.losses[rows]
                elif arm.schedule.order.scorer:
                    losses = plain_losses[arm.unordered][number]
                seed = seed_from("fit", self.seed, split.repeat, split.fold)
                logged = split.repeat == split.fold == 0
                request = FitRequest(
                    rows,
                    split.validation,
                    np.concatenate([split.validation, split.test, *[rows] * (arm in plain_losses)]),
                    seed,
                    partial(_batches, arm, pool, rows, losses, seed, logged),
                    self.fixed.get(arm),
                    may_stop=arm.schedule.is_plain,
                    controls=self.ablations and arm.is_baseline,
                    balanced=arm.is_balanced,
                )
                wanted.append((arm, split, request))
        outputs = arms[0].classifier.fit(pool, [w[2] for w in wanted], self.device) if arms else []
        for (arm, split, request), output in zip(wanted, outputs, strict=True):
            model = self._model(arm, split, shared, request, output)
            if half := output.first_half:
                model = model._replace(first_half=self._model(arm, split, shared, request, half))
            yield model
            for name, found in output.controls.items():
                own = replace(output, probabilities=found)
                yield self._model(replace(arm, ablation=name), split, shared, request, own)

    def _model(
        self, arm: Arm, split: Split, shared: SharedPool, fit: FitRequest, output: FitOutput
    ) -> FoldModel:
        pool, ends = shared.pool, np.cumsum([len(split.validation), len(split.test)])
        validation, test, own = np.split(output.probabilities, ends)
        losses = cross_entropy(own, pool.targets[fit.rows[: len(own)]], pool.multi_label)
        found = (validation, test, output.chosen, output.weights)
        decided = self._decision(pool, fit, validation)
        return FoldModel(arm, split, shared, fit.rows, *found, decided, losses)

    def _decision(self, pool: RowPool, fit: FitRequest, validation: np.ndarray) -> Decision:
        # Balanced copies have already moved the probabilities towards the rare classes.
        weighing = fit.rows if fit.balanced else fit.rows[pool.copy[fit.rows] == 0]
        boosts = boosts_for(self.metric, pool.targets[weighing].sum(axis=0))
        if not pool.multi_label:
            return Decision(None, boosts)
        if self.threshold:
            return Decision(self.threshold)
        if not len(fit.validation):
            return Decision(0.5, boosts)
        return Decision(best_threshold(pool.labels(fit.validation), validation, boosts), boosts)


def training_rows(arm: Arm, fold: Fold) -> np.ndarray:
    rows = fold.visible[fold.pool.copy[fold.visible] == 0]
    for transform in arm.transforms:
        rows = transform.select(rows, fold)
    return rows


def _in_parts(model: Classifier, weights: Weights, pool: RowPool, rows: np.ndarray) -> np.ndarray:
    """The rows' probabilities. All their features at once would be another copy of the pool."""
    parts = np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))
    return np.concatenate([model.probabilities(weights, pool.features[own]) for own in parts])


def _scored(classifier: Classifier, fold: Fold, baseline: Weights) -> Fold:
    pool, rows = fold.pool, fold.visible
    probabilities = _in_parts(classifier, baseline, pool, rows)
    losses = np.full(len(pool.copy), np.nan, np.float32)
    losses[rows] = cross_entropy(probabilities, pool.targets[rows], pool.multi_label)
    return fold._replace(losses=losses)


def _batches(
    arm: Arm, pool: RowPool, rows: np.ndarray, losses: np.ndarray | None, seed: int, logged: bool
) -> np.ndarray:
    assert isinstance(arm.classifier, SteppedClassifier)
    budget = arm.classifier.budget_for(int((pool.copy[rows] == 0).sum()))
    # A row comes up as often as its weight says.
    weights = pool.weight_of(rows)
    places = np.arange(len(rows)).repeat(np.round(weights / weights.min()).astype(int))
    rows, losses = rows[places], None if losses is None else losses[places]
    lesson = sequences.Lesson(pool.copy[rows] > 0, rarest_label(pool.labels(rows)), losses)
    rng, rounds = np.random.default_rng([seed, 1]), list[np.ndarray]()
    _, _, copies, keep, name = arm.columns
    order = sequences.batches(name, lesson, budget, arm.schedule.curriculum, rng, rounds)
    if logged and rounds and lesson.artificial.any():
        shares = " ".join(f"{lesson.artificial[drawn].mean():.0%}" for drawn in rounds)
        say(f"{name} x{copies}, keep {keep}: artificial by round {shares}")
    return np.where(order == sequences.PADDING, order, places[order]).astype(order.dtype)


def label_drift(model: FoldModel, baseline: Weights) -> float | None:
    """The share of changed copies in the model's fold that the baseline puts in another class.

    Only copies of training rows that it classifies correctly count. With several labels, its
    likeliest must be among them.
    """
    pool, rows, *_ = model.shared.fold(model.split)
    right = np.zeros(len(pool.copy), bool)
    predicted = _in_parts(model.arm.classifier, baseline, pool, rows).argmax(axis=1)
    right[rows] = as_marks(pool.labels(rows), pool.classes)[np.arange(len(rows)), predicted]
    sources = pool.sources[rows, 0]
    copies = rows[pool.changed[rows] & right[sources] & (sources != rows)]
    return float(1 - right[copies].mean()) if len(copies) else None
