"""The epoch audit: what each arm would seem to score if its best test epoch were reported."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from augbench.corpus.labels import Metric
from augbench.report.findings import Findings
from augbench.study.arms import Arm, Columns


class Peek(NamedTuple):
    """Accuracies. Each gain is over the baseline, read in the same way."""

    arm: Arm
    score: float
    best_epoch_score: float
    gain: float
    best_epoch_gain: float


def best_epochs(receipts: Sequence[dict]) -> dict[Columns, list[float]]:
    """Each audited arm's highest test accuracy in each of its fits."""
    audited = (own for receipt in receipts for own in receipt.get("best_epochs", []))
    return {Columns(*own["arm"]): own["scores"] for own in audited}


def peeks(findings: Findings) -> list[Peek]:
    metric: Metric = "label_accuracy" if findings.summary.multi_label else "accuracy"
    final = {own.arm: own.metrics[metric] for own in findings.summary.results}
    scores = best_epochs(findings.receipts)
    best = {arm: fmean(scores[arm.columns]) for arm in final if arm.columns in scores}
    return [
        Peek(arm, final[arm], own, final[arm] - final[arm.baseline], own - best[arm.baseline])
        for arm, own in best.items()
    ]


def peek_table(found: Sequence[Findings]) -> pd.DataFrame:
    rows = [
        {"dataset": findings.name, **peek.arm.columns._asdict(), **peek._asdict()}
        for findings in found
        for peek in peeks(findings)
    ]
    return pd.DataFrame(rows).drop(columns="arm", errors="ignore")
