"""Chooses an arm from validation rows alone."""

from collections.abc import Mapping

from augbench.analysis.intervals import Design, Scores
from augbench.study.arms import Arm


def choose(scores: Mapping[Arm, Scores], design: Design) -> Arm:
    """The best plain classifier, unless an arm leads it by a standard error."""
    means = {arm: round(float(own.per_split.mean()), 12) for arm, own in scores.items()}
    plain = max((arm for arm in scores if arm == arm.baseline), key=means.__getitem__)
    ahead = [arm for arm in scores if means[arm] > means[plain] and arm.can_be_exported]
    for arm in sorted(ahead, key=means.__getitem__, reverse=True):
        lead = design.estimate(scores[arm] - scores[plain])
        if lead.mean >= lead.error:
            return arm
    return plain
