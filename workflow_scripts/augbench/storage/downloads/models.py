"""Finds a pretrained model by hub name or folder, as safetensors files with a fingerprint."""

import glob
import io
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from augbench.common.errors import UserError
from augbench.common.progress import MEGABYTE, Progress, say
from augbench.storage import atomic, paths
from augbench.storage.hashing import digest, files_digest
from augbench.storage.json_files import json_in

# Weights, settings and vocabularies, at the top and in sentence-transformers' numbered modules.
# Code and pickles are never among them.
FILES = [
    f"{folder}{pattern}"
    for folder in ("", "[0-9]_*/")
    for pattern in ("*.json", "*.txt", "*.model", "*.spm", "*.jinja", "model*.safetensors")
]
OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]


@dataclass(frozen=True)
class ModelFiles:
    folder: Path

    @property
    def files(self) -> list[Path]:
        return sorted(file for pattern in FILES for file in self.folder.glob(pattern))

    def fingerprint(self) -> str:
        """A digest of the contents, so a moved or exported copy is the same model."""
        return fingerprint(self.folder, self.files)

    def revision(self) -> str | None:
        """The hub's commit, which its client notes beside a download."""
        note = self.folder / ".cache" / "huggingface" / "download" / "config.json.metadata"
        return note.read_text(encoding="utf-8").partition("\n")[0] if note.is_file() else None

    def copy_to(self, target: Path, weights: bool = True) -> None:
        """Without `weights`, only the transformer's own are left out."""
        own = set() if weights else set(self.folder.glob("*safetensors*"))
        _copy(set(self.files) - own, self.folder, target)

    def json(self, name: str) -> Any:
        return json_in(self.folder / name)


def fingerprint(folder: Path, files: Iterable[Path]) -> str:
    """`files_digest`, remembered until a file changes: models take seconds to hash."""
    stats = {file: file.stat() for file in files}
    # ctime, unlike mtime, cannot be set back.
    state = {str(file): (stat.st_size, stat.st_ctime_ns) for file, stat in stats.items()}
    remembered = paths.cache("fingerprints") / digest(state)
    if not remembered.exists():
        atomic.write_text(remembered, files_digest(folder, stats))
    return remembered.read_text(encoding="utf-8")


def local_fingerprint(name: str) -> str | None:
    """None for a hub name, which stays as it was first downloaded."""
    mirror = paths.mirror()
    path = mirror / name if mirror and (mirror / name).is_dir() else Path(name)
    if path.is_file():
        return fingerprint(path.parent, [path])
    # In the mirror, a folder may hold word vectors in place of a model.
    files = [*ModelFiles(path).files, *path.glob(f"{glob.escape(path.name)}.gz")]
    return fingerprint(path, files) if path.is_dir() else None


def find_model(name: str) -> ModelFiles:
    """`name` is a folder, `owner/model` or `owner/model@revision`. The hub is asked only once."""
    mirror = paths.mirror()
    if Path(name).is_dir():
        folder = Path(name).absolute()
    elif name.startswith(("/", ".", "~")):
        raise UserError(
            f"The model folder {name} does not exist. Check the path, or give a hub name."
        )
    elif mirror and (mirror / name).is_dir():
        folder = mirror / name
    else:
        folder = paths.cache("models") / quote(name, safe="@")
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                _download(name, folder)
        paths.used(folder)
    if not (folder / "config.json").is_file() or not any(folder.glob("model*.safetensors")):
        raise UserError(
            f"{name} has no config.json and model.safetensors. Pickled weights are not loaded: "
            "save the model again with transformers' save_pretrained."
        )
    return ModelFiles(folder)


def _download(name: str, folder: Path) -> None:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import GatedRepoError
    from tqdm import tqdm

    class Bar(tqdm):
        """Reports the hub's count of bytes as augbench's progress lines."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})
            self.lines = Progress("downloading", unit="MB", per_unit=MEGABYTE)

        def update(self, n: float | None = 1) -> None:
            if self.unit == "B" and self.total:
                self.lines.total = int(self.total)
                self.lines.update(int(n or 0))

    say(f"downloading the model {name}")
    repository, _, revision = name.partition("@")
    with atomic.replacing(folder) as draft:

        def get(patterns: list[str]) -> None:
            try:
                snapshot_download(
                    repository,
                    revision=revision or None,
                    local_dir=draft,
                    allow_patterns=patterns,
                    ignore_patterns=OTHER_RUNTIMES,
                    tqdm_class=Bar,
                )
            # The hub's client raises unrelated types for a bad name, a refusal and no network.
            except Exception as error:
                if _copied_from_hub_cache(repository, revision, patterns, draft):
                    return
                if isinstance(error, GatedRepoError):
                    raise UserError(
                        f"The model {name} is gated. Accept its terms on its page on the hub, and "
                        "set HF_TOKEN to a token of that account."
                    ) from error
                raise UserError(
                    f"Could not download the model {name} ({type(error).__name__}). Check the "
                    "name and the network, or name a folder that holds the model, or put one "
                    f"at ${paths.MIRROR_VARIABLE}/{name}."
                ) from error

        get(FILES)
        if not any(draft.glob("model*.safetensors")):
            get(["pytorch_model.bin", "[0-9]_*/pytorch_model.bin"])
            for pickled in draft.rglob("pytorch_model.bin"):
                _to_safetensors(pickled)


def _copied_from_hub_cache(name: str, revision: str, patterns: list[str], target: Path) -> bool:
    """What the user's other programs have downloaded into HF_HOME serves without a network."""
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision or None)
    except ValueError:
        return False
    if not isinstance(config, str):
        return False
    folder = Path(config).parent
    # One who loaded only the tokenizer has no weights there.
    if not (any(folder.glob("model*.safetensors")) or (folder / "pytorch_model.bin").exists()):
        return False
    _copy((file for pattern in patterns for file in folder.glob(pattern)), folder, target)
    return True


def _copy(files: Iterable[Path], folder: Path, target: Path) -> None:
    for file in files:
        copy = target / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _to_safetensors(pickled: Path) -> None:
    """For older hub models. `weights_only` reads tensors and runs no code."""
    import torch
    from safetensors.torch import save_file

    weights = torch.load(pickled, map_location="cpu", weights_only=True)
    untied = {key: tensor.contiguous().clone() for key, tensor in weights.items()}
    save_file(untied, pickled.with_name("model.safetensors"), metadata={"format": "pt"})
    pickled.unlink()
