"""Which of a classifier's parts its score is owed to, from its ablations."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import BaseModel

from augbench.experiment.analysis import verdicts
from augbench.experiment.analysis.intervals import Design, Scores
from augbench.study.arms import Arm


class Contrast(BaseModel):
    gain: float
    low: float
    high: float
    verdict: str


def contrasts(
    scores: Mapping[Arm, Scores], design: Design, useful_gain: float
) -> dict[str, dict[str, Contrast]]:
    """By classifier and cause. All of them together are one family for Holm's correction."""
    gains = {
        (arm.classifier.id, cause): design.estimate(
            scores[replace(arm, ablation=better)] - scores[replace(arm, ablation=worse)]
        )
        for arm in dict.fromkeys(arm.baseline for arm in scores if arm.ablation)
        for cause, (better, worse) in arm.classifier.causes.items()
    }
    found: dict[str, dict[str, Contrast]] = {}
    adjusted = verdicts.holm([gain.p_value for gain in gains.values()])
    for ((classifier, cause), gain), p_adjusted in zip(gains.items(), adjusted, strict=True):
        verdict = verdicts.verdict(gain, p_adjusted, useful_gain)
        contrast = Contrast(gain=gain.mean, low=gain.low, high=gain.high, verdict=verdict)
        found.setdefault(classifier, {})[cause] = contrast
    return found
