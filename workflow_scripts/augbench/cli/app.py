"""The command line. Commands import what they need when they run, so that --help is instant."""

import atexit
import gc
import io
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from augbench import __version__
from augbench.cli.command import Command
from augbench.cli.options import (
    Encoding,
    Force,
    Header,
    Label,
    LabelSeparator,
    Language,
    Output,
    Pattern,
    Quote,
    Separator,
    Setting,
    Sheet,
    Text,
    check_output,
    given,
    method_settings,
    options_of,
    reading,
)
from augbench.common.errors import UserError, exit_with_message, some

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

# Apart from 1 for bad input and 2 for bad options.
LEAKS_FOUND = 3


def _show_version(asked: bool) -> None:
    if asked:
        print(f"augbench {__version__}")
        raise typer.Exit


@app.callback()
def _top(version: Annotated[bool, Option("--version", callback=_show_version)] = False) -> None:
    """Does text augmentation help on your data? A verdict, the augmented rows and a model."""


@app.command(cls=Command)
def run(
    context: typer.Context,
    source: Annotated[
        Path, Argument(help="A labelled file or folder, a study (.yaml) or a preset's name.")
    ],
    snakemake_args: Annotated[
        list[str] | None, Argument(help="After --, passed to Snakemake.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Results go to DIR/results.")] = None,
    text: Text = None,
    label: Label = None,
    label_separator: LabelSeparator = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="Rows that share it stay together.")
    ] = None,
    time: Annotated[
        str | None, Option(metavar="COL", help="Dates, to test on the newest rows too.")
    ] = None,
    no_time: Annotated[bool, Option("--no-time", help="Ignore the file's dates.")] = False,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    test: Annotated[Path | None, Option(help="A file of test rows, in place of folds.")] = None,
    unlabelled: Annotated[
        Path | None, Option(help="A file of texts without labels, to learn from too.")
    ] = None,
    sample: Annotated[int | None, Option(help="Use this many rows.")] = None,
    folds: Annotated[int | None, Option(help="Folds of cross-validation.  [default: 5]")] = None,
    encoder: Annotated[str | None, Option(help="A hub name or a folder.")] = None,
    language: Language = None,
    header: Header = None,
    separator: Separator = None,
    quote: Quote = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    pattern: Pattern = None,
    seed: int | None = None,
    quick: Annotated[bool, Option("--quick", help="Leave out the fine-tuned encoder.")] = False,
    cores: Annotated[int | None, Option(min=1, help="By default all.")] = None,
    slurm: Annotated[bool, Option("--slurm", help="Submit the jobs to a cluster.")] = False,
) -> None:
    """Study a labelled file: verdict, report, augmented rows and a model."""
    from augbench.cli import launch
    from augbench.corpus.settings import Origin
    from augbench.workflow.machine import check_system

    check_system()
    others = {"test": test, "unlabelled": unlabelled}
    dataset = options_of(Origin, context) | {k: str(f.resolve()) for k, f in others.items() if f}
    if no_time:
        if time is not None or day_first is not None:
            raise UserError("--no-time ignores the dates. Leave out the other options for them.")
        dataset["time"] = False
    if test and folds:
        raise UserError("--test takes the place of --folds. Leave one of them out.")
    if encoder and Path(encoder).exists():
        encoder = str(Path(encoder).resolve())
    evaluation = None if folds is None else {"folds": folds}
    shared = given(evaluation=evaluation, encoder=encoder, seed=seed)
    if (preset := launch.find_study(source)) != source:
        source, out = preset, out or Path(f"{source}-study")
    if launch.is_data(source, encoding):
        reading(context, source, *filter(None, [test]))
        out = out or Path(f"{launch.data_name(source)}-study")
        source, out = launch.study_for_file(source, out, dataset, shared, quick), None
    elif keys := [*dataset, *shared, *["classifiers"] * quick]:
        raise UserError(f"With a study file, set {some(keys)} in {source} itself.")
    raise typer.Exit(launch.run_study(source, out, cores, slurm, snakemake_args or []))


@app.command(cls=Command)
def augment(
    context: typer.Context,
    source: Annotated[Path, Argument(help="A file of texts, with or without labels.")],
    out: Output,
    method: Annotated[
        list[str],
        Option(help="See `augbench list`, or a plug-in's file. Several are applied in turn."),
    ] = ["aeda"],  # noqa: B006
    copies: int = 3,
    setting: Setting = None,
    protect: Annotated[
        list[str] | None, Option(metavar="REGEX", help="Never edit its matches.")
    ] = None,
    seed: int = 0,
    text: Text = None,
    label: Label = None,
    label_separator: LabelSeparator = None,
    language: Language = None,
    header: Header = None,
    separator: Separator = None,
    quote: Quote = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    pattern: Pattern = None,
    force: Force = False,
) -> None:
    """Write artificial rows for a file, without a study."""
    from augbench.cli.augment import augment_file
    from augbench.common.settings import checked
    from augbench.corpus.rows import BOOKKEEPING
    from augbench.corpus.settings import Origin

    how, settings = reading(context, source), method_settings(setting, protect)
    checked(Origin, "", language=language)
    columns = {"text", "label", *BOOKKEEPING}
    check_output(out, force, lambda own: {"source_id", "copy"} < set(own) <= columns, source)
    print(*augment_file(source, out, how, method, copies, seed, language, settings), sep="\n")


