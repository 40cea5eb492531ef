"""`augbench run`: finds or writes the study file, and starts the workflow."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import regex
import yaml

from augbench.common.errors import UserError, interruption, some
from augbench.common.progress import MEGABYTE, say
from augbench.common.settings import checked
from augbench.corpus.settings import Reading
from augbench.engines import cpus, hardware
from augbench.engines.settings import MULTILINGUAL_ENCODER, STRONGER_ENCODER
from augbench.storage import atomic, paths
from augbench.study.loading import change_settings, load_study, read_settings
from augbench.workflow import layout
from augbench.workflow.folder import OUTPUT_VARIABLE, check_owner, closing_words
from augbench.workflow.reviews import Lists

STUDY_FILE, RESULTS = "study.yaml", "results"
QUIET = ("--logger", "augbench")


def presets() -> dict[str, Path]:
    return {file.stem: file for file in sorted((paths.WORKFLOW / "studies").glob("*.yaml"))}


def is_data(source: Path, encoding: str | None) -> bool:
    """Rather than a study. Rasa keeps its data in YAML too."""
    if source.suffix.lower() not in (".yaml", ".yml"):
        return True
    from augbench.corpus.formats.rasa import is_rasa

    return is_rasa(source, checked(Reading, "", encoding=encoding))


def data_name(data: Path) -> str:
    from augbench.corpus.formats.source import bare_name

    return data.resolve().name if data.is_dir() else bare_name(data).stem


def study_for_file(
    data: Path, out: Path, dataset: Mapping[str, Any], shared: Mapping[str, Any], quick: bool
) -> Path:
    """Writes `out`/study.yaml. An earlier one for the same file keeps its owner's edits."""
    file = out / STUDY_FILE
    if not data.exists():
        raise UserError(f"{data}: no such file. Check the path.")
    if out.resolve().is_relative_to(data.resolve()):
        raise UserError(f"{out} would be read as part of {data}. Give --out a folder outside it.")
    before = read_settings(file) if file.exists() else {}
    if before:
        settings = _with_options(before, file, data, dataset, shared)
    else:
        found, language = _inspect(data, dataset)
        name = regex.sub(r"[^\w.-]+", "_", data_name(data)).strip("._-")[:80] or "data"
        own = {"path": _path_from(out, data), **dataset, **found}
        settings = {"datasets": {name: own}, **_choices(language), **shared}
        if language != "en" and "encoder" not in shared:
            say(f"The texts are not all English, so the encoder is {settings['encoder']}.")
    study = load_study(settings, file)
    if "unlabelled" in dataset and not study.reads_unlabelled():
        raise UserError(
            f"--unlabelled needs `self_training`. Add it to the `augmenters` in {file}."
        )
    if not any(model.costly for model in study.classifiers):
        if not quick:
            say(f"Kept {file}, a quick study. For the full one, add `tuned` to its `classifiers`.")
    elif quick:
        listed = settings["classifiers"]
        pairs = zip(
            listed if isinstance(listed, list) else [listed], study.classifiers, strict=True
        )
        cheap = [given for given, model in pairs if not model.costly]
        settings["classifiers"] = cheap or ["blend"]
    if settings != before:
        check_owner(load_study(settings, file).output, file)
        if before:
            say(f"Set {some(change_settings(file, settings), 20)} in {file}.")
        else:
            atomic.write_text(file, yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))
    return file


def _choices(language: str) -> dict[str, Any]:
    """Those with a chance to gain, and the best known of the word edits that the language has."""
    english = language == "en"
    return {
        "augmenters": ["names", "self_training", "eda" if english else "aeda"],
        # Encoding the copies takes most of a quick study's time.
        "copies": [1],
        "classifiers": ["blend", "tuned"],
        "encoder": STRONGER_ENCODER if english else MULTILINGUAL_ENCODER,
    }


def _with_options(
    before: dict[str, Any],
    file: Path,
    data: Path,
    dataset: Mapping[str, Any],
    shared: Mapping[str, Any],
) -> dict[str, Any]:
    known = load_study(before, file).datasets
    name = next((key for key, own in known.items() if own.path == data.resolve()), "")
    if not name:
        raise UserError(f"{file} is a study of other data. Give another --out.")
    own = before["datasets"][name] | dict(dataset)
    settings = before | {"datasets": before["datasets"] | {name: own}}
    for key, value in shared.items():
        # A data set's own setting would overrule the study's.
        holder = own if own.get(key) is not None else settings
        if isinstance(holder.get(key), dict):
            value = holder[key] | (value if isinstance(value, dict) else {"model": value})
        holder[key] = value
    return settings


def _path_from(out: Path, data: Path) -> str:
    """Relative if the two are near each other, so that they can be moved together."""
    relative = Path(os.path.relpath(data.resolve(), out.resolve()))
    return str(relative if relative.parts.count("..") <= 1 else data.resolve())


