"""Every augmenter, by name. Importing this loads no model library."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from augbench.common.settings import by_name, chosen_from, located
from augbench.transforms.augmenters.aeda import Aeda
from augbench.transforms.augmenters.back_translation import BackTranslation
from augbench.transforms.augmenters.base import Augmenter
from augbench.transforms.augmenters.chain import Chain
from augbench.transforms.augmenters.duplicate import Duplicate
from augbench.transforms.augmenters.eda import (
    Eda,
    RandomDeletion,
    RandomInsertion,
    RandomSwap,
    SynonymReplacement,
)
from augbench.transforms.augmenters.gpt2 import Gpt2
from augbench.transforms.augmenters.llm import Llm
from augbench.transforms.augmenters.mask_filling import BertImf, TinyImf
from augbench.transforms.augmenters.names import Names
from augbench.transforms.augmenters.one_word import DeleteOne, InsertOne, ReplaceOne
from augbench.transforms.augmenters.permutation import Permutation
from augbench.transforms.augmenters.plugin import plugin_in
from augbench.transforms.augmenters.reversal import Antonym, Negation
from augbench.transforms.augmenters.self_training import SelfTraining
from augbench.transforms.augmenters.supplied import Supplied
from augbench.transforms.augmenters.typos import Typos
from augbench.transforms.augmenters.vector_space import Dropout, Mixup, Noise
from augbench.transforms.augmenters.w2v import W2v

AUGMENTERS: dict[str, type[Augmenter]] = by_name(
    Names,
    SelfTraining,
    Duplicate,
    Aeda,
    RandomDeletion,
    RandomSwap,
    RandomInsertion,
    SynonymReplacement,
    Eda,
    Typos,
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
    Supplied,
    Chain,
)


def _chosen(given: Any, info: ValidationInfo) -> Augmenter:
    """A name that ends in .py is a plug-in's file. In a spec, that is under `file`."""
    fields = given if isinstance(given, dict) else {"name": given}
    file = str(fields.get("file") or fields.get("name"))
    if isinstance(given, Augmenter) or not file.endswith(".py"):
        if AUGMENTERS.get(file) is Chain and "of" in fields:
            links = fields["of"] if isinstance(fields["of"], list | tuple) else [fields["of"]]
            given = fields | {"of": [_chosen(link, info) for link in links]}
        return chosen_from(AUGMENTERS, "augmenter")(given, info)
    path = located(file, info)
    named = {"id": path.stem, **fields, "name": path.stem, "file": path}
    return plugin_in(path).model_validate(named, context=info.context)


AnyAugmenter = Annotated[SerializeAsAny[Augmenter], BeforeValidator(_chosen)]
