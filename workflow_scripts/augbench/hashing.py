"""Stable digests, for cache keys and seeds."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path


def digest(*parts: object) -> str:
    """128 bits that depend only on the JSON form of `parts`."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def seed_from(*parts: object) -> int:
    """A 63-bit seed, the same in every process and on every machine."""
    return int(digest(*parts)[:16], 16) >> 1


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_digest(folder: Path, files: Iterable[Path]) -> str:
    """Covers the files' contents and their names within `folder`."""
    return digest({file.relative_to(folder).as_posix(): file_sha256(file) for file in files})
