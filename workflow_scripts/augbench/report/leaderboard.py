from collections.abc import Callable, Sequence
from statistics import stdev

import pandas as pd

from augbench.experiment.analysis.verdicts import Gain
from augbench.experiment.summary import ArmScore
from augbench.report.findings import Findings

COLUMNS = [
    *("dataset", "classifier", "augmenter", "copies", "keep", "sequence", "metric", "score"),
    *("gain", "gain_low", "gain_high", "p_adjusted", "verdict"),
    *("accuracy", "macro_f1", "score_sd", "gain_bound", "p_value", "credit", "control", "exported"),
    *("train", "noisy_score", "noisy_gain", "noisy_verdict"),
    *("brier", "brier_gain", "brier_verdict"),
]
MULTI_LABEL_COLUMNS = ["micro_f1", "label_accuracy", "label_accuracy_of_nothing"]


def leaderboard(
    found: Sequence[Findings], more: Callable[[Findings, ArmScore], dict[str, float]] | None = None
) -> pd.DataFrame:
    """A row per data set, size and arm, the best score first. `more` gives further columns."""
    rows, added = list[dict](), dict[str, float]()
    for findings in found:
        summary, design = findings.summary, findings.settings.evaluation
        largest = (design and design.largest) or None
        sizes = [(largest, summary.results), *reversed(summary.smaller.items())]
        for size, result in (
            (size, own) for size, each in sizes for own in sorted(each, key=lambda own: -own.score)
        ):
            further = more(findings, result) if more and size == largest else {}
            added |= further
            rows.append(
                {
                    "dataset": findings.name,
                    "metric": summary.metric,
                    "control": not result.arm.is_candidate,
                    "exported": result.arm == summary.choice and size == largest,
                    "train": size,
                    "score_sd": stdev(result.scores) if len(result.scores) > 1 else None,
                    "label_accuracy_of_nothing": summary.quote.nothing,
                    **result.arm.columns._asdict(),
                    **dict(result),
                    **result.metrics,
                    **_side("noisy", result.noisy_gain),
                    **_side("brier", result.brier_gain),
                    **further,
                }
            )
    multi_label = any(findings.summary.multi_label for findings in found)
    table = pd.DataFrame(rows, columns=[*COLUMNS, *MULTI_LABEL_COLUMNS * multi_label, *added])
    return table.astype({"train": "Int64", "gain_low": float, "gain_high": float})


def _side(name: str, gain: Gain | None) -> dict[str, object]:
    return {f"{name}_gain": gain and gain.gain, f"{name}_verdict": gain and gain.verdict}
