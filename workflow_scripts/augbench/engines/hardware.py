"""What this process may run on. Asked inside each job, as cluster nodes differ."""

import ctypes
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from augbench.errors import UserError

Device = Literal["auto", "cpu", "cuda"]


@cache
def choose_device(wanted: Device) -> Literal["cpu", "cuda"]:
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


def fast_precision(device: str, int8: bool) -> str:
    """The fastest precision that the hardware has instructions for. Emulated bf16 is very slow.

    `int8` says whether CTranslate2 can run the model that way.
    """
    if device == "cuda":
        import torch

        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"
    if int8 and find_spec("ctranslate2"):
        return "int8"
    cpu = Path("/proc/cpuinfo")
    flags = set(cpu.read_text(encoding="utf-8").split()) if cpu.exists() else set()
    return "bfloat16" if flags & {"avx512_bf16", "amx_bf16"} else "float32"
