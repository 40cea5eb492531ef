"""The environment in which rules run their stage."""

import os
import shlex
import sys
from pathlib import Path

from augbench import paths

STAGE = '"$PYTHON" -P -m augbench.stages {params.spec:q} {output.receipt:q} >{log:q} 2>&1'
#: In the results folder. It holds a link to the package, and nothing else.
CODE = Path(".snakemake", "code")


def variables(in_conda: bool, output: Path) -> dict[str, str]:
    """Jobs run the driver's augbench, even in an environment of their own."""
    # An installed package's folder would bring the driver's libraries into a conda environment.
    folders = [output / CODE] if in_conda else [paths.PACKAGE.parent] * paths.IN_CHECKOUT
    folders += map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    return {
        "PYTHONPATH": os.pathsep.join(str(folder.absolute()) for folder in folders),
        "PYTHON": "python" if in_conda else sys.executable,
        # glibc would hand large arrays back to the kernel after every step of a solver.
        "MALLOC_MMAP_THRESHOLD_": "33554432",
        "MALLOC_TRIM_THRESHOLD_": "268435456",
    }


def prefix(variables: dict[str, str]) -> str:
    """For `shell.prefix`."""
    exports = (f"{name}={value}" for name, value in variables.items())
    return f"export {shlex.join(exports)}; ".replace("{", "{{").replace("}", "}}")


def link_code(output: Path) -> None:
    link = output / CODE / paths.PACKAGE.name
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(paths.PACKAGE)
