"""Writes that are whole or absent, whenever the process dies."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT = ".partial-"


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path for a file or folder, which takes `target`'s place if the block succeeds.

    A file keeps its permissions, and a link to one stays a link.
    """
    name = target.name
    if target.is_symlink() and target.is_file():
        target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=DRAFT, dir=target.parent))
    try:
        draft = scratch / name
        yield draft
        if draft.is_dir() and target.is_dir():
            # A folder cannot be renamed over another, so for an instant there is none.
            target.rename(scratch / ".replaced")
        elif draft.is_file() and target.is_file():
            # Not every system has groups, and not every file system has modes.
            with suppress(OSError, AttributeError):
                shutil.chown(draft, group=target.stat().st_gid)
            with suppress(OSError):
                shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        if (scratch / ".replaced").exists() and not target.exists():
            (scratch / ".replaced").rename(target)
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(target: Path, text: str) -> None:
    with replacing(target) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(target: Path, value: object) -> None:
    write_text(target, json.dumps(value, indent=1) + "\n")
