"""Every transform, by name."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from augbench.common.settings import by_name, chosen_from
from augbench.transforms.add_rows import AddRows
from augbench.transforms.augment import Augment
from augbench.transforms.base import Transform
from augbench.transforms.following import BestOfOthers
from augbench.transforms.loss_filter import LossFilter
from augbench.transforms.more_rows import TwiceReal

TRANSFORMS: dict[str, type[Transform]] = by_name(
    Augment, AddRows, LossFilter, TwiceReal, BestOfOthers
)
AnyTransform = Annotated[
    SerializeAsAny[Transform], BeforeValidator(chosen_from(TRANSFORMS, "transform"))
]
