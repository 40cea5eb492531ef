"""How scores and their metrics are written."""

from augbench.experiment.summary import Summary

METRIC_NAMES = {
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "micro_f1": "micro F1",
    "label_accuracy": "per-label accuracy",
}
MEANINGS = {
    "accuracy": "Accuracy is the share of texts that get the right answer.",
    "exact match": "Exact match is the share of texts that get all their labels right.",
    "macro F1": "Macro F1 counts rare and common classes alike, and falls with every text that a "
    "class misses or wrongly gets.",
    "micro F1": "Micro F1 falls with every label that is missed or wrongly given.",
    "per-label accuracy": "Per-label accuracy is the share of right decisions on single labels.",
}


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}%"


def points(fraction: float) -> str:
    rounded = round(100 * fraction, 1)
    return f"{rounded:+.1f}".replace("-", "−") if rounded else "0.0"


def metric_name(summary: Summary, metric: str | None = None) -> str:
    metric = metric or summary.metric
    return "exact match" if metric == "accuracy" and summary.multi_label else METRIC_NAMES[metric]


def meaning(summary: Summary) -> str:
    return MEANINGS[metric_name(summary)]
