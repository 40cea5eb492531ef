"""Every augmenter, by name. Importing this loads no model library."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from augbench.augmenters.aeda import Aeda
from augbench.augmenters.back_translation import BackTranslation
from augbench.augmenters.base import Augmenter
from augbench.augmenters.duplicate import Duplicate
from augbench.augmenters.eda import RandomDeletion, RandomInsertion, RandomSwap, SynonymReplacement
from augbench.augmenters.gpt2 import Gpt2
from augbench.augmenters.llm import Llm
from augbench.augmenters.mask_filling import BertImf, TinyImf
from augbench.augmenters.one_word import DeleteOne, InsertOne, ReplaceOne
from augbench.augmenters.permutation import Permutation
from augbench.augmenters.reversal import Antonym, Negation
from augbench.augmenters.vector_space import Dropout, Mixup, Noise
from augbench.augmenters.w2v import W2v
from augbench.settings import by_name, chosen_from

AUGMENTERS: dict[str, type[Augmenter]] = by_name(
    Duplicate,
    Aeda,
    RandomDeletion,
    RandomSwap,
    RandomInsertion,
    SynonymReplacement,
    Permutation,
    DeleteOne,
    ReplaceOne,
    InsertOne,
    Antonym,
    Negation,
    W2v,
    BertImf,
    TinyImf,
    Gpt2,
    BackTranslation,
    Llm,
    Noise,
    Mixup,
    Dropout,
)
AnyAugmenter = Annotated[
    SerializeAsAny[Augmenter], BeforeValidator(chosen_from(AUGMENTERS, "augmenter"))
]
