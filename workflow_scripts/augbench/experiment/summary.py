"""One data set's results: each arm's gain and verdict, the arm to export, and its honest score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import BaseModel

from augbench.corpus.labels import Metric
from augbench.corpus.splits import Splits
from augbench.experiment.analysis import verdicts
from augbench.experiment.analysis.intervals import Design, Scores
from augbench.experiment.analysis.metrics import metrics_for
from augbench.experiment.choice import best_augmented, choose
from augbench.experiment.contrasts import Contrast, contrasts
from augbench.experiment.outcomes import ArmPredictions
from augbench.experiment.quotes import Quote, quote
from augbench.study.arms import Arm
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


class Summary(BaseModel):
    metric: Metric
    results: list[ArmScore]
    #: The arm to export.
    choice: Arm
    #: The same or, if that follows the others, what it takes from them on all splits.
    exported: Arm
    #: False if there were no validation rows to choose by.
    validated: bool
    #: The test score of each split's own choice.
    quote: Quote
    #: For each classifier with ablations, what its gain is owed to.
    contrasts: dict[str, dict[str, Contrast]]

    @property
    def multi_label(self) -> bool:
        return self.quote.multi_label

    def result(self, arm: Arm) -> ArmScore:
        return next(result for result in self.results if result.arm == arm)


@dataclass(frozen=True)
class Designs:
    validation: Design
    test: Design

    @classmethod
    def of(cls, labels: np.ndarray, splits: Splits) -> "Designs":
        each = splits.each()

        def design(parts: list[np.ndarray]) -> Design:
            fixed = all(np.array_equal(part, parts[0]) for part in parts)
            learning = np.mean([len(s.train) + len(s.validation) for s in each])
            shared = min(float(np.mean([len(part) for part in parts])), float(learning))
            overlap = 0.0 if fixed else shared / len(labels)
            return Design(labels, splits.units, parts, overlap, splits.unscored)

        return cls(design([s.validation for s in each]), design([s.test for s in each]))


def summarise(
    outcomes: Mapping[Arm, ArmPredictions],
    labels: np.ndarray,
    splits: Splits,
    metric: Metric,
    useful_gain: float,
) -> Summary:
    designs = Designs.of(labels, splits)
    # Only splits that all classifiers ran on can choose among them.
    shared = min(len(outcome.test) for outcome in outcomes.values())
    tested = designs.test.first(shared)
    choice, predictions = _choices(outcomes, designs.validation.first(shared), metric)
    ablated = [arm for arm in outcomes if arm.ablation]
    scores = {
        arm: designs.test.first(len(outcomes[arm].test)).scores(metric, outcomes[arm].test)
        for arm in (*ablated, *{arm.baseline for arm in ablated})
    }
    return Summary(
        contrasts=contrasts(scores, designs.test, useful_gain),
        metric=metric,
        results=judge(outcomes, designs.test, metric, useful_gain),
        choice=choice,
        exported=_resolved(choice, outcomes, designs.validation, metric),
        validated=any(map(len, designs.validation.parts)),
        quote=quote(tested, splits.each()[:shared], predictions, metric),
    )


def _resolved(
    arm: Arm, outcomes: Mapping[Arm, ArmPredictions], design: Design, metric: Metric
) -> Arm:
    if not arm.follows_others:
        return arm
    guides = {own: outcome for own, outcome in outcomes.items() if own.can_guide}
    best = best_augmented(guides, design, metric, range(len(design.parts)))
    return replace(best, classifier=arm.classifier)


def judge(
    outcomes: Mapping[Arm, ArmPredictions], design: Design, metric: Metric, useful_gain: float
) -> list[ArmScore]:
    """Each arm against its classifier's baseline. Controls are a family of their own for Holm."""
    results, scores = {}, dict[Arm, Scores]()
    for arm, outcome in outcomes.items():
        part = design.first(len(outcome.test))
        every = {name: part.scores(name, outcome.test) for name in metrics_for(design.labels)}
        scores[arm] = every[metric]
        results[arm] = ArmScore(
            arm=arm,
            score=every[metric].per_split.mean(),
            metrics={name: own.per_split.mean() for name, own in every.items()},
            scores=every[metric].per_split.tolist(),
            chosen=median(outcome.chosen),
            threshold=median(outcome.thresholds) if outcome.thresholds else None,
        )
    for candidates in (True, False):
        family = [arm for arm in outcomes if not arm.is_baseline and arm.is_candidate == candidates]
        gains = [design.estimate(scores[arm] - scores[arm.baseline]) for arm in family]
        adjusted = verdicts.holm([gain.p_value for gain in gains])
        for arm, gain, p_adjusted in zip(family, gains, adjusted, strict=True):
            result = results[arm]
            result.gain, result.gain_low, result.gain_high = gain.mean, gain.low, gain.high
            result.gain_bound, result.p_value, result.p_adjusted = (
                gain.bound,
                gain.p_value,
                p_adjusted,
            )
            result.verdict = verdicts.verdict(gain, p_adjusted, useful_gain)
            if result.verdict == verdicts.HELPS and not arm.ablation:
                result.credit = _credit(arm, outcomes[arm].taken, scores, design)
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


def _choices(
    outcomes: Mapping[Arm, ArmPredictions], design: Design, metric: Metric
) -> tuple[Arm, Sequence[np.ndarray]]:
    """The choice on all validation rows, and the test predictions of each split's own choice."""
    splits = range(len(design.parts))
    tested = [outcomes[choose(outcomes, design, metric, [split])].test[split] for split in splits]
    return choose(outcomes, design, metric, splits), tested
