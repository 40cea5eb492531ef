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
    cross_entropy,
)
from augbench.classifiers.weights import Weights
from augbench.common.progress import say
from augbench.corpus.labels import Decision, Metric, as_marks, rarest_label
from augbench.corpus.pool import RowPool
from augbench.corpus.splits import Split
from augbench.engines.hardware import Device
from augbench.experiment.analysis.decisions import best_threshold, boosts_for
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
    #: The test rows' probabilities.
    test: np.ndarray
    chosen: Chosen
    weights: Weights
    #: Turns probabilities into labels.
    decided: Decision
    #: On its own rows, if another arm is ordered by them.
    losses: np.ndarray
    #: The test rows' probabilities with typing errors, if they were asked for.
    noisy: np.ndarray | None = None
    #: The mean loss on validation rows, before any refit. NaN if there was no such fit.
    validation_loss: float = np.nan
    #: See `FitOutput.first_half`.
    first_half: "FoldModel | None" = None
    #: See `FitOutput.best_peek`.
    best_peek: float | None = None


class _Job(NamedTuple):
    arm: Arm
    split: Split
    rows: np.ndarray
    #: They order the rows, for a curriculum.
    losses: np.ndarray | None
    fixed: Chosen | None
    #: The rows that this fit chooses on. It does not train on them.
    validation: np.ndarray = np.empty(0, int)
    #: The probabilities that an earlier fit without the validation rows gave them.
    trial: np.ndarray | None = None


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
    #: The splits whose test rows are also scored with typing errors.
    noisy: Sequence[Split] = ()
    #: Whether the test rows are also scored after each epoch, for the epoch audit.
    peeks: bool = False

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
        jobs = []
        for arm in arms:
            for number, (split, fold) in enumerate(zip(shared.splits, folds, strict=True)):
                rows, losses = training_rows(arm, fold), None
                if arm.is_ordered_by_baseline and fold.losses is not None:
                    losses = fold.losses[rows]
                elif arm.schedule.order.scorer:
                    losses = plain_losses[arm.unordered][number]
                jobs.append(_Job(arm, split, rows, losses, self.fixed.get(arm)))
        if not jobs:
            return
        pool, classifier = shared.pool, arms[0].classifier
        jobs = self._validated(pool, jobs)
        noisy = {
            split: shared.noisy(split.test)
            for split in shared.splits
            if shared.noisy and split in self.noisy
        }
        requests = [
            replace(
                self._request(pool, job, job.split.test, *[job.rows] * (job.arm in plain_losses)),
                controls=self.ablations and job.arm.is_baseline,
                further=noisy.get(job.split),
            )
            for job in jobs
        ]
        outputs = classifier.fit(pool, requests, self.device)
        for job, request, output in zip(jobs, requests, outputs, strict=True):
            if request.further is not None and output.further is None:
                found = classifier.probabilities(output.weights, request.further)
                output = replace(output, further=found)
            model = self._model(job, shared, request, output)
            if half := output.first_half:
                model = model._replace(first_half=self._model(job, shared, request, half))
            yield model
            for name, found in output.controls.items():
                own = replace(output, probabilities=found, further=None)
                ablated = job._replace(arm=replace(job.arm, ablation=name))
                yield self._model(ablated, shared, request, own)

    def _validated(self, pool: RowPool, jobs: list[_Job]) -> list[_Job]:
        """Settles what validation rows choose, for the fits that then train on those rows too."""
        classifier, trials, jobs = jobs[0].arm.classifier, {}, list(jobs)
        if not (classifier.validates or (pool.multi_label and not self.threshold)):
            return jobs
        for place, job in enumerate(jobs):
            apart = ~np.isin(pool.sources[job.rows], job.split.validation).any(axis=1)
            losses = None if job.losses is None else job.losses[apart]
            trial = job._replace(rows=job.rows[apart], losses=losses)
            if not (pool.copy[trial.rows] == 0).any():
                continue
            # A second fit of a costly classifier is worth less than its minutes.
            if apart.all() or classifier.costly:
                jobs[place] = trial._replace(validation=job.split.validation)
            else:
                trials[place] = trial._replace(validation=job.split.validation)
        requests = [self._request(pool, trial) for trial in trials.values()]
        outputs = classifier.fit(pool, requests, self.device) if requests else []
        for place, request, output in zip(trials, requests, outputs, strict=True):
            sizes = (int((pool.copy[own.rows] == 0).sum()) for own in (request, jobs[place]))
            fixed = classifier.for_more_rows(output.chosen, *sizes)
            jobs[place] = jobs[place]._replace(fixed=fixed, trial=output.probabilities)
        return jobs

    def _request(self, pool: RowPool, job: _Job, *scored: np.ndarray) -> FitRequest:
        arm, split = job.arm, job.split
        seed = seed_from("fit", self.seed, split.repeat, split.fold)
        logged = bool(scored) and split.repeat == split.fold == 0
        batches = partial(_batches, arm, pool, job.rows, job.losses, seed)
        return FitRequest(
            job.rows,
            job.validation,
            np.concatenate([job.validation, *scored]),
            seed,
            partial(batches, logged),
            job.fixed,
            may_stop=arm.schedule.is_plain,
            balanced=arm.is_balanced,
            peeks=(split.test, partial(_ends, batches)) if self.peeks and scored else None,
        )

    def _model(
        self, job: _Job, shared: SharedPool, fit: FitRequest, output: FitOutput
    ) -> FoldModel:
        pool, split = shared.pool, job.split
        ends = np.cumsum([len(job.validation), len(split.test)])
        validation, test, own = np.split(output.probabilities, ends)
        validation = validation if job.trial is None else job.trial
        checked = split.validation[: len(validation)]
        loss = cross_entropy(validation, pool.targets[checked], pool.multi_label)
        return FoldModel(
            job.arm,
            split,
            shared,
            fit.rows,
            test,
            output.chosen,
            output.weights,
            self._decision(pool, fit, checked, validation),
            cross_entropy(own, pool.targets[fit.rows[: len(own)]], pool.multi_label),
            None if fit.further is None else output.further,
            float(loss.mean()) if len(loss) else np.nan,
            best_peek=output.best_peek,
        )

    def _decision(
        self, pool: RowPool, fit: FitRequest, checked: np.ndarray, validation: np.ndarray
    ) -> Decision:
        # Balanced copies have already moved the probabilities towards the rare classes.
        weighing = fit.rows if fit.balanced else fit.rows[pool.copy[fit.rows] == 0]
        boosts = boosts_for(self.metric, pool.targets[weighing].sum(axis=0))
        if not pool.multi_label:
            return Decision(None, boosts)
        if self.threshold:
            return Decision(self.threshold)
        if not len(checked):
            return Decision(0.5, boosts)
        return Decision(best_threshold(pool.labels(checked), validation, boosts), boosts)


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
    arm: Arm,
    pool: RowPool,
    rows: np.ndarray,
    losses: np.ndarray | None,
    seed: int,
    logged: bool,
    ends: list[int] | None = None,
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
    order = sequences.batches(name, lesson, budget, arm.schedule.curriculum, rng, rounds, ends)
    if logged and rounds and lesson.artificial.any():
        shares = " ".join(f"{lesson.artificial[drawn].mean():.0%}" for drawn in rounds)
        say(f"{name} x{copies}, keep {keep}: artificial by round {shares}")
    return np.where(order == sequences.PADDING, order, places[order]).astype(order.dtype)


def _ends(batches: Callable[[bool, list[int]], np.ndarray]) -> list[int]:
    batches(False, ends := list[int]())
    return ends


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
