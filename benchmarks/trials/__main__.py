"""`python -m benchmarks.trials PAPER` runs a paper's studies and prints the tables of its page."""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import yaml

from augbench.cli.launch import QUIET, presets
from augbench.engines.cpus import cores
from augbench.papers import PAPERS
from augbench.storage import atomic
from augbench.study.loading import read_settings
from benchmarks.trials.results import Results

LATER = ("aggregate", "export")


def fit(study: dict, folder: Path, threads: int) -> None:
    """The tables need only the fits. `augbench run` on the study file adds the report."""
    atomic.write_text(file := folder / "study.yaml", yaml.safe_dump(study, sort_keys=False))
    options = ["--out", folder, f"--cores={threads}", "--", *QUIET, "--omit-from", *LATER]
    subprocess.run([sys.executable, "-m", "augbench", "run", file, *options], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paper", choices=PAPERS)
    parser.add_argument("studies", nargs="*", help="Run only these, and print no tables.")
    parser.add_argument("--out", type=Path, default=Path("results-trials"))
    parser.add_argument("--cores", type=int, default=cores())
    parser.add_argument("--tables", action="store_true", help="Print the tables of an earlier run.")
    given = parser.parse_args()
    trial, folder = import_module(f"benchmarks.trials.{given.paper}"), given.out / given.paper
    preset = read_settings(presets()[given.paper])
    for name in () if given.tables else given.studies or trial.STUDIES:
        study = preset | trial.STUDIES[name](preset, folder.absolute())
        fit(study, folder / name, given.cores)
    if not given.studies:
        trial.tables(**{name: Results(folder / name / "results") for name in trial.STUDIES})


if __name__ == "__main__":
    main()
