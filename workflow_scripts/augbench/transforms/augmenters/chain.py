from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pydantic import Field, SerializeAsAny, field_validator

from augbench.common.settings import Asset
from augbench.transforms.augmenters.base import Augmenter, TextAugmenter
from augbench.transforms.augmenters.supplied import Supplied


class Chain(TextAugmenter):
    """Applies several augmenters in turn, each to the copies of the one before."""

    name: str = "chain"
    of: tuple[SerializeAsAny[TextAugmenter], ...] = Field(min_length=2)

    @field_validator("of", mode="before")
    @classmethod
    def _edit_one_text(cls, links: Sequence[Augmenter]) -> Sequence[Augmenter]:
        for link in links:
            edits = isinstance(link, TextAugmenter) and not isinstance(link, Supplied)
            if not edits or link.flips_labels or link.shows_examples:  # type: ignore[attr-defined]
                raise ValueError(
                    f"{link.id} cannot be in a chain, whose links each turn one text into another "
                    "with the same label. List it on its own."
                )
        return links

    @property
    def scope(self) -> str:  # type: ignore[override]
        return "fold" if any(link.scope == "fold" for link in self.of) else "row"

    @property
    def needs_english(self) -> bool:  # type: ignore[override]
        return any(link.needs_english for link in self.of)

    @property
    def resources(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(entry for link in self.of for entry in link.resources)

    @property
    def runs_model(self) -> bool:
        return any(link.runs_model for link in self.of)

    @property
    def guards_form(self) -> bool:
        return all(link.guards_form for link in self.of)

    @property
    def costs_per_fold(self) -> bool:
        return self.scope == "fold" and any(
            link.runs_model or link.costs_per_fold for link in self.of
        )

    def assets(self) -> list[Asset]:
        return [asset for link in self.of for asset in link.assets()]

    def files(self) -> list[Path]:
        return [file for link in self.of for file in link.files()]

    def protecting(self, patterns: Sequence[str]) -> Self:
        return self.model_copy(update={"of": tuple(own.protecting(patterns) for own in self.of)})
