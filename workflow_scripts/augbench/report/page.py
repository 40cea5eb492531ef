"""Fills the report's templates. Everything that they are given is escaped."""

from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from augbench import __version__
from augbench.progress import duration
from augbench.report import (
    figures,
    haralabopoulos2021,
    kesgin2024,
    leakage,
    next_steps,
    wang2020,
    wording,
)
from augbench.report.findings import Findings
from augbench.study.schema import Study


def render(study: Study, found: Sequence[Findings], receipts: Sequence[dict[str, Any]]) -> str:
    templates = Environment(
        loader=PackageLoader("augbench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        percent=wording.percent, points=wording.points, duration=duration, count="{:,}".format
    )
    templates.globals.update(
        figures=figures, leakage=leakage, next_steps=next_steps, wording=wording
    )
    templates.globals.update(haralabopoulos=haralabopoulos2021, kesgin=kesgin2024, wang=wang2020)
    templates.globals.update(study=study, version=__version__)
    return templates.get_template("report.html").render(found=found, receipts=receipts)
