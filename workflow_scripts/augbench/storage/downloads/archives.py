"""Reads some files out of a downloaded archive. No name inside it ever becomes a path."""

import bz2
import tarfile
import zipfile
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO

from augbench.common.progress import MEGABYTE, Progress

Members = Iterator[tuple[str, IO[bytes]]]
BZIP2_HEADER = b"BZh9"


def members(
    archive: Path, wanted: Collection[str], shortcuts: Sequence[tuple[int, int]]
) -> Members:
    """The wanted members' names and contents. See `CondaPackage.shortcuts`."""
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for name in set(wanted).intersection(zipped.namelist()):
                yield name, zipped.open(name)
        return
    left = set(wanted)
    progress = Progress("unpacking", archive.stat().st_size, "MB", MEGABYTE)
    with archive.open("r+b") as file:
        for tar, member in _jumping(file, shortcuts) if shortcuts else _in_turn(file):
            progress.update(file.tell() - progress.done)
            if member.name in left and (content := tar.extractfile(member)):
                yield member.name, content
                left.remove(member.name)
                if not left:
                    return


def _in_turn(file: IO[bytes]) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    with tarfile.open(fileobj=file) as tar:
        yield from ((tar, member) for member in tar)


def _jumping(
    file: IO[bytes], shortcuts: Sequence[tuple[int, int]]
) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    """bzip2's blocks are independent, so each can open a stream. This spoils the file behind it."""
    for start, own in groupby(sorted(shortcuts), itemgetter(0)):
        file.seek(start - len(BZIP2_HEADER))
        file.write(BZIP2_HEADER)
        file.seek(start - len(BZIP2_HEADER))
        with bz2.open(file) as stream:
            for _, skipped in own:
                stream.seek(skipped)
                with tarfile.TarFile(fileobj=stream) as tar:
                    yield tar, next(iter(tar))
