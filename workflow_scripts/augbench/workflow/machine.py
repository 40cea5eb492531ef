"""What a study needs of the machine, and the most that it may ask of a cluster."""

import math
import os
import sys

from augbench.common.errors import UserError

HOURS_VARIABLE, USUAL_HOURS = "AUGBENCH_MAX_HOURS", 24


def check_system() -> None:
    if sys.platform == "win32":
        raise UserError(
            "Studies need Linux or macOS, as their jobs run in bash. On Windows, install WSL "
            "(`wsl --install`) and run augbench there."
        )


def most_minutes() -> int:
    """SLURM refuses or never starts a job that asks for more than its partition allows."""
    given = os.environ.get(HOURS_VARIABLE) or USUAL_HOURS
    try:
        if (minutes := math.floor(60 * float(given))) > 0:
            return minutes
    except (ValueError, OverflowError):
        pass
    raise UserError(f"{HOURS_VARIABLE} is {given!r}. Set it to a number of hours, such as 8.")
