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
MULTI_LABEL_COLUMNS = ["micro_f1", "label_accuracy", "label_accuracy_of_nothing"]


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
            **result.metrics,
            "label_accuracy_of_nothing": findings.summary.quote.nothing,
        }
        for findings in found
        for result in sorted(findings.summary.results, key=lambda result: -result.score)
    ]
    multi_label = any(findings.summary.multi_label for findings in found)
    more = MULTI_LABEL_COLUMNS * multi_label + ["signed_confidence"] * papers_test
    return pd.DataFrame(rows, columns=COLUMNS + more)
