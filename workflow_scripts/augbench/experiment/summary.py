"""One data set's results: each arm's gain and verdict, the arm to export, and its honest score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from pydantic import BaseModel

from augbench.corpus.labels import Metric
from augbench.corpus.splits import Splits
from augbench.experiment.analysis import verdicts
from augbench.experiment.analysis.intervals import Design, Scores
from augbench.experiment.analysis.metrics import metrics_for
from augbench.experiment.analysis.verdicts import Gain
from augbench.experiment.choice import RESAMPLES, Contest, best_augmented
from augbench.experiment.contrasts import contrasts
from augbench.experiment.outcomes import ArmPredictions
from augbench.experiment.quotes import Quote, quote
from augbench.study.arms import Arm, Export
from augbench.transforms.base import Cause


class ArmScore(BaseModel):
    arm: Arm
    score: float
    metrics: dict[Metric, float]
    #: The score on each split.
    scores: list[float]
    #: The median checkpoint or regularisation, and the median threshold if multi-label.
    chosen: float | list[float]
    threshold: float | None
    #: The arms that it trained, if it follows the others.
    taken: list[Arm] = []
    gain: float = 0.0
    gain_low: float | None = None
    gain_high: float | None = None
    #: The one-sided 95% upper bound.
    gain_bound: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    verdict: str = "baseline"
    #: For `helps`: what has earned it.
    credit: Cause | None = None
    #: Lower is better. The gain is by how much it is below the baseline's.
    brier: float
    brier_gain: Gain | None = None
    #: On test rows with typing errors.
    noisy_score: float | None = None
    noisy_gain: Gain | None = None


class Summary(BaseModel):
    metric: Metric
    results: list[ArmScore]
    #: The arm to export.
    choice: Arm
    #: The same or, if that follows the others, what it takes from them on all splits.
    exported: Arm
    #: Whether the study said which to export.
    overruled: bool
    #: Its test score, less the luck of being chosen.
    quote: Quote
    #: For each classifier with ablations, what its gain is owed to.
    contrasts: dict[str, dict[str, Gain]]
    #: The results at each size of a sweep but the largest.
    smaller: dict[int, list[ArmScore]] = {}

    @property
    def multi_label(self) -> bool:
        return self.quote.multi_label

    def result(self, arm: Arm) -> ArmScore:
        return next(result for result in self.results if result.arm == arm)


def summarise(
    outcomes: Mapping[Arm, ArmPredictions],
    labels: np.ndarray,
    splits: Splits,
    metric: Metric,
    useful_gain: float,
    wanted: Export | None = None,
) -> Summary:
    design = Design.of(labels, splits)
    ablated = [arm for arm in outcomes if arm.ablation]
    scores = {
        arm: design.scores(metric, outcomes[arm].test)
        for arm in (*ablated, *{arm.baseline for arm in ablated})
    }
    choice, expected = chosen(outcomes, design, splits, metric, wanted or Export())
    return Summary(
        contrasts=contrasts(scores, design, useful_gain),
        metric=metric,
        results=judge(outcomes, design, metric, useful_gain),
        choice=choice,
        exported=resolved(choice, outcomes, design),
        overruled=wanted not in (None, Export()),
        quote=expected,
    )


def chosen(
    outcomes: Mapping[Arm, ArmPredictions],
    design: Design,
    splits: Splits,
    metric: Metric,
    wanted: Export,
) -> tuple[Arm, Quote]:
    """The arm to export, and its score less what it owes to having been chosen on these rows."""
    contest = Contest({arm: outcomes[arm] for arm in wanted.among(outcomes)}, design)
    choice, shared = contest.winner(), len(contest.design.parts)

    @cache
    def lead(arm: Arm, name: Metric) -> Scores:
        one, other = (design.scores(name, outcomes[own].test[:shared]) for own in (choice, arm))
        return one - other

    luck = dict.fromkeys(metrics_for(design.labels), 0.0)
    for winner, weights in contest.resampled():
        for name in luck if winner != choice else ():
            own = lead(winner, name)
            luck[name] += float(own.per_split.mean() + own.influence @ (weights - 1)) / RESAMPLES
    tested = outcomes[choice].test
    return choice, quote(design.first(len(tested)), splits.each(), tested, metric, luck)


def resolved(arm: Arm, outcomes: Mapping[Arm, ArmPredictions], design: Design) -> Arm:
    if not arm.follows_others:
        return arm
    guides = {own: outcome for own, outcome in outcomes.items() if own.can_guide}
    return replace(best_augmented(guides, design), classifier=arm.classifier)


def judge(
    outcomes: Mapping[Arm, ArmPredictions], design: Design, metric: Metric, useful_gain: float
) -> list[ArmScore]:
    """Each arm against its classifier's baseline. Controls are a family of tests of their own."""
    results, scores, briers, noisy = {}, dict[Arm, Scores](), {}, {}
    for arm, outcome in outcomes.items():
        every = {name: design.scores(name, outcome.test) for name in metrics_for(design.labels)}
        scores[arm], briers[arm] = every[metric], design.means([-own for own in outcome.brier])
        if outcome.noisy:
            noisy[arm] = design.scores(metric, outcome.noisy)
        results[arm] = ArmScore(
            arm=arm,
            score=every[metric].per_split.mean(),
            metrics={name: own.per_split.mean() for name, own in every.items()},
            scores=every[metric].per_split.tolist(),
            chosen=median(outcome.chosen),
            threshold=median(outcome.thresholds) if outcome.thresholds else None,
            taken=list(dict.fromkeys(outcome.taken)),
            brier=-briers[arm].per_split.mean(),
            noisy_score=noisy[arm].per_split.mean() if arm in noisy else None,
        )

    def gains(among: Mapping[Arm, Scores]) -> Iterator[tuple[ArmScore, Gain]]:
        for candidates in (True, False):
            family = [
                own for own in among if not own.is_baseline and own.is_candidate == candidates
            ]
            leads = [among[own] - among[own.baseline] for own in family]
            found = verdicts.judged(leads, design, useful_gain)
            yield from zip((results[own] for own in family), found, strict=True)

    for result, gain in gains(scores):
        result.gain, result.gain_low, result.gain_high = gain.gain, gain.low, gain.high
        result.gain_bound, result.verdict = gain.bound, gain.verdict
        result.p_value, result.p_adjusted = gain.p_value, gain.p_adjusted
        if result.verdict == verdicts.HELPS and not result.arm.ablation:
            result.credit = _credit(result.arm, outcomes[result.arm].taken, scores, design)
    for result, gain in gains(briers):
        result.brier_gain = gain
    for result, gain in gains(noisy):
        result.noisy_gain = gain
    return list(results.values())


def median(values: Sequence[Any]) -> Any:
    return np.quantile(values, 0.5, axis=0, method="nearest").tolist()


def _credit(arm: Arm, taken: list[Arm], scores: Mapping[Arm, Scores], design: Design) -> Cause:
    """A control that it does not clearly beat, or that was not run, may have earned the gain."""

    def beats(control: Arm) -> bool:
        return control in scores and design.estimate(scores[arm] - scores[control]).low > 0

    trained = taken or [arm]
    unbeaten = [control for own in trained for control in own.controls if not beats(control)]
    causes = {own.cause for own in (*trained, *unbeaten)}
    return next(cause for cause in Cause if cause in causes)
