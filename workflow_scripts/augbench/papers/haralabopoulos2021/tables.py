"""Haralabopoulos et al.'s (2021) tables and figures from our runs, with theirs beside them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from augbench.papers.base import Paper
from augbench.report.findings import Findings
from augbench.study.arms import Columns
from augbench.text.steps import by_scope, run_steps

CLASSIFIER, UNFILTERED = "bilstm", "_unfiltered"


class Shape(NamedTuple):
    """A data set before or after cleaning."""

    stage: str
    ours: dict[str, int]
    published: dict[str, int]
    #: The least, the quartiles and the most of the texts' lengths in words.
    box: list[float]


class Spread(NamedTuple):
    mean: float
    sd: float | None

    @classmethod
    def of(cls, scores: Sequence[float]) -> "Spread":
        return cls(fmean(scores), stdev(scores) if len(scores) > 1 else None)


class Line(NamedTuple):
    augmenter: str
    published: Spread | None
    leaky: Spread | None
    honest: Spread
    leaky_micro_f1: float | None
    micro_f1: float
    verdict: str


class FilterEffect(NamedTuple):
    dataset: str
    change: float
    speed_up: float
    published: dict[str, str]


@dataclass
class Haralabopoulos2021(Paper):
    def __post_init__(self) -> None:
        self.main = [own for own in self.found if not own.name.endswith(UNFILTERED)]
        self.shapes = {own.name: _shapes(own, self.published("datasets")) for own in self.main}
        self.longest = max([10, *(s.box[-1] for own in self.shapes.values() for s in own)])

    def place(self, words: float) -> float:
        """In percent of a box plot's width, on a logarithmic scale."""
        return round(100 * math.log(max(words, 1)) / math.log(self.longest), 2)

    def ticks(self) -> list[int]:
        return [tick for tick in (1, 3, 10, 30, 100, 300, 1000, 3000) if tick <= self.longest]

    def accuracy(self, findings: Findings) -> list[Line]:
        if findings.summary.metric != "label_accuracy":
            return []
        stated = {
            row["augmenter"]: Spread(float(row["mean"]) / 100, float(row["sd"]) / 100)
            for row in self.published("accuracy")
            if row["dataset"] == findings.name
        }
        lines = []
        for result in findings.summary.results:
            arm, leaky = result.arm.columns, findings.audit.get(result.arm)
            if arm == Columns(CLASSIFIER, arm.augmenter, int(bool(result.arm.transforms))):
                lines.append(
                    Line(
                        arm.augmenter,
                        stated.get(arm.augmenter),
                        Spread.of(leaky.scores["label_accuracy"]) if leaky else None,
                        Spread.of(result.scores),
                        fmean(leaky.scores["micro_f1"]) if leaky else None,
                        result.metrics["micro_f1"],
                        result.verdict,
                    )
                )
        return lines

    def filter_effects(self) -> list[FilterEffect]:
        """For each data set that the study also has under its name with `_unfiltered`."""
        stated = {row["dataset"]: row for row in self.published("filter")}
        baselines = {
            own.name: (result.score, receipt["seconds_per_fit"])
            for own in self.found
            for result in own.summary.results
            if result.arm.columns == Columns(CLASSIFIER)
            for receipt in own.receipts
            if receipt["stage"] == "train"
            and receipt["job"] == {"dataset": own.name, "classifier": CLASSIFIER}
        }
        return [
            FilterEffect(name, score - plain[0], plain[1] / seconds, stated.get(name, {}))
            for name, (score, seconds) in baselines.items()
            if (plain := baselines.get(name + UNFILTERED))
        ]


def _shapes(findings: Findings, published: list[dict[str, str]]) -> list[Shape]:
    """As in the paper, the cleaned data is filtered as a whole and lacks its short rows."""
    kept = np.flatnonzero(findings.admitted)
    fold_steps = by_scope(findings.settings.preprocessing or [])[1]
    texts, admitted, _ = run_steps(fold_steps, findings.texts, kept)
    cleaned = [texts[row] for row in kept[admitted[kept]]]
    stated = {r["stage"]: r for r in published if r["dataset"] == findings.name}
    shapes = []
    for stage, own in (("raw", findings.rows["text"].tolist()), ("cleaned", cleaned)):
        words = [text.split() for text in own]
        box = np.quantile(list(map(len, words)), [0, 0.25, 0.5, 0.75, 1]).tolist()
        ours = {
            "rows": len(words),
            "classes": len(findings.summary.quote.classes),
            "longest": int(box[-1]),
            "vocabulary": len({word for text in words for word in text}),
        }
        theirs = {key: int(stated[stage][key]) for key in ours} if stated else {}
        shapes.append(Shape(stage, ours, theirs, box))
    return shapes
