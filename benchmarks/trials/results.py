"""Any two arms of a finished study compared, and the table of claims."""

import json
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augbench.corpus.labels import Metric
from augbench.experiment.analysis.intervals import Design, Estimate, Scores
from augbench.experiment.outcomes import load_outcomes
from augbench.report.numbers import points
from augbench.workflow import layout
from augbench.workflow.files import Files
from benchmarks.timing import row

#: An arm's name, such as `mlp + aeda, ccl`. Several stand for their mean.
Arms = str | list[str]


@dataclass(frozen=True)
class Results:
    folder: Path

    def arms(self, dataset: str) -> list[str]:
        return list(_loaded(self.folder, dataset)[1])

    def receipts(self, dataset: str) -> list[dict]:
        files = (self.folder / "receipts" / "train" / dataset).glob("*/*.json")
        return [json.loads(file.read_bytes()) for file in files]

    def design(self, dataset: str) -> Design:
        return _loaded(self.folder, dataset)[0]

    def scores(self, dataset: str, arms: Arms, metric: Metric = "accuracy") -> Scores:
        design, predictions = _loaded(self.folder, dataset)
        each = (astuple(design.scores(metric, predictions[own])) for own in np.atleast_1d(arms))
        return Scores(*(np.mean(parts, axis=0) for parts in zip(*each, strict=True)))

    def score(self, dataset: str, arm: str, metric: Metric = "accuracy") -> float:
        return float(self.scores(dataset, arm, metric).per_split.mean())

    def gain(
        self, dataset: str, arms: Arms, against: Arms, metric: Metric = "accuracy"
    ) -> Estimate:
        lead = self.scores(dataset, arms, metric) - self.scores(dataset, against, metric)
        return self.design(dataset).estimate(lead)


@cache
def _loaded(folder: Path, dataset: str) -> tuple[Design, dict[str, list[np.ndarray]]]:
    rows, splits = (own.format(dataset=dataset) for own in (layout.ROWS, layout.SPLITS))
    with chdir(folder):
        files = Files({"dataset": dataset}, frozenset([rows, splits]))
        design = Design.of(files.labels, files.splits)
    every = folder.glob(layout.OUTCOMES.format(dataset=dataset, classifier="*", augmenter="*"))
    outcomes = (pair for file in every for pair in load_outcomes(file).items())
    return design, {arm.columns.name: outcome.test for arm, outcome in outcomes}


def mean_of(gains: Sequence[Estimate]) -> Estimate:
    """Over these data sets, whose errors are independent. It says nothing of other data sets."""
    variances = np.square([gain.error for gain in gains])
    degrees = variances.sum() ** 2 / (variances**2 / [gain.degrees for gain in gains]).sum()
    mean = float(np.mean([gain.mean for gain in gains]))
    return Estimate(mean, variances.sum() ** 0.5 / len(gains), degrees)


def shown(gain: Estimate) -> str:
    return f"{points(gain.mean)} ({points(gain.low)} to {points(gain.high)})"


def percent(score: float) -> str:
    return f"{100 * score:.1f}"


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def gains(gain: Estimate) -> bool:
    return gain.low > 0


def loses(gain: Estimate) -> bool:
    return gain.high < 0


class Claim(NamedTuple):
    statement: str
    published: str
    ours: str
    held: bool


def print_claims(claims: Sequence[Claim]) -> None:
    heading("Claim", "Published", "Ours, with its 95% interval", "Outcome")
    for *cells, held in claims:
        row(*cells, "held" if held else "did not hold")
