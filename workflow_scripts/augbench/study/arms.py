"""An arm: one way from real training rows to a model."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from augbench.classifiers import AnyClassifier
from augbench.classifiers.sequences import VANILLA, Schedule
from augbench.common.errors import UserError, some
from augbench.common.settings import Settings
from augbench.transforms import AnyTransform, Augment, BestOfOthers
from augbench.transforms.augmenters.base import Augmenter
from augbench.transforms.base import Cause, Role

#: In the augmenter's place, in the tables and file names of arms that have none.
NONE = "none"


class Columns(NamedTuple):
    """An arm as the leaderboard shows it. No two arms of a study have the same."""

    classifier: str
    augmenter: str = NONE
    copies: int = 0
    keep: float = 1.0
    sequence: str = VANILLA

    @property
    def name(self) -> str:
        """As in `mlp + aeda ×3, keep 0.5, ccl`."""
        added = f" + {self.augmenter}" * (self.augmenter != NONE)
        added += f" ×{self.copies}" * (self.copies > 1) + f", keep {self.keep:g}" * (self.keep < 1)
        return self.classifier + added + f", {self.sequence}" * (self.sequence != VANILLA)


class Export(Settings):
    """The arms that may be exported. Among several that match, the choice is automatic."""

    #: An id, or `tuned_blend`.
    classifier: str | None = None
    #: An id, or `none`.
    augmenter: str | None = None
    copies: int | None = None
    keep: float | None = None
    sequence: str | None = None

    def among(self, arms: Iterable["Arm"]) -> list["Arm"]:
        found = [arm for arm in arms if arm.can_be_exported]
        for key, wanted in self.model_dump(exclude_none=True).items():
            known = list(dict.fromkeys(str(getattr(arm.columns, key)) for arm in found))
            if not (found := [arm for arm in found if getattr(arm.columns, key) == wanted]):
                raise UserError(
                    f"`export`: no model is trained with the {key} {wanted!r}. "
                    f"Choose from {some(known, 12)}."
                )
        return found


@dataclass(frozen=True, eq=False)
class Arm:
    classifier: AnyClassifier
    transforms: tuple[AnyTransform, ...] = ()
    schedule: Schedule = field(default_factory=Schedule)
    #: One of the classifier's `ablations`, in place of the whole model.
    ablation: str | None = None

    @cached_property
    def columns(self) -> Columns:
        own = {key: value for one in self.transforms for key, value in one.columns().items()}
        named = Columns(self.classifier.id, self.ablation or NONE, sequence=self.schedule.sequence)
        return named._replace(**own)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Arm) and self.columns == other.columns

    def __hash__(self) -> int:
        return hash(self.columns)

    @property
    def baseline(self) -> "Arm":
        return Arm(self.classifier)

    @property
    def unordered(self) -> "Arm":
        """The same rows, shuffled together."""
        return replace(self, schedule=Schedule())

    @property
    def role(self) -> Role:
        if self.transforms:
            return self.transforms[0].role
        return Role.BASELINE if self.schedule.is_plain and not self.ablation else Role.CONTROL

    @property
    def is_baseline(self) -> bool:
        return self.role is Role.BASELINE

    @property
    def is_candidate(self) -> bool:
        return self.role is Role.CANDIDATE

    @property
    def cause(self) -> Cause:
        """What its gain is credited to, if it beats its controls."""
        return self.transforms[0].cause if self.transforms else Cause.SEQUENCE

    @property
    def controls(self) -> tuple["Arm", ...]:
        """What it must beat to earn the credit."""
        others = filter(None, (one.control() for one in self.transforms))
        found = [replace(self, transforms=(other,)) for other in others]
        ordered = bool(self.transforms) and self.schedule.order.is_curriculum
        return (*found, *[replace(self, transforms=())] * ordered)

    @property
    def can_be_exported(self) -> bool:
        return not self.ablation and all(one.can_be_exported for one in self.transforms)

    @property
    def follows_others(self) -> bool:
        return any(isinstance(one, BestOfOthers) for one in self.transforms)

    @property
    def can_guide(self) -> bool:
        """Whether one that follows the others may take it: it adds texts, on every split."""
        adds_texts = self.augmenter is not None and self.augmenter.makes != "vectors"
        return adds_texts and self.can_be_exported and not self.classifier.repeats

    @property
    def augment(self) -> Augment | None:
        return next((one for one in self.transforms if isinstance(one, Augment)), None)

    @property
    def augmenter(self) -> Augmenter | None:
        return self.augment.method if self.augment else None

    @property
    def standing(self) -> int:
        """See `Contender.standing`."""
        return self.augmenter.standing if self.augmenter and self.schedule.is_plain else 0

    @property
    def is_balanced(self) -> bool:
        return bool(self.augment and self.augment.balance)

    @property
    def is_ordered_by_baseline(self) -> bool:
        return bool(self.transforms) and self.schedule.order.scorer == "real"

    @property
    def needs_baseline(self) -> bool:
        """Whether the baseline must score its rows first."""
        return self.is_ordered_by_baseline or any(one.needs_losses for one in self.transforms)
