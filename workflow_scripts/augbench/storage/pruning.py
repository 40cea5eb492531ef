"""`augbench cache`: what the cache holds, and removing what has not been used for a while."""

import shutil
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from augbench.common.progress import MEGABYTE
from augbench.storage import atomic, paths, store

DAY = 86_400
SECTIONS = ("downloads", "models", "gensim", "converted")


class Item(NamedTuple):
    """A data set, a model, or one method's stored rows under one set of settings."""

    folder: Path
    kind: str
    size: int
    #: Since it was last used.
    days: float


def items() -> list[Item]:
    found = []
    for section in (*map(paths.cache, SECTIONS), store.root()):
        for folder in filter(Path.is_dir, section.glob("[!.]*")):
            kind = section.name
            kind += f" {folder.name.rpartition('-')[0]}" if section == store.root() else ""
            found.append(Item(folder, kind, _size(folder), _days(folder)))
    return found


def overview() -> list[str]:
    sizes = Counter[str]()
    for item in items():
        sizes[item.kind] += item.size
    lines = [*sizes.most_common(), (f"in {store.root().parent}", sizes.total())]
    return [f"{size / MEGABYTE:10,.1f} MB  {kind}" for kind, size in lines]


def prune(days: float) -> str:
    """Also removes what killed jobs left behind over a day ago."""
    old = [item.folder for item in items() if item.days >= days]
    for section in (*map(paths.cache, SECTIONS), store.root()):
        old += [draft for draft in section.rglob(f"{atomic.DRAFT}*") if _days(draft) >= 1]
    old = [folder for folder in old if set(folder.parents).isdisjoint(old)]
    freed = sum(map(_size, old))
    for folder in old:
        # Renamed first, so that no job meets half of a model.
        shutil.rmtree(folder.rename(folder.with_name(f"{atomic.DRAFT}{time.time_ns()}")))
    return f"Freed {freed / MEGABYTE:,.1f} MB."


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _days(folder: Path) -> float:
    return (time.time() - folder.stat().st_mtime) / DAY
