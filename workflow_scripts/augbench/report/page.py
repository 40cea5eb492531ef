"""Fills the report's templates. Everything that they are given is escaped."""

import re
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from augbench import __version__
from augbench.common.progress import duration
from augbench.report import (
    figures,
    leakage,
    next_steps,
    numbers,
    peeking,
    robustness,
    serving,
    wording,
)
from augbench.report.bench import Bench
from augbench.report.findings import Findings
from augbench.study.schema import Study


def _with_code(text: str) -> Markup:
    """The terminal's backticks, as markup. All else is escaped."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


def render(
    study: Study,
    found: Sequence[Findings],
    receipts: Sequence[dict[str, Any]],
    bench: Bench,
    section: str = "",
    tables: object = None,
) -> str:
    """`section` is the text of one more template, which gets the `tables`."""
    templates = Environment(
        loader=PackageLoader("augbench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        percent=numbers.percent, points=numbers.points, duration=duration, count="{:,}".format
    )
    templates.filters.update(code=_with_code)
    templates.globals.update(
        figures=figures, leakage=leakage, next_steps=next_steps, peeking=peeking, wording=wording
    )
    templates.globals.update(
        numbers=numbers, robustness=robustness, serving=serving, study=study, version=__version__
    )
    given = {"section": templates.from_string(section), "tables": tables, "bench": bench}
    return templates.get_template("report.html").render(found=found, receipts=receipts, **given)
