"""A results folder belongs to one study, and to one run at a time."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from augbench.common.errors import UserError
from augbench.storage import atomic
from augbench.workflow import layout

MARKER, LOCK = ".augbench.json", ".lock"
FORMAT = 1
#: How `augbench run` tells the Snakefile of --out. Snakemake would parse a --config value.
OUTPUT_VARIABLE = "AUGBENCH_OUTPUT"
STUDY_VARIABLE = "AUGBENCH_STUDY"


def check_owner(output: Path, study_file: Path) -> None:
    """The folder must be new, this study's, or that of a study file that is gone."""
    fix = "Set another `output` in the study, or another --out."
    if (output / MARKER).is_file():
        owner = (output / json.loads((output / MARKER).read_bytes())["study"]).resolve()
        if owner.is_file() and owner != study_file.resolve():
            raise UserError(f"{output} holds the results of another study, {owner}. {fix}")
    elif output.is_file() or any(not file.name.startswith(".") for file in output.glob("*")):
        raise UserError(f"{output} holds files that augbench did not write. {fix}")


def distrust_unrecorded(output: Path) -> None:
    """Without its own record, as in a copied folder, Snakemake takes any output for current."""
    recorded = any(any(output.glob(f".snakemake/{kind}")) for kind in ("metadata/*", "*.db"))
    if not recorded and (output / "receipts").exists():
        # A run that has only just begun has no record yet either.
        with suppress(Timeout), FileLock(output / LOCK, blocking=False):
            shutil.rmtree(output / "receipts", ignore_errors=True)


def claim(output: Path, study_file: Path) -> FileLock:
    """Keep the lock for as long as the run lasts. It ends with the process, however that ends."""
    lock = FileLock(output / LOCK, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another run is at work in {output}. Wait for it to end.") from None
    owner = os.path.relpath(study_file.resolve(), output)
    atomic.write_json(output / MARKER, {"format": FORMAT, "study": owner})
    for draft in list(output.rglob(f"{atomic.DRAFT}*")):
        shutil.rmtree(draft, ignore_errors=True)
    return lock


def pin_study(digest: str, is_driver: bool) -> None:
    """A cluster's nodes read the study again, and must find what the driver planned."""
    if is_driver:
        os.environ[STUDY_VARIABLE] = digest
    elif os.environ.get(STUDY_VARIABLE, digest) != digest:
        raise UserError("The study, a plug-in or augbench changed during the run. Run it again.")


def closing_words(output: Path) -> str:
    verdict = (output / layout.VERDICT).read_text(encoding="utf-8")
    return f"\n{verdict}\nReport: {output / layout.REPORT}\nModels: {output / 'models'}"
