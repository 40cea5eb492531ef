"""The command line. Commands import what they need when they run, so that --help is instant."""

import atexit
import gc
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from augbench import __version__
from augbench.errors import UserError, exit_with_message, some

if TYPE_CHECKING:
    from augbench.corpus.settings import Reading

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

# Apart from 1 for bad input and 2 for bad options.
LEAKS_FOUND = 3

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
Encoding = Annotated[str | None, Option(help="If not UTF-8 or UTF-16, such as cp1252.")]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook.")]
Pattern = Annotated[
    str | None, Option(help="For lines that are no table: a regex with named groups.")
]
Language = Annotated[str | None, Option(help="Two-letter code. Detected by default.")]
Setting = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting of the method.")
]
Output = Annotated[Path, Option(help="A .csv, .tsv, .jsonl, .parquet or .xlsx file.")]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"augbench {__version__}")
        raise typer.Exit


@app.callback()
def _top(version: Annotated[bool, Option("--version", callback=_show_version)] = False) -> None:
    """Does text augmentation help on your data? A verdict, the augmented rows and a model."""


def _given(**options: Any) -> dict[str, Any]:
    given = {k: list(v) if isinstance(v, tuple) else v for k, v in options.items()}
    given = {key: value for key, value in given.items() if value not in (None, [])}
    return given | {key: given[key][0] for key in ("text", "label") if len(given.get(key, ())) == 1}


def _options_of(settings: type["Reading"], context: typer.Context) -> dict[str, Any]:
    """The command's options that are also keys of these settings."""
    return _given(**{k: v for k, v in context.params.items() if k in settings.model_fields})


def _settings(pairs: list[str] | None) -> dict[str, Any]:
    return dict(pair.partition("=")[::2] for pair in pairs or [])


def _reading(context: typer.Context) -> "Reading":
    from augbench.corpus.settings import Reading
    from augbench.settings import checked

    return checked(Reading, "", **_options_of(Reading, context))


@app.command()
def run(
    context: typer.Context,
    source: Annotated[Path, Argument(help="A labelled file, a study (.yaml) or a preset's name.")],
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
    sample: Annotated[int | None, Option(help="Use this many rows.")] = None,
    folds: Annotated[int | None, Option(help="Folds of cross-validation.  [default: 5]")] = None,
    encoder: Annotated[str | None, Option(help="A hub name or a folder.")] = None,
    language: Language = None,
    header: Header = None,
    separator: Separator = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    pattern: Pattern = None,
    seed: int | None = None,
    quick: Annotated[bool, Option("--quick", help="Leave out the fine-tuned encoder.")] = False,
    cores: Annotated[int | None, Option(min=1, help="By default all.")] = None,
    slurm: Annotated[bool, Option("--slurm", help="Submit the jobs to a cluster.")] = False,
) -> None:
    """Study a labelled file: verdict, report, augmented rows and a model."""
    from augbench import launch
    from augbench.corpus.settings import Origin

    dataset = _options_of(Origin, context) | _given(test=test and str(test.resolve()))
    if no_time:
        if time is not None or day_first is not None:
            raise UserError("--no-time ignores the dates. Leave out the other options for them.")
        dataset["time"] = False
    if encoder and Path(encoder).exists():
        encoder = str(Path(encoder).resolve())
    evaluation = None if folds is None else {"folds": folds}
    shared = _given(evaluation=evaluation, encoder=encoder, seed=seed)
    if (preset := launch.find_study(source)) != source:
        source, out = preset, out or Path(f"{source}-study")
    if source.suffix.lower() not in (".yaml", ".yml"):
        source = launch.study_for_file(
            source, out or Path(f"{source.stem}-study"), dataset, shared, quick
        )
        out = None
    elif keys := [*dataset, *shared, *["classifiers"] * quick]:
        raise UserError(f"With a study file, set {some(keys)} in {source} itself.")
    raise typer.Exit(launch.run_study(source, out, cores, slurm, snakemake_args or []))


@app.command()
def augment(
    context: typer.Context,
    source: Annotated[Path, Argument(help="A file of texts, with or without labels.")],
    out: Output,
    method: Annotated[str, Option(help="See `augbench list`, or a plug-in's file.")] = "aeda",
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
    encoding: Encoding = None,
    sheet: Sheet = None,
    pattern: Pattern = None,
) -> None:
    """Write artificial rows for a file, without a study."""
    from augbench.commands.augment import augment_file

    how = _reading(context)
    settings = _settings(setting) | _given(protect=protect)
    print(*augment_file(source, out, how, method, copies, seed, language, settings), sep="\n")


@app.command()
def predict(
    context: typer.Context,
    model: Annotated[Path, Argument(help="An exported model's folder.")],
    source: Annotated[Path, Argument(help="A file of texts.")],
    out: Output,
    text: Text = None,
    header: Header = None,
    separator: Separator = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    pattern: Pattern = None,
) -> None:
    """Add the columns `prediction` and `probability` to a file."""
    from augbench.commands.predict import predict_file

    how = _reading(context)
    print(*predict_file(model, source, out, how), sep="\n")


@app.command()
def leaks(
    context: typer.Context,
    train: Annotated[Path, Argument(help="The training texts, artificial ones included.")],
    test: Annotated[Path, Argument(help="The test texts.")],
    out: Annotated[Path | None, Option(help="Write the pairs here, and print only a few.")] = None,
    text: Text = None,
    header: Header = None,
    separator: Separator = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    pattern: Pattern = None,
) -> None:
    """List test rows that have a twin in training. Fails if there are any."""
    from augbench.commands.leaks import leaks_between

    count, lines = leaks_between(train, test, out, _reading(context))
    print(*lines, sep="\n")
    raise typer.Exit(LEAKS_FOUND if count else 0)


@app.command()
def check(
    plugin: Annotated[str, Argument(help="A plug-in's .py file.")], setting: Setting = None
) -> None:
    """Check an augmenter against the contract that all must keep."""
    from augbench.api import text_augmenter
    from augbench.augmenters.contract import COPIES, checked

    options = ["--method", plugin, *(f"--set={pair}" for pair in setting or [])]
    failed = False
    for demand, fault in checked(text_augmenter(plugin, COPIES, _settings(setting)), options):
        print(f"FAILED  {demand}: {fault}" if fault else f"ok      {demand}")
        failed |= bool(fault)
    raise typer.Exit(failed)


@app.command()
def fetch(study: Annotated[Path, Argument(help="A study (.yaml) or a preset's name.")]) -> None:
    """Download all that a study needs, so that its jobs need no network."""
    from augbench import launch

    raise typer.Exit(launch.fetch_for(launch.find_study(study)))


@app.command()
def cache(
    prune: Annotated[
        float | None, Option(min=0, metavar="DAYS", help="Remove what was not used for this long.")
    ] = None,
) -> None:
    """Show the cache's sizes, and prune it."""
    from augbench import cache

    print(*([] if prune is None else [cache.prune(prune)]), *cache.overview(), sep="\n")


@app.command("list")
def list_choices() -> None:
    """Show the augmenters, classifiers, steps, sequences, data sets and presets."""
    from augbench import launch
    from augbench.augmenters import AUGMENTERS
    from augbench.classifiers import CLASSIFIERS
    from augbench.corpus.steps import STEPS
    from augbench.downloads.catalog import datasets
    from augbench.sequences import SEQUENCES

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
            print(title, *(f"  {name:22}{about}" for name, about in choices.items()), "", sep="\n")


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
