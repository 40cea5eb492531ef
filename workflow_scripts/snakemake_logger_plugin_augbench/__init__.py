"""`snakemake --logger augbench`: progress in place of job logs, and a failed job's own message.

Snakemake finds the plug-in by this package's name.
"""

import logging
import os
import threading
import time
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from augbench.common.errors import ERROR_PREFIX, interruption
from augbench.common.progress import PACE_VARIABLE

POLL_SECONDS = 0.3
# Where there is no terminal to redraw, a line is printed this often.
LINE_SECONDS = float(os.environ.get(PACE_VARIABLE, 10))
#: How Python words a failed command, which Snakemake then prints whole.
JOB_ENDINGS = ("returned non-zero exit status", "died with <Signals.")


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = False
    has_filter = True
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        self.console = Console(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        doing = Column(no_wrap=True, overflow="ellipsis", ratio=1)
        self.bar = Progress(
            BarColumn(bar_width=20),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False, table_column=doing),
            console=self.console,
            transient=True,
            expand=True,
            disable=not self.console.is_terminal,
        )
        self.task = self.bar.add_task("", total=None)
        #: Each running job's message and log.
        self.running: dict[int, tuple[str, Path]] = {}
        self.shown_errors: set[str] = set()
        self.closed = threading.Event()
        self.watcher = threading.Thread(target=self._watch, daemon=True)

    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = vars(record)
        event = fields.get("event")
        if event == LogEvent.RUN_INFO:
            self.bar.update(self.task, total=fields.get("stats", {}).get("total"))
        elif event == LogEvent.JOB_INFO and fields["log"]:
            self.running[fields["jobid"]] = (fields["rule_msg"], Path(fields["log"][0]).absolute())
            if not self.watcher.is_alive():
                self.bar.start()
                self.watcher.start()
        elif event == LogEvent.JOB_FINISHED:
            self.running.pop(fields["job_id"], None)
        elif event == LogEvent.PROGRESS:
            self.bar.update(self.task, completed=fields["done"], total=fields["total"])
        elif event == LogEvent.JOB_ERROR and fields["jobid"] in self.running:
            self._show_error(_failure(*self.running.pop(fields["jobid"])))
        elif record.levelno >= logging.ERROR:
            # A failed job's own message says more than Snakemake's words before and after it.
            message = record.getMessage()
            if not self.shown_errors and not any(words in message for words in JOB_ENDINGS):
                self._show_error(message)

    def _show_error(self, message: str) -> None:
        if message not in self.shown_errors and not interruption.is_set():
            self.shown_errors.add(message)
            self.console.print(message)

    def _watch(self) -> None:
        printed = -float("inf")
        while not self.closed.wait(POLL_SECONDS):
            doing = " | ".join(_status(*job) for job in list(self.running.values())[:3])
            self.bar.update(self.task, description=doing)
            if doing and self.bar.disable and time.monotonic() - printed >= LINE_SECONDS:
                printed, task = time.monotonic(), self.bar.tasks[0]
                self.console.print(f"[{task.completed:.0f}/{task.total}] {doing}")

    def close(self) -> None:
        if self.watcher.is_alive():
            self.closed.set()
            self.watcher.join()
            if not self.bar.disable:
                self.bar.stop()
        super().close()


def _text_of(log: Path) -> str:
    try:
        return log.read_text(encoding="utf-8", errors="replace").strip()
    except FileNotFoundError:
        return ""


def _status(message: str, log: Path) -> str:
    latest = _text_of(log).rpartition("\n")[2]
    return f"{message} ({latest.rpartition(': ')[2]})" if latest.endswith(" left") else message


def _failure(message: str, log: Path) -> str:
    text = _text_of(log)
    _, found, explanation = f"\n{text}".partition(f"\n{ERROR_PREFIX}")
    if found:
        return ERROR_PREFIX + explanation
    last = text.rpartition("\n")[2] or "it was killed, perhaps for lack of memory"
    return f"{ERROR_PREFIX}{message} failed: {last}\nIts log is {log}"
