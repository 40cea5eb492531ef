"""`augbench.run`: a study from Python."""

import html
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from pydantic_core import to_jsonable_python
from tqdm import tqdm

from augbench.common.errors import ERROR_PREFIX, UserError, first_line
from augbench.common.progress import PACE_VARIABLE
from augbench.corpus.settings import FILES
from augbench.corpus.writing import write_table
from augbench.export.model import Model
from augbench.export.runtime import text_list
from augbench.storage import atomic, paths
from augbench.workflow import layout

Location = str | PathLike[str]
Columns = str | int | Sequence[str | int]
WRITTEN = "# Written by augbench.run, which replaces it.\n"
_PROGRESS = re.compile(r"\[(\d+)/(\d+)\] (.*)")


@dataclass(frozen=True, repr=False)
class Result:
    """What a study found. In a notebook it shows its report."""

    #: The results folder.
    folder: Path
    #: The answer in plain words.
    verdict: str
    #: leaderboard.csv, with a row for each way of training.
    leaderboard: pd.DataFrame
    #: expected.csv, with a row for each data set's model.
    expected: pd.DataFrame
    #: report.html.
    page: str

    @cached_property
    def model(self) -> Model:
        """The exported model of a study of one data set."""
        if len(self.expected) > 1:
            raise UserError(
                f"Choose a data set's model with augbench.load, in {self.folder}/models."
            )
        return Model(self.folder / layout.MODEL.format(dataset=self.expected["dataset"][0]))

    def __repr__(self) -> str:
        return self.verdict

    def _repr_html_(self) -> str:
        frame = 'sandbox title="Report" style="width:100%;height:40rem;border:0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.page)}"></iframe>'


def run(
    data: pd.DataFrame | Mapping[str, Any] | Location,
    out: Location | None = None,
    *,
    text: Columns | None = None,
    label: Columns | None = None,
    quick: bool = False,
    test: pd.DataFrame | Location | None = None,
    unlabelled: pd.DataFrame | Iterable[str] | Location | None = None,
    progress: bool = True,
    **options: Any,
) -> Result:
    """Runs a study, as `augbench run` does, and returns its verdict, leaderboard and model.

    `data` is a DataFrame, a labelled file, a study file, a preset's name, or a study as a dict.
    Results go to `out`/results, and a second call does only what has changed. `text` and `label`
    name columns, which are found if left out. `quick` leaves out the fine-tuned encoder.
    `options` are the command's others, such as `group="customer"`, `time=False` or `cores=2`.
    Bad input raises `augbench.UserError`.
    """
    given: dict[str, Any] = {"text": text, "label": label, "test": test, "unlabelled": unlabelled}
    if unlabelled is not None and not isinstance(unlabelled, pd.DataFrame | str | PathLike):
        given["unlabelled"] = pd.DataFrame({"text": text_list(unlabelled)})
    folder = Path(out or "data-study")
    for name in ("test", "unlabelled"):
        if isinstance(given[name], pd.DataFrame):
            given[name] = _saved(given[name], folder / f"{name}.parquet")
    if isinstance(data, pd.DataFrame):
        data, out = _saved(data, folder / "data.parquet"), folder
    elif isinstance(data, Mapping):
        data, out = _saved_study(data, folder / "study.yaml"), out and folder
    flags = _flags(given | options | {"out": out, "quick": quick or None})
    printed = _command([*flags, re.sub("^-", "./-", str(data))], progress)
    results = Path(printed.rpartition("\nReport: ")[2].partition("\nModels: ")[0]).parent

    def table(name: str) -> pd.DataFrame:
        names = dict.fromkeys(("dataset", "classifier", "augmenter"), str)
        return pd.read_csv(results / name, dtype=names, keep_default_na=False, na_values="")

    verdict, page = ((results / own).read_text("utf-8") for own in (layout.VERDICT, layout.REPORT))
    result = Result(results, verdict, table(layout.LEADERBOARD), table(layout.EXPECTED), page)
    if len(result.expected) == 1:
        # Now, as another call may replace its folder.
        _ = result.model
    return result


def _saved(frame: pd.DataFrame, file: Path) -> Path:
    if file.exists() and b"augbench_format" not in (pq.read_schema(file).metadata or {}):
        raise UserError(f"{file} exists, and augbench did not write it. Give another `out`.")
    try:
        write_table(frame.rename(columns=str), file)
    except (pa.ArrowException, ValueError) as error:
        raise UserError(
            f"The DataFrame cannot be saved: {first_line(error)} Give each column a name of its "
            "own and one type, as with astype(str)."
        ) from None
    return file


def _saved_study(study: Mapping[str, Any], file: Path) -> Path:
    if file.exists() and not file.read_bytes().startswith(WRITTEN.encode()):
        raise UserError(f"{file} exists, and may hold your edits. Give another `out`.")
    settings = _anchored(to_jsonable_python(study))
    atomic.write_text(file, WRITTEN + yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))
    return file


def _anchored(value: Any, key: str = "") -> Any:
    """Paths in a dict start from the working directory, and those in a file from its folder."""
    if isinstance(value, dict):
        return {name: _anchored(own, name) for name, own in value.items()}
    if isinstance(value, list):
        return [_anchored(own, key) for own in value]
    if not isinstance(value, str):
        return value
    names_a_file = key in (*FILES, "output", "corpus", "file") or value.endswith(".py")
    may_name_one = key in ("encoder", "encoders", "model", "vectors", "translator")
    is_path = names_a_file or (may_name_one and Path(value).exists())
    return str(Path(value).expanduser().absolute()) if is_path else value


def _flags(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for key, value in options.items():
        name = key.replace("_", "-")
        if value is True:
            flags.append(f"--{name}")
        elif value is False:
            flags += {"day_first": ["--month-first"], "slurm": []}.get(key, [f"--no-{name}"])
        elif value is not None:
            flags += [
                f"--{name}={own}" for own in (value if isinstance(value, list | tuple) else [value])
            ]
    return flags


def _command(arguments: Sequence[str], progress: bool) -> str:
    """In a process of its own, as Snakemake changes the working directory and other such state."""
    own = {PACE_VARIABLE: "0.5", "PYTHONUTF8": "1", "TTY_COMPATIBLE": "0"}
    if paths.IN_CHECKOUT:
        known = filter(None, [str(paths.PACKAGE.parent), os.environ.get("PYTHONPATH")])
        own["PYTHONPATH"] = os.pathsep.join(known)
    command, said = [sys.executable, "-P", "-m", "augbench", "run", *arguments], []
    bar = tqdm(
        disable=not progress, leave=False, bar_format="{n}/{total_fmt} jobs, {elapsed} {desc}"
    )
    how: Any = {"stderr": subprocess.PIPE, "encoding": "utf-8", "errors": "replace"}
    with bar, TemporaryFile() as printed:
        with subprocess.Popen(command, stdout=printed, env=os.environ | own, **how) as child:
            try:
                for line in child.stderr or ():
                    if found := _PROGRESS.match(line):
                        bar.n, bar.total = int(found[1]), int(found[2])
                        bar.set_description_str(found[3])
                    else:
                        said.append(line)
                        if progress and ERROR_PREFIX not in "".join(said).lower():
                            bar.write(line.rstrip(), sys.stderr)
            except KeyboardInterrupt:
                # A notebook's interrupt may reach only this process.
                child.send_signal(signal.SIGINT)
                child.communicate()
                raise
        if child.returncode:
            message = re.split(f"(?im)^{ERROR_PREFIX}", "".join(said), maxsplit=1)[-1].strip()
            raise UserError(message)
        printed.seek(0)
        return printed.read().decode()
