"""One job, from its spec to its receipt."""

import json
import platform
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

from filelock import FileLock
from pydantic import validate_call

from augbench.common.errors import exit_with_message
from augbench.storage import atomic
from augbench.workflow.files import Files


def _versions() -> dict[str, str]:
    """Of the packages that are loaded."""
    modules = {name: module for name, module in sys.modules.items() if "." not in name}
    versions = {
        name: str(version)
        for name, module in modules.items()
        if name not in sys.stdlib_module_names
        and (version := getattr(module, "__dict__", {}).get("__version__"))
    }
    return versions | {"python": platform.python_version()}


def run(spec_as_json: str, receipt_file: str, *inputs: str) -> None:
    started, spec, target = time.monotonic(), json.loads(spec_as_json), Path(receipt_file)
    # A job that outlived a killed run must end before its successor begins.
    with exit_with_message(), FileLock(Path(".snakemake", "jobs", target)):
        stage = import_module(f"augbench.workflow.stages.{spec['stage']}")
        files = Files(spec["job"], frozenset(inputs))
        found = validate_call(stage.run)(files, **spec["settings"])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        receipt = {
            "stage": spec["stage"],
            "job": spec["job"],
            "seconds": round(time.monotonic() - started, 2),
            "peak_mb": peak // (2**20 if sys.platform == "darwin" else 2**10),
            # Also makes each receipt differ, as Snakemake compares small inputs by their bytes.
            "finished": time.time(),
            "packages": _versions(),
        }
        atomic.write_json(target, receipt | found)
    sys.stdout.flush()
