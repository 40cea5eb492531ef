"""The leak audit beside the honest results."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from augbench.report.findings import Findings
from augbench.study.arms import Arm


class Gap(NamedTuple):
    """One arm under both protocols. Each gain is over the baseline under the same protocol."""

    arm: Arm
    score: float
    leaky_score: float
    gain: float
    leaky_gain: float
    twinned: float

    @property
    def leakage(self) -> float:
        return self.leaky_gain - self.gain


def gaps(findings: Findings) -> list[Gap]:
    summary = findings.summary
    means = {arm: fmean(own.scores[summary.metric]) for arm, own in findings.audit.items()}
    return [
        Gap(r.arm, r.score, means[r.arm], r.gain, means[r.arm] - means[r.arm.baseline], own.twinned)
        for r in summary.results
        if (own := findings.audit.get(r.arm))
    ]


def audit_table(found: Sequence[Findings]) -> pd.DataFrame:
    rows = []
    for findings in found:
        for gap in gaps(findings):
            leaky = findings.audit[gap.arm]
            rows.append(
                {
                    "dataset": findings.name,
                    **gap.arm.columns._asdict(),
                    "metric": findings.summary.metric,
                }
                | {key: value for key, value in gap._asdict().items() if key != "arm"}
                | {"leakage": gap.leakage}
                | {f"leaky_{metric}": fmean(own) for metric, own in leaky.scores.items()}
                | ({"leaky_label_accuracy_of_nothing": leaky.nothing} if leaky.nothing else {})
            )
    return pd.DataFrame(rows)
