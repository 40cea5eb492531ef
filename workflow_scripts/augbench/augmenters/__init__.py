"""Every augmenter, by name. Importing this loads no model library."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from augbench.augmenters.aeda import Aeda
from augbench.augmenters.base import Augmenter
from augbench.augmenters.duplicate import Duplicate
from augbench.augmenters.eda import RandomDeletion, RandomInsertion, RandomSwap, SynonymReplacement
from augbench.augmenters.permutation import Permutation
from augbench.settings import by_name, chosen_from

AUGMENTERS: dict[str, type[Augmenter]] = by_name(
    Duplicate,
    Aeda,
    RandomDeletion,
    RandomSwap,
    RandomInsertion,
    SynonymReplacement,
    Permutation,
)
AnyAugmenter = Annotated[
    SerializeAsAny[Augmenter], BeforeValidator(chosen_from(AUGMENTERS, "augmenter"))
]
