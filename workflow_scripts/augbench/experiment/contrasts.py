"""What a consensus model's gain is owed to: the translation, the ensemble or the consensus term."""

from collections.abc import Mapping

from pydantic import BaseModel

from augbench.classifiers.consensus import AVERAGE, NO_CONSENSUS, SOURCE, TWO_SOURCES
from augbench.experiment.analysis import verdicts
from augbench.experiment.analysis.intervals import Design, Scores
from augbench.study.arms import Arm
from augbench.study.schema import NONE

#: What is credited with the lead of the first arm over the second.
CAUSES = {
    "everything": (NONE, SOURCE),
    "translation": (NONE, TWO_SOURCES),
    "ensemble": (TWO_SOURCES, SOURCE),
    "joint training": (NONE, AVERAGE),
    "consensus term": (NONE, NO_CONSENSUS),
}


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
        (arm.classifier, cause): design.estimate(
            scores[arm._replace(augmenter=better)] - scores[arm._replace(augmenter=worse)]
        )
        for arm in scores
        if arm.augmenter == SOURCE
        for cause, (better, worse) in CAUSES.items()
    }
    found: dict[str, dict[str, Contrast]] = {}
    adjusted = verdicts.holm([gain.p_value for gain in gains.values()])
    for ((classifier, cause), gain), p_adjusted in zip(gains.items(), adjusted, strict=True):
        verdict = verdicts.verdict(gain, p_adjusted, useful_gain)
        contrast = Contrast(gain=gain.mean, low=gain.low, high=gain.high, verdict=verdict)
        found.setdefault(classifier, {})[cause] = contrast
    return found
