"""Stable digests, for cache keys and seeds."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path


def digest(*parts: object) -> str:
    """128 bits that depend only on the JSON form of `parts`."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def seed_from(*parts: object) -> int:
    """A 63-bit seed, the same in every process and on every machine."""
    return int(digest(*parts)[:16], 16) >> 1


def file_sha256(path: Path) -> str:
    """A folder counts by the names and contents of its visible files."""
    if path.is_dir():
        return hashlib.sha256(files_digest(path, _visible_files(path)).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def visible_entries(folder: str | os.PathLike[str]) -> list[os.DirEntry[str]]:
    """In order, less what systems and editors leave behind."""
    with os.scandir(folder) as entries:
        return sorted((own for own in entries if not is_litter(own.name)), key=attrgetter("name"))


def _visible_files(folder: str | os.PathLike[str]) -> Iterator[Path]:
    for entry in visible_entries(folder):
        if entry.is_dir():
            yield from _visible_files(entry)
        elif entry.is_file():
            yield Path(entry)


def is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def files_digest(folder: Path, files: Iterable[Path]) -> str:
    """Covers the files' contents and their names within `folder`."""
    return digest({file.relative_to(folder).as_posix(): file_sha256(file) for file in files})
