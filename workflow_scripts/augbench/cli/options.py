"""The options that commands share, and the settings that they stand for."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from augbench.common.errors import UserError

if TYPE_CHECKING:
    from augbench.corpus.settings import Reading

Text = Annotated[
    list[str] | None,
    Option(metavar="COL", help="Text column: name or 0-based number. Repeat to join."),
]
Label = Annotated[
    list[str] | None,
    Option(metavar="COL", help="Label column. Repeat for a column of 0 and 1 per label."),
]
LabelSeparator = Annotated[str | None, Option(help="What stands between a row's labels.")]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the file has a header.")
]
Separator = Annotated[str | None, Option(help="One character, 'tab' or 'none'.")]
Quote = Annotated[str | None, Option(help="What stands around a cell: \", ' or none.")]
Encoding = Annotated[str | None, Option(help="If not UTF-8 or UTF-16, such as cp1252.")]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook, or the file in a zip.")]
Pattern = Annotated[
    str | None, Option(help="For lines that are no table: a regex with named groups.")
]
Language = Annotated[str | None, Option(help="Two-letter code. Detected by default.")]
Setting = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting of the method.")
]
Output = Annotated[Path, Option(help="A .csv, .tsv, .jsonl, .parquet or .xlsx file.")]
Force = Annotated[
    bool, Option("--force", help="Replace --out even if this command did not write it.")
]


def given(**options: Any) -> dict[str, Any]:
    found = {k: list(v) if isinstance(v, tuple) else v for k, v in options.items()}
    found = {key: value for key, value in found.items() if value not in (None, [])}
    return found | {key: found[key][0] for key in ("text", "label") if len(found.get(key, ())) == 1}


def options_of(settings: type["Reading"], context: typer.Context) -> dict[str, Any]:
    """The command's options that are also keys of these settings."""
    return given(**{k: v for k, v in context.params.items() if k in settings.model_fields})


def method_settings(pairs: list[str] | None, protect: list[str] | None = None) -> dict[str, Any]:
    found = given(protect=protect)
    for pair in pairs or []:
        key, sign, value = pair.partition("=")
        if not sign:
            raise UserError(f"--set {pair} has no value. Write it as in --set rate=0.2.")
        if key in ("name", "id"):
            raise UserError(f"--set {key} does nothing here. --method chooses the method.")
        if key in found:
            raise UserError(f"The setting {key!r} is given twice. Give it once.")
        found[key] = value
    return found


def reading(context: typer.Context, *files: Path) -> "Reading":
    from augbench.common.settings import checked
    from augbench.corpus.formats import check_options
    from augbench.corpus.settings import Reading

    how = checked(Reading, "", **options_of(Reading, context))
    check_options(how, *files)
    return how


def check_output(
    out: Path | None, force: bool, is_own: Callable[[list[str]], bool], *inputs: Path
) -> None:
    """`is_own` tells the command's earlier output by its columns."""
    from augbench.corpus.writing import check_replaceable, check_target

    if out is None:
        if force:
            raise UserError("--force goes with --out.")
        return
    check_target(out, *inputs)
    if not force:
        check_replaceable(out, is_own)
