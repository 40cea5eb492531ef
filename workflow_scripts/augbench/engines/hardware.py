"""What this process may run on. Asked inside each job, as cluster nodes differ."""

import ctypes
import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from itertools import count as count_from
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout

from augbench.common.errors import UserError, first_line
from augbench.common.progress import say
from augbench.storage import paths
from augbench.storage.hashing import digest

Device = Literal["auto", "cpu", "cuda"]
# One job leaves a GPU mostly idle, so it takes a local job for each such part of its memory.
BYTES_A_JOB = 10 * 2**30


@cache
def choose_device(wanted: Device) -> Literal["cpu", "cuda"]:
    if wanted == "cpu":
        return "cpu"
    fault = "torch finds no GPU here"
    if _gpu_memories():
        import torch

        if torch.cuda.is_available():
            try:
                _settle_on_a_gpu()
                # torch also calls a GPU available that is too old or too new for its kernels.
                torch.ones(1, device="cuda").item()
                return "cuda"
            except RuntimeError as error:
                fault = f"torch cannot run on this GPU ({first_line(error)})"
            if wanted == "auto":
                say(f"Running on the CPU, as {fault}.")
    if wanted == "cuda":
        raise UserError(
            f"`device: cuda` was asked for, but {fault}. Set `device: auto`, or install a build "
            "of torch that suits the GPU."
        )
    return "cpu"


def _gpu_memories() -> list[int]:
    """The bytes of each visible GPU. The driver is asked, as importing torch takes seconds."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return []
    count, size, sizes = ctypes.c_int(), ctypes.c_size_t(), []
    # A status other than 0 is a failure.
    if not (driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.pointer(count))):
        for number in range(count.value):
            driver.cuDeviceTotalMem_v2(ctypes.pointer(size), number)
            sizes.append(size.value)
    return sizes


def gpu_jobs() -> int:
    """How many jobs this machine's GPUs hold at once, if spread evenly. 0 without a GPU."""
    sizes = [] if version("torch").endswith("+cpu") else _gpu_memories()
    return len(sizes) * max(1, min(sizes, default=0) // BYTES_A_JOB)


def gpu_holds(most: int, bytes_each: int) -> int:
    """How many items fit in half of the GPU's free memory, from 1 to `most`."""
    from torch import cuda

    # What torch has reserved but does not use is free for this process.
    free = cuda.mem_get_info()[0] + cuda.memory_reserved() - cuda.memory_allocated()
    return max(1, min(most, free // 2 // bytes_each))


def fits_on_gpu(size: int) -> bool:
    return gpu_holds(size, 1) == size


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
