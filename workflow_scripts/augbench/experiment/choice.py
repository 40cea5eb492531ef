"""Chooses an arm from validation rows alone, and from what is known to gain on most data sets."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from augbench.corpus.labels import Metric
from augbench.experiment.analysis.intervals import Design, Scores
from augbench.experiment.outcomes import ArmPredictions
from augbench.study.arms import Arm

# By how many standard errors an arm must lead one that has standing, and any other.
CLEAR_LEAD, LEAD = 2, 1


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
    """One with standing, unless clearly beaten. Else the best, however slight its lead."""
    scores, part = validation_scores(outcomes, design, metric, splits)
    favourite = max(outcomes, key=lambda arm: (arm.standing, arm.classifier.standing))
    if not scores:
        return favourite
    if favourite.standing:
        return _unless_beaten(favourite, scores, part, CLEAR_LEAD)
    return max(scores, key=lambda arm: scores[arm].per_split.mean())


def choose(
    outcomes: Mapping[Arm, ArmPredictions], design: Design, metric: Metric, splits: Iterable[int]
) -> Arm:
    """The arm with the highest standing, or else the best plain classifier, unless it is beaten.

    A few validation rows are noisier than most differences between arms.
    """
    scores, part = validation_scores(outcomes, design, metric, splits)
    scores = {arm: own for arm, own in scores.items() if arm.can_be_exported}

    def rank(arm: Arm) -> tuple:
        standing = min(own.standing for own in outcomes[arm].taken or [arm])
        mean = round(float(scores[arm].per_split.mean()), 12) if scores else 0
        return arm.classifier.standing, standing, arm.is_baseline, mean

    favourite = max((arm for arm in outcomes if arm.can_be_exported), key=rank)
    lead = CLEAR_LEAD if any(rank(favourite)[:2]) else LEAD
    return _unless_beaten(favourite, scores, part, lead) if scores else favourite


def _unless_beaten(
    favourite: Arm, scores: Mapping[Arm, Scores], design: Design, errors: float
) -> Arm:
    means = {arm: round(float(own.per_split.mean()), 12) for arm, own in scores.items()}
    ahead = [arm for arm in scores if means[arm] > means[favourite]]
    for arm in sorted(ahead, key=means.__getitem__, reverse=True):
        lead = design.estimate(scores[arm] - scores[favourite])
        if lead.mean >= errors * lead.error:
            return arm
    return favourite
