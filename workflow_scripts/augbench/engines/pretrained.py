"""A pretrained model in the forms that engines run: torch, a bare tokenizer, CTranslate2."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from filelock import FileLock

from augbench import atomic, paths
from augbench.downloads.models import find_model
from augbench.errors import UserError


def has_ctranslate2() -> bool:
    return find_spec("ctranslate2") is not None


class Pretrained:
    def __init__(self, name: str) -> None:
        self.name = name
        self.files = find_model(name)
        self.fingerprint = self.files.fingerprint()
        self.config = self.files.json("config.json")

    def derived(self, name: str, make: Callable[[Path], object]) -> Path:
        """A file or folder made once from this model, so that later runs skip transformers."""
        target = paths.cache("converted") / self.fingerprint / name
        if not target.exists():
            with FileLock(f"{target.parent}-{name}.lock"):
                if not target.exists():
                    with atomic.replacing(target) as draft:
                        make(draft)
        return target

    @contextmanager
    def _transformers(self) -> Iterator[Any]:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            yield transformers
        # A damaged or unsuitable model fails in as many ways as there are files in it.
        except Exception as error:
            reason = str(error).strip().partition("\n")[0][:200]
            raise UserError(
                f"Could not load the model {self.name}: {reason} "
                "(Models that need code of their own are not run.)"
            ) from error

    def load_tokenizer(self) -> Any:
        with self._transformers() as transformers:
            return transformers.AutoTokenizer.from_pretrained(
                self.files.folder, trust_remote_code=False
            )

    def load_torch(self, auto_class: str, device: str = "cpu", precision: str = "float32") -> Any:
        with self._transformers() as transformers:
            model = getattr(transformers, auto_class).from_pretrained(
                self.files.folder, dtype=precision, use_safetensors=True, trust_remote_code=False
            )
        return model.to(device).eval()

    @cached_property
    def tokenizer(self) -> Any:
        """The tokenizer as transformers builds it, which is not always its tokenizer.json."""
        from tokenizers import Tokenizer

        def save(draft: Path) -> None:
            if not (backend := getattr(self.load_tokenizer(), "backend_tokenizer", None)):
                raise UserError(f"The model {self.name} has no fast tokenizer. Choose another.")
            backend.save(str(draft))

        tokenizer = Tokenizer.from_file(str(self.derived("tokenizer.json", save)))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    @property
    def max_tokens(self) -> int:
        """The most tokens that the model takes, special ones included."""
        positions = self.config.get("max_position_embeddings") or self.config.get("n_positions")
        if positions and self.config.get("model_type") in OFFSET_POSITIONS:
            positions -= 2
        stated = self.files.json("tokenizer_config.json").get("model_max_length")
        return int(min(positions or 512, stated or 10**9))

    def ctranslate2(self, precision: str) -> Path:
        def convert(draft: Path) -> None:
            from ctranslate2.converters import TransformersConverter

            with self._transformers():
                converter = TransformersConverter(str(self.files.folder), trust_remote_code=False)
                converter.convert(str(draft), quantization=precision)

        return self.derived(f"ctranslate2-{version('ctranslate2')}-{precision}", convert)


# These models reserve their first two positions.
OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet")
