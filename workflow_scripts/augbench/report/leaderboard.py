from collections.abc import Sequence
from statistics import stdev

import pandas as pd

from augbench.analysis.verdicts import signed_confidence
from augbench.report.findings import Findings

COLUMNS = [
    *("dataset", "classifier", "augmenter", "copies", "keep", "sequence", "metric", "score"),
    *("gain", "gain_low", "gain_high", "p_adjusted", "verdict"),
    *("accuracy", "macro_f1", "score_sd", "gain_bound", "p_value", "credit", "control", "exported"),
]


def leaderboard(found: Sequence[Findings], papers_test: bool) -> pd.DataFrame:
    """A row per data set and arm, the best score first."""
    rows = [
        {
            "dataset": findings.name,
            "metric": findings.summary.metric,
            "control": result.arm.is_control,
            "exported": result.arm == findings.summary.choice,
            "score_sd": stdev(result.scores) if len(result.scores) > 1 else None,
            "signed_confidence": papers_test
            and signed_confidence(
                result.scores, findings.summary.result(result.arm.baseline).scores
            ),
            **result.arm._asdict(),
            **dict(result),
        }
        for findings in found
        for result in sorted(findings.summary.results, key=lambda result: -result.score)
    ]
    return pd.DataFrame(rows, columns=COLUMNS + ["signed_confidence"] * papers_test)
