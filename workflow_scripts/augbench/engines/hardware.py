"""What this process may run on. Asked inside each job, as cluster nodes differ."""

import ctypes
import os
from functools import cache
from typing import Literal

from augbench.errors import UserError

Device = Literal["auto", "cpu", "cuda"]


@cache
def choose_device(wanted: Device) -> str:
    if wanted != "cpu" and _has_gpu():
        return "cuda"
    if wanted == "cuda":
        raise UserError(
            "`device: cuda` was asked for, but torch finds no GPU here. Set `device: auto`, "
            "or install a CUDA build of torch."
        )
    return "cpu"


def _has_gpu() -> bool:
    try:
        # Without a driver there is no need to spend seconds importing torch.
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    import torch

    return bool(torch.cuda.is_available())


def cores() -> int:
    """The cores that this process may use. Snakemake sets the variable to a job's threads."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
