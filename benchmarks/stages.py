"""Every expensive stage against its best peer and its ordinary one, in one table.

    python -m benchmarks.stages [MODULE ...]

Each module's `stages` times augbench and its peers side by side, on the same input.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

from benchmarks.timing import row

MODULES = (
    *("commands", "edits", "vectors", "logistic", "mlp", "generation", "networks"),
    *("study", "encoder", "predict"),
)


def print_rows(module: str) -> None:
    for stage in import_module(f"benchmarks.{module}").stages():
        peers = (min(stage.peers, key=stage.peers.get), next(iter(stage.peers)))
        ratios = [(name, f"{stage.peers[name] / stage.seconds:.1f}") for name in peers]
        ordinary = ratios[1] if peers[0] != peers[1] else ("The same", "")
        row(stage.name, stage.given, f"{stage.seconds:.3g}", *ratios[0], *ordinary, stage.check)


def main() -> None:
    row("Stage", "Input", "Seconds", "Best peer", "Ratio", "Ordinary peer", "Ratio", "Check")
    for module in sys.argv[1:] or MODULES:
        # A process each, so that no module's models or threads linger in the next one's timing.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(print_rows, module).result()


if __name__ == "__main__":
    main()
