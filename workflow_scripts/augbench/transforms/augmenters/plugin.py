"""Augmenters that users write, each in a file of its own."""

import random
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from os.path import isfile
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from augbench.common.errors import UserError, counted
from augbench.engines.hardware import Device
from augbench.storage.hashing import digest, file_sha256
from augbench.transforms.augmenters.base import Request, TextAugmenter, TextOrRejection

SECONDS_PER_YIELD = 0.2


class Plugin(TextAugmenter):
    """The user's own augmenter.

    A subclass writes `rewrite`. Its annotated attributes become settings.
    """

    file: Path
    #: Of the code that was loaded, so that an edit makes new rows.
    code_digest: ClassVar[str]

    def rewrite(self, text: str, rng: random.Random) -> TextOrRejection:
        """One copy of the text. `random` and `numpy.random` are seeded for it, as `rng` is."""
        raise NotImplementedError(f"write {type(self).__name__}.rewrite(self, text, rng)")

    def files(self) -> list[Path]:
        """Its code, and the files that its settings name, such as a word list."""
        values = self.model_dump(mode="json", exclude={"file"}).values()
        given = [one for own in values for one in (own if isinstance(own, list) else [own])]
        named = [Path(one) for one in given if isinstance(one, str) and isfile(one)]  # noqa: PTH113
        # A relative path is another file in each job's working directory.
        return [self.file, *(path for path in named if path.is_absolute())]

    def identity(self, device: Device) -> dict[str, Any]:
        read = {str(path): file_sha256(path) for path in self.files() if path != self.file}
        return super().identity(device) | {"file": self.code_digest} | read

    def generate(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[TextOrRejection]]]:
        states = random.getstate(), np.random.get_state()  # noqa: NPY002
        outcomes, yielded = list[TextOrRejection](), time.monotonic()
        try:
            for end, request in enumerate(requests, 1):
                # Libraries such as nlpaug draw from the global streams.
                seed = request.copy_seed
                random.seed(seed + 1)
                np.random.seed(seed % 2**32)  # noqa: NPY002
                with _blamed(self.file, f" (on the text {request.text[:60]!r})"):
                    outcomes.append(self.rewrite(request.text, random.Random(seed)))
                if end == len(requests) or time.monotonic() - yielded > SECONDS_PER_YIELD:
                    yield range(end - len(outcomes), end), outcomes
                    outcomes, yielded = [], time.monotonic()
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002


class Function(Plugin):
    """Any function of a text, given to `augbench.augment`."""

    name: str = "function"
    function: Callable[[str], Any] = Field(exclude=True)
    file: Path = Path("function")
    # Whatever it does to a text is meant.
    keeps_form = False

    def rewrite(self, text: str, rng: random.Random) -> TextOrRejection:
        return self.function(text)


def plugin_in(file: Path) -> type[Plugin]:
    if not file.is_file():
        raise UserError(f"{file}: no such file. Paths are relative to the study file.")
    return _loaded(file, file.read_bytes())


@cache
def _loaded(file: Path, code: bytes) -> type[Plugin]:
    # Not imported: Python would trust a cached .pyc of the same size and second.
    code_digest = digest(code.hex())
    module = ModuleType(f"augbench_plugin_{code_digest}")
    module.__file__, sys.modules[module.__name__] = str(file), module
    with _blamed(file):
        exec(compile(code, file, "exec"), vars(module))
    own = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Plugin) and value is not Plugin
    }
    if len(own) != 1:
        raise UserError(
            f"{file} defines {counted(len(own), 'augmenter')}. It needs exactly one subclass of "
            "augbench.Plugin."
        )
    [plugin] = own
    plugin.code_digest = code_digest
    plugin.__doc__ = plugin.__doc__ or f"From {file.name}."
    return plugin


@contextmanager
def _blamed(file: Path, detail: str = "") -> Iterator[None]:
    """Turns a fault in the user's code into a message that names its line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(file)]
        place = f"{file}{lines[-1] if lines else ''}"
        raise UserError(f"{place}: {type(error).__name__}: {error}{detail}") from error
