"""Progress of long work as lines on stderr. `augbench run` shows each job's latest line."""

import sys
import time

#: Seconds between lines of a study's progress, for a caller that draws its own bar from them.
PACE_VARIABLE = "AUGBENCH_PROGRESS_SECONDS"
MEGABYTE = 1_000_000


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Progress:
    """Silent for quick work. Has the three methods that pooch asks of a progress bar."""

    INTERVAL = 3.0

    def __init__(self, what: str, total: int = 0, unit: str = "rows", per_unit: int = 1) -> None:
        self.what, self.total, self.unit, self.per_unit = what, total, unit, per_unit
        self.reset()

    def reset(self) -> None:
        self.done = 0
        self.started = self.shown = time.monotonic()

    def update(self, count: int) -> None:
        # A first result often comes with a model's loading, or at the head of a burst.
        first, self.done = not self.done, self.done + count
        now = time.monotonic()
        if first:
            self.shown = now
        if now - self.shown < self.INTERVAL or self.done >= self.total:
            return
        self.shown = now
        left = (now - self.started) * (self.total - self.done) / self.done
        done, total = self.done // self.per_unit, self.total // self.per_unit
        say(f"{self.what}: {done:,} of {total:,} {self.unit}, {duration(left)} left")

    def close(self) -> None:
        self.total = 0


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
