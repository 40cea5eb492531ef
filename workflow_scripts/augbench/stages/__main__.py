"""Runs one job: `python -m augbench.stages SPEC RECEIPT`."""

import json
import os
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

from pydantic import validate_call

from augbench import atomic
from augbench.errors import exit_with_message


def main() -> None:
    started = time.monotonic()
    spec = json.loads(sys.argv[1])
    with exit_with_message():
        stage = import_module(f"augbench.stages.{spec['stage']}")
        found = validate_call(stage.run)(**spec["job"], **spec["settings"])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        receipt = {
            "stage": spec["stage"],
            "job": spec["job"],
            "seconds": round(time.monotonic() - started, 2),
            "peak_mb": peak // (2**20 if sys.platform == "darwin" else 2**10),
        }
        atomic.write_json(Path(sys.argv[2]), receipt | found)
    # All is on disk, and unloading torch and pandas in good order takes up to a second.
    sys.stdout.flush()
    os._exit(0)


main()
