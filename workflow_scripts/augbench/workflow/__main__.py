"""Runs one job: `python -m augbench.workflow SPEC RECEIPT INPUT...`."""

import gc
import os
import sys

from augbench.workflow import warm

# The collector would walk the libraries' objects again and again while they are imported.
gc.set_threshold(100_000)
if sys.argv[1] == warm.SERVE:
    warm.serve(sys.argv[2])
elif (status := warm.hand_over(sys.argv[1:])) is not None:
    sys.exit(status)
else:
    from augbench.workflow.job import run

    run(*sys.argv[1:])
# All is on disk, and unloading torch and pandas in good order takes up to a second.
os._exit(0)
