"""Does text augmentation help on your data? See `augment` and `load`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from augbench.api import augment, load
    from augbench.errors import UserError

__version__ = "0.2.0"
__all__ = ["UserError", "augment", "load"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command and each job import only what they need.
    if name not in __all__:
        raise AttributeError(f"module 'augbench' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("augbench.api"), name)
