from collections.abc import Callable, Sequence
from statistics import stdev

import pandas as pd

from augbench.experiment.summary import ArmScore
from augbench.report.findings import Findings

COLUMNS = [
    *("dataset", "classifier", "augmenter", "copies", "keep", "sequence", "metric", "score"),
    *("gain", "gain_low", "gain_high", "p_adjusted", "verdict"),
    *("accuracy", "macro_f1", "score_sd", "gain_bound", "p_value", "credit", "control", "exported"),
]
MULTI_LABEL_COLUMNS = ["micro_f1", "label_accuracy", "label_accuracy_of_nothing"]


def leaderboard(
    found: Sequence[Findings], more: Callable[[Findings, ArmScore], dict[str, float]] | None = None
) -> pd.DataFrame:
    """A row per data set and arm, the best score first. `more` gives further columns."""
    rows, added = list[dict](), dict[str, float]()
    for findings in found:
        summary = findings.summary
        for result in sorted(summary.results, key=lambda result: -result.score):
            added = more(findings, result) if more else {}
            rows.append(
                {
                    "dataset": findings.name,
                    "metric": summary.metric,
                    "control": not result.arm.is_candidate,
                    "exported": result.arm == summary.choice,
                    "score_sd": stdev(result.scores) if len(result.scores) > 1 else None,
                    "label_accuracy_of_nothing": summary.quote.nothing,
                    **result.arm.columns._asdict(),
                    **dict(result),
                    **result.metrics,
                    **added,
                }
            )
    multi_label = any(findings.summary.multi_label for findings in found)
    return pd.DataFrame(rows, columns=[*COLUMNS, *MULTI_LABEL_COLUMNS * multi_label, *added])