def _inspect(data: Path, options: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The file's text and label columns, and its language."""
    from augbench.corpus.rows import read_rows
    from augbench.text.language import detect_language

    how = checked(Reading, "", **{k: v for k, v in options.items() if k in Reading.model_fields})
    rows = read_rows(data, how)
    say(
        f"{data}: {len(rows.frame):,} rows, text in column {rows.text!r}, labels in {rows.label!r}."
    )
    for note in (note for note in rows.notes if not note.startswith("Took the ")):
        say(note)
    language = options.get("language") or detect_language(rows.frame["text"].tolist())
    return {"text": rows.text, "label": rows.label}, language


def _default_profile() -> list[str]:
    """As flags, since Snakemake announces a profile even when told to be quiet."""
    profile = yaml.safe_load((paths.WORKFLOW / "profiles" / "default" / "config.yaml").read_bytes())
    flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in profile.items()]
    return ["--workflow-profile=none", *flags]


def find_study(source: Path) -> Path:
    """A preset's name stands for its file."""
    return source if source.exists() else presets().get(str(source), source)


def run_study(
    file: Path, out: Path | None, cores: int | None, slurm: bool, extra: Sequence[str]
) -> int:
    """Returns the exit status. With `extra` arguments, Snakemake's own output is shown."""
    if slurm and not find_spec("snakemake_executor_plugin_slurm"):
        raise UserError("--slurm needs `pip install snakemake-executor-plugin-slurm`.")
    if slurm and not shutil.which("sbatch"):
        raise UserError("--slurm needs SLURM's sbatch. Run this on the cluster's login node.")
    overrides = {"output": str((out / RESULTS).resolve())} if out else {}
    study = load_study(read_settings(file) | overrides, file)
    output = study.output
    check_owner(output, file)
    for name in study.datasets:
        # Here a fault gets a short message, which it would not inside Snakemake's plan.
        (lists := Lists(output, name)).reviews()
        for fault in lists.marked()[1]:
            say(fault)
    for reason in study.missing:
        say(reason)
    if slurm:
        place = ["--profile", str(paths.WORKFLOW / "profiles" / "slurm")]
        place += ["--cores", str(cores)] if cores else []
    else:
        place = ["--cores", str(cores := cores or cpus.cores())]
        if study.device != "cpu" and (jobs := hardware.gpu_jobs()):
            place.append(f"--resources=gpu={jobs}")
        elif study.device == "cuda":
            # Says now that there is no GPU, and not after the downloads.
            hardware.choose_device("cuda")
    costly = any(model.costly for model in study.classifiers)
    if costly and cores and not slurm and not (output / layout.VERDICT).exists():
        from augbench.cli.forecast import forecast

        for name in (name for name, own in study.datasets.items() if not own.catalog):
            say(f"{forecast(study, name, cores)} Leave out `tuned` (--quick) for a quicker answer.")
    _check_space(output)
    status = _snakemake(file, output, [*place, *(extra or QUIET)])
    if status:
        # A job cannot log that its log is full.
        _check_space(output)
    if status == 0 and not extra:
        print(closing_words(output))
    return status


def _check_space(output: Path) -> None:
    for folder in (output, paths.cache("downloads").parent):
        existing = next(own for own in (folder, *folder.parents) if own.exists())
        if shutil.disk_usage(existing).free < MEGABYTE:
            raise UserError(
                f"The disk that holds {folder} is full. Free some space, for example with "
                "`augbench cache --prune 30`, and run the same command again."
            )


def fetch_for(file: Path) -> int:
    """In a folder of its own, where no receipt can vouch for what was pruned since."""
    for reason in load_study(read_settings(file), file).missing:
        say(reason)
    with TemporaryDirectory() as folder:
        status = _snakemake(file, Path(folder), ["fetch", "--cores", "1", *QUIET])
    if status == 0:
        print(f"All that {file} needs is in {paths.cache('downloads').parent}.")
    return status


@contextmanager
def _noticing_ctrl_c() -> Iterator[None]:
    """Snakemake catches it, and ends as if a job had failed."""

    def notice(number: int, frame: Any) -> None:
        interruption.set()
        signal.default_int_handler(number, frame)

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    interruption.clear()
    signal.signal(signal.SIGINT, notice)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if interruption.is_set():
            raise KeyboardInterrupt


def _snakemake(file: Path, output: Path, arguments: Sequence[str]) -> int:
    """In this process, which has already imported half of what the Snakefile needs."""
    from snakemake.cli import main

    paths.pin_folders()
    os.environ[OUTPUT_VARIABLE] = str(output)
    where = ["--snakefile", paths.WORKFLOW / "Snakefile", "--directory", output]
    # --configfile takes any number of files, so it must not come just before a target.
    options = ["--configfile", file.absolute(), *where, *_default_profile(), *arguments]
    try:
        with chdir(Path.cwd()), _noticing_ctrl_c():
            main(list(map(str, options)))
    except SystemExit as end:
        # The Snakefile ends with a message, and Snakemake with a status.
        if isinstance(end.code, str):
            raise
        return end.code or 0
    finally:
        cancel_timers()
    return 0


def cancel_timers() -> None:
    """Snakemake's rate limiter leaves some, for which the exit would wait a second.

    No option turns the limiter off, or gives it a span under a second.
    """
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
