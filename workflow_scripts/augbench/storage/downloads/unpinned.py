"""Downloads without a confirmed checksum: the first is recorded, and later ones must match."""

import json
from pathlib import Path

from augbench.common.errors import UserError
from augbench.common.progress import say
from augbench.storage import atomic, paths
from augbench.storage.hashing import digest, file_sha256


def record(entry: str, url: str, downloaded: Path, reported: str | None) -> None:
    """`reported` is a checksum from other people's records. Pruning leaves the record."""
    file = paths.cache("checksums") / entry / f"{digest(url)}.json"
    found = file_sha256(downloaded)
    if file.is_file() and json.loads(file.read_bytes())["sha256"] != found:
        raise UserError(
            f"{entry}: {url} differs from when it was first downloaded, so results would too. "
            f"To accept it as it is now, delete {file}."
        )
    if reported == found:
        note = ""
    elif reported:
        note = f"The download of {entry} does not have the checksum that others report for it."
    else:
        note = f"The download of {entry} has no known checksum."
    note += f" Its SHA-256 is {found}, and later downloads must match." * bool(note)
    atomic.write_json(file, {"url": url, "sha256": found, "note": note})
    if note:
        say(note)


def doubts(entry: str) -> list[str]:
    records = sorted((paths.cache("checksums") / entry).glob("*.json"))
    return list(filter(None, (json.loads(file.read_bytes())["note"] for file in records)))
