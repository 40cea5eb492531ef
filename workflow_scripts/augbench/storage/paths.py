"""Where the workflow's own files, the cache and the local stand-in for downloads are."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package; a checkout has it at the top.
IN_CHECKOUT = not (PACKAGE / "bundled").is_dir()
WORKFLOW = PACKAGE.parents[1] if IN_CHECKOUT else PACKAGE / "bundled"

CACHE_VARIABLE = "AUGBENCH_CACHE"
MIRROR_VARIABLE = "AUGBENCH_MIRROR"
_stand_ins: dict[Path, Path] = {}


def _folder_in(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().absolute() if value else None


def cache(section: str) -> Path:
    """One of the cache's folders. They hold users' texts, so only the owner can enter."""
    root = _folder_in(CACHE_VARIABLE) or user_cache_path("augbench")
    root = _stand_ins.get(root, root)
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / section).mkdir(mode=0o700, exist_ok=True)
    return root / section


def do_without_cache_if_need_be() -> None:
    """A server's cache may be read-only. A temporary one then lasts as long as the process."""
    root = _folder_in(CACHE_VARIABLE) or user_cache_path("augbench")
    nearest = next(own for own in (root, *root.parents) if os.path.exists(own))  # noqa: PTH110
    if root not in _stand_ins and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        _stand_ins[root], owner = Path(tempfile.mkdtemp(prefix="augbench-")), os.getpid()
        atexit.register(lambda: owner == os.getpid() and shutil.rmtree(_stand_ins[root], True))


def used(folder: Path) -> Path:
    """Marks a folder of the cache as used now, which keeps it from being pruned."""
    os.utime(folder)
    return folder


def mirror() -> Path | None:
    return _folder_in(MIRROR_VARIABLE)


def pin_folders() -> None:
    """Makes both variables absolute, for processes that start in another folder."""
    for variable in (CACHE_VARIABLE, MIRROR_VARIABLE):
        if folder := _folder_in(variable):
            os.environ[variable] = str(folder)
