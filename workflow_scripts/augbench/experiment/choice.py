"""Chooses an arm from validation rows alone."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from augbench.corpus.labels import Metric
from augbench.experiment.analysis.intervals import Design, Scores
from augbench.experiment.outcomes import ArmPredictions
from augbench.study.arms import Arm


def validation_scores(
    outcomes: Mapping[Arm, ArmPredictions], design: Design, metric: Metric, splits: Iterable[int]
) -> tuple[dict[Arm, Scores], Design]:
    """On those of the splits that have validation rows. Empty if none has."""
    splits = [split for split in splits if len(design.parts[split])]
    part = replace(design, parts=[design.parts[split] for split in splits])
    return {
        arm: part.scores(metric, [outcome.validation[split] for split in splits])
        for arm, outcome in outcomes.items()
        if splits
    }, part


def best_augmented(
    outcomes: Mapping[Arm, ArmPredictions], design: Design, metric: Metric, splits: Iterable[int]
) -> Arm:
    """The arm with the best score, however slight its lead; without validation rows, the first."""
    scores, _ = validation_scores(outcomes, design, metric, splits)
    return max(scores, key=lambda arm: scores[arm].per_split.mean(), default=next(iter(outcomes)))


def choose(scores: Mapping[Arm, Scores], design: Design) -> Arm:
    """The best plain classifier, unless an arm leads it by a standard error."""
    means = {arm: round(float(own.per_split.mean()), 12) for arm, own in scores.items()}
    plain = max((arm for arm in scores if arm.is_baseline), key=means.__getitem__)
    ahead = [arm for arm in scores if means[arm] > means[plain] and arm.can_be_exported]
    for arm in sorted(ahead, key=means.__getitem__, reverse=True):
        lead = design.estimate(scores[arm] - scores[plain])
        if lead.mean >= lead.error:
            return arm
    return plain
