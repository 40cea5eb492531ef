"""Does text augmentation help on your data? See `run`, `load`, `augment`, `TextClassifier`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from augbench.api import augment, load
    from augbench.common.errors import UserError
    from augbench.estimator import TextClassifier
    from augbench.running import run
    from augbench.transforms.augmenters.base import Rejected
    from augbench.transforms.augmenters.plugin import Plugin

__version__ = "0.6.1"
__all__ = ["Plugin", "Rejected", "TextClassifier", "UserError", "augment", "load", "run"]
_MODULES = {
    "Plugin": "transforms.augmenters.plugin",
    "Rejected": "transforms.augmenters.base",
    "TextClassifier": "estimator",
    "run": "running",
    "UserError": "common.errors",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command and each job import only what they need.
    if name not in __all__:
        raise AttributeError(f"module 'augbench' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"augbench.{_MODULES.get(name, 'api')}"), name)
