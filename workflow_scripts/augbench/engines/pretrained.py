"""A pretrained model in the forms that engines run: torch, a bare tokenizer, CTranslate2."""

import os
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from filelock import FileLock

from augbench.common.errors import UserError, first_line, some
from augbench.storage import atomic, paths
from augbench.storage.downloads.models import find_model, local_fingerprint

# These models reserve their first two positions.
OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet")
ENCODERS_ALONE = {name.lower(): f"{name}EncoderModel" for name in ("T5", "MT5", "UMT5", "LongT5")}
# transformers would fetch compiled kernels from the hub and run them: on a GPU by default, and
# anywhere if a model's config.json names one as its attention or its experts.
NO_REMOTE_CODE = {
    "trust_remote_code": False,
    "use_kernels": False,
    "attn_implementation": None,
    "experts_implementation": None,
}


def derived(
    fingerprint: str, name: str, make: Callable[[Path], object], root: Path | None = None
) -> Path:
    """A file or folder that is made once from a model, so that later runs start quickly."""
    target = (root or paths.cache("converted")) / fingerprint / name
    if not target.exists():
        with FileLock(f"{target.parent}-{name}.lock"):
            if not target.exists():
                with atomic.replacing(target) as draft:
                    make(draft)
    paths.used(target.parent)
    return target


def kept[Loaded](kind: Callable[..., Loaded], name: str, *settings: Hashable) -> Loaded:
    """`kind(name, *settings)`, kept between calls, since loading takes longer than a few texts."""
    return _kept(cast(Hashable, kind), local_fingerprint(name), name, *settings)


@lru_cache(maxsize=3)
def _kept(kind: Any, fingerprint: str | None, *arguments: Hashable) -> Any:
    return kind(*arguments)


if hasattr(os, "register_at_fork"):
    # Their threads would be missing in the child.
    os.register_at_fork(before=_kept.cache_clear)


class Pretrained:
    def __init__(self, name: str) -> None:
        self.name = name
        self.files = find_model(name)
        self.config = self.files.json("config.json")
        if self.config.get("quantization_config"):
            raise UserError(
                f"The model {name} is quantised, and such models run kernels from the hub or from "
                "other libraries. Choose the model that it was made from."
            )
        #: Takes the cache's place, for a model that is used only once.
        self.scratch: Path | None = None
        self.tokenizer_file: Path | None = None

    @cached_property
    def fingerprint(self) -> str:
        return self.files.fingerprint()

    def derived(self, name: str, make: Callable[[Path], object]) -> Path:
        return derived(self.fingerprint, name, make, self.scratch)

    @contextmanager
    def _transformers(self) -> Iterator[Any]:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            with warnings.catch_warnings(action="ignore"):
                yield transformers
        # A damaged or unsuitable model fails in as many ways as there are files in it.
        except Exception as error:
            raise UserError(
                f"Could not load the model {self.name}: {first_line(error)} "
                "(Models that need code of their own are not run.)"
            ) from error

    def load_tokenizer(self) -> Any:
        with self._transformers() as transformers:
            return transformers.AutoTokenizer.from_pretrained(
                self.files.folder, trust_remote_code=False
            )

    def load_torch(self, auto_class: str, device: str, precision: str, **config: object) -> Any:
        import torch

        # Layers that the files lack are drawn from the caller's random state.
        with self._transformers() as transformers, torch.random.fork_rng(devices=[]):
            if auto_class == "AutoModel":
                # Sentence encoders built on T5 have no weights for its decoder.
                auto_class = ENCODERS_ALONE.get(self.config.get("model_type"), auto_class)
            model, report = getattr(transformers, auto_class).from_pretrained(
                self.files.folder,
                dtype=precision,
                use_safetensors=True,
                output_loading_info=True,
                **NO_REMOTE_CODE,
                **config,
            )
        # No engine reads BERT's pooler.
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise UserError(
                f"The model {self.name} has no weights for {some(missing, 2)}, so its output would "
                "be random. Choose a model that was trained for this task."
            )
        try:
            return model.to(device).eval()
        except torch.OutOfMemoryError:
            raise UserError(
                f"The model {self.name} does not fit in the GPU's free memory. Choose a smaller "
                "one, or set `device: cpu`."
            ) from None

    def padded(self, ids: Sequence[list[int]], device: Any) -> tuple[Any, Any]:
        """Token ids filled up at the right, and their attention mask."""
        import torch

        width, padding = max(map(len, ids)), self.config.get("pad_token_id") or 0
        tokens = [row + [padding] * (width - len(row)) for row in ids]
        mask = [[1] * len(row) + [0] * (width - len(row)) for row in ids]
        return torch.tensor(tokens, device=device), torch.tensor(mask, device=device)

    @cached_property
    def tokenizer(self) -> Any:
        """The tokenizer as transformers builds it, which is not always its tokenizer.json."""
        from tokenizers import Tokenizer

        def save(draft: Path) -> None:
            if not (backend := getattr(self.load_tokenizer(), "backend_tokenizer", None)):
                raise UserError(f"The model {self.name} has no fast tokenizer. Choose another.")
            backend.save(str(draft))

        tokenizer = Tokenizer.from_file(
            str(self.tokenizer_file or self.derived("tokenizer.json", save))
        )
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    @cached_property
    def max_tokens(self) -> int:
        """The most tokens that the model takes, special ones included."""
        config = self.config.get("text_config", self.config)
        positions = config.get("max_position_embeddings") or config.get("n_positions")
        if positions and self.config.get("model_type") in OFFSET_POSITIONS:
            positions -= 2
        stated = self.files.json("tokenizer_config.json").get("model_max_length")
        return int(min(positions or 512, stated or 10**9))

    def ctranslate2(self, precision: str) -> Path:
        def convert(draft: Path) -> None:
            from ctranslate2.converters import TransformersConverter

            class Converter(TransformersConverter):
                def load_model(self, kind: Any, folder: str, **options: Any) -> Any:
                    return kind.from_pretrained(folder, **options | NO_REMOTE_CODE)

            with self._transformers():
                converter = Converter(str(self.files.folder), trust_remote_code=False)
                converter.convert(str(draft), quantization=precision)

        return self.derived(f"ctranslate2-{version('ctranslate2')}-{precision}", convert)
