"""Kesgin and Amasyali's (2024) tables from our runs, with the published figures beside them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from augbench.classifiers.sequences import SEQUENCES
from augbench.experiment.analysis.verdicts import HELPS, HURTS, LEVEL
from augbench.experiment.summary import ArmScore
from augbench.papers.base import Paper
from augbench.papers.kesgin2024.significance import signed_confidence
from augbench.report.findings import Findings
from augbench.study.arms import VANILLA, Arm
from augbench.study.schema import NONE, TWICE_REAL
from augbench.transforms.augmenters.duplicate import DUPLICATE

CLASSIFIER = "mlp"


def _arm(row: dict[str, str]) -> Arm:
    return Arm(
        CLASSIFIER, row["augmenter"], int(row["copies"]), float(row["keep"]), row["sequence"]
    )


class Tally(NamedTuple):
    wins: int
    losses: int

    def __str__(self) -> str:
        return f"{self.wins}–{self.losses}"


class Line(NamedTuple):
    arm: Arm
    against: Arm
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
        self.ids = [augmenter.id for augmenter in self.study.augmenters]
        self.tallies = {
            (_arm(row), Arm(CLASSIFIER, sequence=row["against"])): Tally(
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

    def line(self, arm: Arm, against: Arm | None = None) -> Line | None:
        against = against or arm.baseline
        signed = {n: s for n in self.results if (s := self.signed(n, arm, against)) is not None}
        if not signed:
            return None
        ours = Tally(*(sum(side * s > 1 - LEVEL for s in signed.values()) for side in (1, -1)))
        verdicts = [self.results[name][arm].verdict for name in signed]
        calibrated = Tally(verdicts.count(HELPS), verdicts.count(HURTS))
        gain = fmean(self.results[n][arm].score - self.results[n][against].score for n in signed)
        stated = self.tallies.get((arm, against))
        return Line(
            arm, against, ours, stated, calibrated if against == arm.baseline else None, gain
        )

    def _lines(self, arms: Iterable[Arm]) -> list[Line]:
        return [line for arm in arms if (line := self.line(arm))]

    def by_rate(self) -> list[Line]:
        ids = [DUPLICATE, *self.ids]
        arms = [Arm(CLASSIFIER, name, n) for name in ids for n in self.study.copies]
        return self._lines([Arm(CLASSIFIER, TWICE_REAL), *arms])

    def filtered(self) -> list[Line]:
        shares = [keep for keep in self.study.keep if keep < 1]
        return self._lines(
            Arm(CLASSIFIER, name, n, keep)
            for name in self.ids
            for n in self.study.copies
            for keep in shares
        )

    @cached_property
    def sequences(self) -> list[Line]:
        """All at one copy and unfiltered, where the paper shows each sequence's best three."""
        return self._lines(
            Arm(CLASSIFIER, name, int(name != NONE), 1.0, sequence)
            for sequence in SEQUENCES
            for name in (NONE, DUPLICATE, *self.ids)
            if (name, sequence) != (NONE, VANILLA)
        )

    def against_ccl(self) -> list[Line]:
        arms = [
            Arm(CLASSIFIER, name, 1, 1.0, order) for order in ("ccl", "mccl") for name in self.ids
        ]
        return [line for arm in arms if (line := self.line(arm, Arm(CLASSIFIER, sequence="ccl")))]

    def heatmap(self) -> list[tuple[Arm, list[Cell]]]:
        """The paper's rows, and the curricula without augmentation."""
        stated = {
            (_arm(row), row["dataset"]): float(row["signed"]) for row in self.published("heatmap")
        }
        shown = {arm for arm, _ in stated}
        arms = [
            line.arm for line in self.sequences if line.arm in shown or line.arm.augmenter == NONE
        ]
        return [
            (
                arm,
                [
                    Cell(self.signed(n, arm, arm.baseline), stated.get((arm, n)))
                    for n in self.results
                ],
            )
            for arm in arms
        ]

    def times(self) -> list[tuple[str, float, str | None]]:
        """Each augmenter's mean seconds per 1,000 copies, and the paper's milliseconds."""
        stated = {row["augmenter"]: row["milliseconds"] for row in self.published("times")}
        costs: dict[str, list[float]] = {}
        for augmented in (own for findings in self.found for own in findings.augmented):
            if (cost := augmented.receipt.get("seconds_per_1000")) is not None:
                costs.setdefault(augmented.method.id, []).append(cost)
        rows = [(name, fmean(own), stated.get(name)) for name, own in costs.items()]
        return sorted(rows, key=lambda row: -row[1])