@app.command(cls=Command)
def predict(
    context: typer.Context,
    model: Annotated[Path, Argument(help="An exported model's folder.")],
    source: Annotated[Path, Argument(help="A file of texts.")],
    out: Output,
    min_accuracy: Annotated[
        float | None,
        Option(metavar="SHARE", help="Add `accepted` for the answers that reach it, such as 0.95."),
    ] = None,
    text: Text = None,
    header: Header = None,
    separator: Separator = None,
    quote: Quote = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    pattern: Pattern = None,
    force: Force = False,
) -> None:
    """Add the columns `prediction` and `probability` to a file."""
    from augbench.cli.predict import ADDED, predict_file

    how = reading(context, source)
    check_output(
        out, force, lambda own: ADDED[:2] == tuple(own[-2:]) or tuple(own[-3:]) == ADDED, source
    )
    print(*predict_file(model, source, out, how, min_accuracy), sep="\n")


@app.command(cls=Command)
def leaks(
    context: typer.Context,
    train: Annotated[Path, Argument(help="The training texts, artificial ones included.")],
    test: Annotated[Path, Argument(help="The test texts.")],
    out: Annotated[Path | None, Option(help="Write the pairs here, and print only a few.")] = None,
    text: Text = None,
    header: Header = None,
    separator: Separator = None,
    quote: Quote = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    pattern: Pattern = None,
    force: Force = False,
) -> None:
    """List test rows that have a twin in training. Fails if there are any."""
    from augbench.cli.leaks import leaks_between

    how = reading(context, train, test)
    check_output(
        out, force, lambda own: {"train_text", "test_text", "kind"} < set(own), train, test
    )
    count, lines = leaks_between(train, test, out, how)
    print(*lines, sep="\n")
    raise typer.Exit(LEAKS_FOUND if count else 0)


@app.command(cls=Command)
def check(
    plugin: Annotated[str, Argument(help="A plug-in's .py file.")], setting: Setting = None
) -> None:
    """Check an augmenter against the contract that all must keep."""
    from augbench.api import text_augmenter
    from augbench.transforms.augmenters.contract import COPIES, checked

    options = ["--method", plugin, *(f"--set={pair}" for pair in setting or [])]
    failed = False
    for demand, fault in checked(text_augmenter(plugin, COPIES, method_settings(setting)), options):
        print(f"FAILED  {demand}: {fault}" if fault else f"ok      {demand}")
        failed |= bool(fault)
    raise typer.Exit(failed)


@app.command(cls=Command)
def fetch(study: Annotated[Path, Argument(help="A study (.yaml) or a preset's name.")]) -> None:
    """Download all that a study needs, so that its jobs need no network."""
    from augbench.cli import launch
    from augbench.workflow.machine import check_system

    check_system()
    raise typer.Exit(launch.fetch_for(launch.find_study(study)))


@app.command(cls=Command)
def cache(
    prune: Annotated[
        float | None, Option(min=0, metavar="DAYS", help="Remove what was not used for this long.")
    ] = None,
) -> None:
    """Show the cache's sizes, and prune it."""
    from augbench.storage import pruning as cache

    print(*([] if prune is None else [cache.prune(prune)]), *cache.overview(), sep="\n")


@app.command("list", cls=Command)
def list_choices() -> None:
    """Show the augmenters, classifiers, steps, sequences, data sets and presets."""
    from augbench.classifiers import CLASSIFIERS
    from augbench.classifiers.sequences import SEQUENCES
    from augbench.cli import launch
    from augbench.storage.downloads.catalog import datasets
    from augbench.text.steps import STEPS
    from augbench.transforms.augmenters import AUGMENTERS

    sections = {
        "Augmenters": {name: method.summary() for name, method in AUGMENTERS.items()},
        "Classifiers": {name: method.summary() for name, method in CLASSIFIERS.items()},
        "Preprocessing": {name: method.summary() for name, method in STEPS.items()},
        "Sequences": {name: sequence.summary for name, sequence in SEQUENCES.items()},
        "Data sets": {name: entry.about for name, entry in datasets().items()},
        "Presets": {
            name: file.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
            for name, file in launch.presets().items()
        },
    }
    for title, choices in sections.items():
        if choices:
            width = max(map(len, choices)) + 2
            lines = (f"  {name:{width}}{about}" for name, about in choices.items())
            print(title, *lines, "", sep="\n")


def main() -> None:
    # The collector would walk the libraries' objects again and again while they are imported.
    gc.set_threshold(100_000)
    # And once more at the exit.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label that the terminal cannot show must not fail a finished run.
        sys.stdout.reconfigure(errors="backslashreplace")
    with exit_with_message():
        app(prog_name="augbench")
