"""Kesgin and Amasyali's (2024) tables from our runs, with the published figures beside them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from augbench.classifiers.sequences import SEQUENCES, Schedule
from augbench.experiment.analysis.verdicts import HELPS, HURTS, LEVEL
from augbench.experiment.summary import ArmScore
from augbench.papers.base import Paper
from augbench.papers.kesgin2024.significance import signed_confidence
from augbench.report.findings import Findings
from augbench.study.arms import Arm, Columns

CLASSIFIER = "mlp"


def _columns(row: dict[str, str]) -> Columns:
    sizes = int(row["copies"]), float(row["keep"])
    return Columns(CLASSIFIER, row["augmenter"], *sizes, row["sequence"])


class Tally(NamedTuple):
    wins: int
    losses: int

    @classmethod
    def of(cls, signed: Collection[float]) -> "Tally":
        """By the paper's test, from each data set's `signed_confidence`."""
        return cls(*(sum(side * own > 1 - LEVEL for own in signed) for side in (1, -1)))

    def __str__(self) -> str:
        return f"{self.wins}–{self.losses}"


class Line(NamedTuple):
    arm: Arm
    #: By the paper's test.
    ours: Tally
    published: Tally | None
    #: `helps` against `hurts`. Only against the baseline.
    calibrated: Tally | None
    gain: float


class Cell(NamedTuple):
    ours: float | None
    published: float | None


@dataclass
class Kesgin2024(Paper):
    def __post_init__(self) -> None:
        self.results = {f.name: {r.arm: r for r in f.summary.results} for f in self.found}
        every = dict.fromkeys(arm for own in self.results.values() for arm in own)
        self.arms = [arm for arm in every if arm.classifier.id == CLASSIFIER]
        self.tallies = {
            (_columns(row), Columns(CLASSIFIER, sequence=row["against"])): Tally(
                int(row["wins"]), int(row["losses"])
            )
            for row in self.published("wins")
        }

    def columns(self, findings: Findings, result: ArmScore) -> dict[str, float]:
        baseline = findings.summary.result(result.arm.baseline)
        return {"signed_confidence": signed_confidence(result.scores, baseline.scores)}

    def signed(self, dataset: str, arm: Arm, against: Arm) -> float | None:
        own = self.results[dataset]
        if arm not in own or against not in own:
            return None
        return signed_confidence(own[arm].scores, own[against].scores)

    def line(self, arm: Arm, against: Arm) -> Line | None:
        signed = {n: s for n in self.results if (s := self.signed(n, arm, against)) is not None}
        if not signed:
            return None
        ours = Tally.of(signed.values())
        verdicts = [self.results[name][arm].verdict for name in signed]
        calibrated = Tally(verdicts.count(HELPS), verdicts.count(HURTS))
        gain = fmean(self.results[n][arm].score - self.results[n][against].score for n in signed)
        stated = self.tallies.get((arm.columns, against.columns))
        return Line(arm, ours, stated, calibrated if against.is_baseline else None, gain)

    def _lines(self, arms: Iterable[Arm]) -> list[Line]:
        return [line for arm in arms if (line := self.line(arm, arm.baseline))]

    def by_rate(self) -> list[Line]:
        plain = [arm for arm in self.arms if len(arm.transforms) == 1 and arm.schedule.is_plain]
        return self._lines(plain)

    def filtered(self) -> list[Line]:
        return self._lines(a for a in self.arms if a.columns.keep < 1 and a.schedule.is_plain)

    @cached_property
    def sequences(self) -> list[Line]:
        """All at one copy and unfiltered, where the paper shows each sequence's best three."""
        usual = [arm for arm in self.arms if arm.columns[2:4] == (int(bool(arm.transforms)), 1)]
        usual.sort(key=lambda arm: list(SEQUENCES).index(arm.schedule.sequence))
        return self._lines(arm for arm in usual if not arm.is_baseline)

    def against_ccl(self) -> list[Line]:
        cyclical = [own.arm for own in self.sequences if not own.arm.schedule.order.phases]
        ccl = Schedule(sequence="ccl")
        lines = (self.line(a, Arm(a.classifier, schedule=ccl)) for a in cyclical if a.is_candidate)
        return list(filter(None, lines))

    def heatmap(self) -> list[tuple[Columns, list[Cell]]]:
        """The paper's rows, and the curricula without augmentation."""
        printed = self.published("heatmap")
        stated = {(_columns(row), row["dataset"]): float(row["signed"]) for row in printed}
        shown, found = {columns for columns, _ in stated}, []
        for arm in (line.arm for line in self.sequences):
            if arm.columns in shown or not arm.transforms:
                ours = {name: self.signed(name, arm, arm.baseline) for name in self.results}
                cells = [Cell(own, stated.get((arm.columns, name))) for name, own in ours.items()]
                found.append((arm.columns, cells))
        return found

    def times(self) -> list[tuple[str, float, str | None]]:
        """Each augmenter's mean seconds per 1,000 copies, and the paper's milliseconds."""
        stated = {row["augmenter"]: row["milliseconds"] for row in self.published("times")}
        costs: dict[str, list[float]] = {}
        for augmented in (own for findings in self.found for own in findings.augmented):
            if (cost := augmented.receipt.get("seconds_per_1000")) is not None:
                costs.setdefault(augmented.method.id, []).append(cost)
        rows = [(name, fmean(own), stated.get(name)) for name, own in costs.items()]
        return sorted(rows, key=lambda row: -row[1])
