"""Which of a classifier's parts its score is owed to, from its ablations."""

from collections.abc import Mapping
from dataclasses import replace

from augbench.experiment.analysis.intervals import Design, Scores
from augbench.experiment.analysis.verdicts import Gain, judged
from augbench.study.arms import Arm


def contrasts(
    scores: Mapping[Arm, Scores], design: Design, useful_gain: float
) -> dict[str, dict[str, Gain]]:
    """By classifier and cause. All of them together are one family of tests."""
    gains = {
        (arm.classifier.id, cause): scores[replace(arm, ablation=better)]
        - scores[replace(arm, ablation=worse)]
        for arm in dict.fromkeys(arm.baseline for arm in scores if arm.ablation)
        if all(replace(arm, ablation=name) in scores for name in arm.classifier.ablations)
        for cause, (better, worse) in arm.classifier.causes.items()
    }
    found: dict[str, dict[str, Gain]] = {}
    verdicts = judged(list(gains.values()), design, useful_gain)
    for (classifier, cause), gain in zip(gains, verdicts, strict=True):
        found.setdefault(classifier, {})[cause] = gain
    return found
