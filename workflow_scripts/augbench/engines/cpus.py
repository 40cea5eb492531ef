"""How many of the machine's cores this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def cores() -> int:
    """The cores that this process may use. Snakemake sets the variable to a job's threads."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_cpu_quotas()])


def _cpu_quotas() -> Iterator[int]:
    """Docker and Kubernetes show a container every core of the host, and limit only its time."""
    lines = OWN_CGROUPS.read_text("utf-8").splitlines() if OWN_CGROUPS.exists() else []
    for _, controllers, name in (line.split(":", 2) for line in lines):
        # Version 2 of cgroups names no controllers. A limit holds for all groups below its own.
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        own = Path(name.lstrip("/"))
        for folder in (CGROUPS / controllers / group for group in (own, *own.parents)):
            # No limit is written as `max` or -1.
            with suppress(OSError, ValueError):
                words = " ".join((folder / file).read_text("utf-8") for file in files).split()
                quota, period = map(int, words)
                if quota > 0:
                    yield math.ceil(quota / period)
