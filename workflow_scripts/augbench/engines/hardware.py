"""What this process may run on. Asked inside each job, as cluster nodes differ."""

import ctypes
import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import count as count_from
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout

from augbench.common.errors import UserError
from augbench.storage import paths
from augbench.storage.hashing import digest

Device = Literal["auto", "cpu", "cuda"]


@cache
def choose_device(wanted: Device) -> Literal["cpu", "cuda"]:
    if wanted != "cpu" and _has_gpu():
        _settle_on_a_gpu()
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


@cache
def _settle_on_a_gpu() -> BaseFileLock | None:
    """The cache holds the seat until the process ends. A caller who has begun keeps their GPU."""
    import torch

    count = torch.cuda.device_count()
    if count < 2 or torch.cuda.is_initialized():
        return None
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    number, seat = least_busy(visible.split(",")[:count] if visible else range(count))
    torch.cuda.set_device(number)
    return seat


def least_busy(gpus: Sequence[object]) -> tuple[int, BaseFileLock]:
    """The position of a GPU that the fewest of the user's jobs have, and a seat on it.

    Snakemake assigns no devices. A seat is a file lock, so it is freed even by a kill.
    """
    seats = count_from()
    while True:
        row, number = divmod(next(seats), len(gpus))
        file = paths.cache("gpus") / digest(platform.node(), str(gpus[number]), row)
        with suppress(Timeout):
            return number, FileLock(file, thread_local=False).acquire(blocking=False).lock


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
