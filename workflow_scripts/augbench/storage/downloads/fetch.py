"""Fetches an entry of the catalogue: from the cache, the local mirror, then each source in turn."""

import asyncio
import shutil
import tempfile
from pathlib import Path
from typing import IO

from filelock import FileLock

from augbench.common.errors import UserError, some
from augbench.common.progress import MEGABYTE, Progress, say
from augbench.storage import atomic, paths
from augbench.storage.downloads import unpinned
from augbench.storage.downloads.archives import members
from augbench.storage.downloads.catalog import CondaPackage, Source, catalog
from augbench.storage.hashing import file_sha256


def fetch(name: str) -> Path:
    """The folder that holds the entry's files, each with the catalogue's checksum."""
    folder = paths.cache("downloads") / name
    if _missing(name):
        # One lock for all entries, as one archive can serve several.
        with FileLock(folder.parent / ".lock"):
            _copy_from_mirror(name)
            _download(name)
    return paths.used(folder)


def to_supply(name: str) -> str:
    """What the user must do for an entry that has no source. Empty if nothing."""
    entry, folder = catalog()[name], paths.cache("downloads") / name
    supplied = {} if entry.sources else supplied_checksums(name)
    lacking = [f for f in entry.files if f not in supplied and not (folder / f).is_file()]
    return _remedy(name, lacking) if lacking and not entry.sources else ""


def supplied_checksums(name: str) -> dict[str, str]:
    """Of the mirror's files that the catalogue has no checksum for, so that an edit counts."""
    mirror, unknown = paths.mirror(), (f for f, known in catalog()[name].files.items() if not known)
    local = {file: mirror / name / file for file in unknown} if mirror else {}
    return {file: file_sha256(path) for file, path in local.items() if path.is_file()}


def _remedy(name: str, files: list[str]) -> str:
    return (
        f"Put {some(files)} in a folder named {name}, and set {paths.MIRROR_VARIABLE} to the "
        "folder above it."
    )


def _missing(name: str) -> list[str]:
    folder = paths.cache("downloads") / name
    return [
        file
        for file, checksum in (catalog()[name].files | supplied_checksums(name)).items()
        if not (folder / file).is_file() or (checksum and file_sha256(folder / file) != checksum)
    ]


def _keep(name: str, file: str, content: IO[bytes]) -> None:
    target = paths.cache("downloads") / name / file
    with atomic.replacing(target) as draft, draft.open("wb") as copy:
        shutil.copyfileobj(content, copy)


def _copy_from_mirror(name: str) -> None:
    mirror = paths.mirror()
    for file in _missing(name):
        if mirror and (local := mirror / name / file).is_file():
            if catalog()[name].files[file] not in (None, file_sha256(local)):
                raise UserError(
                    f"{local} does not have the checksum in data/catalog.yaml. "
                    "Replace or remove it, or give it to the study as a `path` of your own."
                )
            with local.open("rb") as content:
                _keep(name, file, content)


def _download(name: str) -> None:
    failures = []
    for source in catalog()[name].sources:
        if not _missing(name):
            return
        say(f"downloading {name} from {source}")
        try:
            with tempfile.TemporaryDirectory(
                prefix=atomic.DRAFT, dir=paths.cache("downloads")
            ) as to:
                _take(name, source, Path(to))
            problem = f"wrong checksum or no such file: {some(_missing(name))}"
        except UserError:
            raise
        # Each network and archive library has errors of its own, and all mean "try the next".
        except Exception as error:
            problem = error.strerror if isinstance(error, OSError) and error.strerror else ""
            problem = problem or f"{type(error).__name__}: {str(error)[:80]}"
        failures.append(f"\n  {source}: {problem}")
    if missing := _missing(name):
        raise UserError(f"Could not get {name}.{''.join(failures)}\n{_remedy(name, missing)}")


def _take(name: str, source: Source, scratch: Path) -> None:
    def retrieved(url: str) -> Path:
        file = _retrieve(url, None, scratch)
        if None in catalog()[name].files.values():
            unpinned.record(name, url, file, source.reported_sha256)
        return file

    if source.url and source.url.endswith("/"):
        for file in _missing(name):
            with retrieved(source.url + source.member(file)).open("rb") as content:
                _keep(name, file, content)
        return
    if source.conda:
        archive = _retrieve(_address(source.conda), source.conda.sha256, scratch)
    else:
        archive = retrieved(str(source.url))
    # Unpack for every entry that names this archive, so that it is downloaded only once.
    wanted = {
        shared.member(file): (other, file)
        for other, entry in catalog().items()
        for shared in entry.sources
        if (shared.url, shared.conda) == (source.url, source.conda)
        for file in _missing(other)
    }
    shortcuts = source.conda.shortcuts if source.conda else ()
    for member, unpacked in members(archive, wanted, shortcuts):
        _keep(*wanted[member], unpacked)


def _retrieve(url: str, sha256: str | None, scratch: Path) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    progress = Progress("downloading", unit="MB", per_unit=MEGABYTE)
    downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=MEGABYTE, timeout=120)
    return Path(pooch.retrieve(url, sha256, path=scratch, downloader=downloader))


def _address(package: CondaPackage) -> str:
    import rattler

    gateway = rattler.Gateway(cache_dir=paths.cache("downloads") / ".channels")
    query = gateway.query(
        [package.channel], [rattler.Subdir(package.subdir)], [package.spec], recursive=False
    )
    for records in asyncio.run(query):
        for record in records:
            if record.sha256 and record.sha256.hex() == package.sha256:
                return str(record.url)
    raise LookupError("the channel no longer lists it")
