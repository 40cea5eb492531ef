"""The papers' contract: a section of the report, from a study's findings."""

import csv
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from augbench.experiment.summary import ArmScore
from augbench.report.findings import Findings
from augbench.study.schema import Study


@dataclass
class Paper:
    """The template section.html, beside a subclass's module, gets it as `tables`."""

    study: Study
    found: Sequence[Findings]

    @classmethod
    def _file(cls, name: str) -> Path:
        return Path(inspect.getfile(cls)).with_name(name)

    @classmethod
    def section(cls) -> str:
        return cls._file("section.html").read_text(encoding="utf-8")

    @classmethod
    def published(cls, table: str) -> list[dict[str, str]]:
        """The paper's own figures, as printed."""
        with cls._file(f"{table}.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def columns(self, findings: Findings, result: ArmScore) -> dict[str, float]:
        """What it adds to an arm's row of the leaderboard."""
        return {}
