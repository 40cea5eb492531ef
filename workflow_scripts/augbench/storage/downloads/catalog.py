"""data/catalog.yaml as typed entries."""

from functools import cache
from typing import Any

import yaml

from augbench.common.settings import Settings
from augbench.storage import paths


class CondaPackage(Settings):
    channel: str
    subdir: str
    spec: str
    sha256: str
    #: Spares unpacking all of a .tar.bz2. For each wanted file, the byte at which an earlier
    #: bzip2 block starts, and how many unpacked bytes lie between that and the file's header.
    shortcuts: tuple[tuple[int, int], ...] = ()


class Source(Settings):
    """One place that holds all of an entry's files."""

    #: An archive's address, or a folder's if it ends in a slash.
    url: str | None = None
    conda: CondaPackage | None = None
    #: Of its one file or its archive, from other people's records. A mismatch only warns.
    reported_sha256: str | None = None
    #: The files' folder within the archive.
    folder: str = ""
    #: The source's names for files that it calls something else.
    names: dict[str, str] = {}  # noqa: RUF012

    def member(self, file: str) -> str:
        return self.folder + self.names.get(file, file)

    def __str__(self) -> str:
        return (
            f"the {self.conda.channel} package {self.conda.spec}" if self.conda else f"{self.url}"
        )


class Part(Settings):
    """A file with a text per line, and either a file with their labels or their one label."""

    texts: str
    labels: str | None = None
    label: str = ""


class Entry(Settings):
    about: str
    credit: str
    licence: str
    #: Each file's name and SHA-256, or None where that is not known.
    files: dict[str, str | None]
    sources: list[Source]
    #: Set for data sets: their settings, as in a study, with paths among `files`.
    read: dict[str, Any] | None = None
    #: Files to join into the JSON Lines file that `read` names.
    assemble: list[Part] | None = None


@cache
def catalog() -> dict[str, Entry]:
    text = (paths.WORKFLOW / "data" / "catalog.yaml").read_text(encoding="utf-8")
    return {name: Entry(**entry) for name, entry in yaml.safe_load(text).items()}


def datasets() -> dict[str, Entry]:
    return {name: entry for name, entry in catalog().items() if entry.read is not None}
