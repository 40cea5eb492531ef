"""Wang et al.'s (2020) tables and bar charts from our runs, with theirs beside them."""

from dataclasses import dataclass
from typing import NamedTuple, get_args

from augbench.classifiers.consensus import SOURCE, TRANSLATION, Consensus
from augbench.classifiers.textcnn import TextCnn, Variant
from augbench.papers.base import Paper

INPUTS = ("S", "T", "S+T")
#: Data set, variant, input, and the translation's language or "" for S.
Key = tuple[str, str, str, str]


class Cell(NamedTuple):
    ours: float | None
    published: float | None


class Line(NamedTuple):
    name: str
    language: str
    #: One for each of `INPUTS`.
    cells: list[Cell]


@dataclass
class Wang2020(Paper):
    inputs = INPUTS

    def __post_init__(self) -> None:
        self.stated = {
            (row["dataset"], row["variant"], row["input"], row["language"]): float(row["accuracy"])
            / 100
            for row in self.published("accuracy")
        }
        self.ours: dict[Key, float] = {}
        for findings in self.found:
            for result in findings.summary.results:
                arm, model = result.arm, result.arm.classifier
                if isinstance(model, TextCnn) and arm.schedule.is_plain and not arm.transforms:
                    whole = "S+T" if isinstance(model, Consensus) else "T" if model.view else "S"
                    read = {None: whole, SOURCE: "S", TRANSLATION: "T"}.get(arm.ablation)
                    language = "" if read == "S" else str(model.view)
                    key = (findings.name, model.variant_with(model.vectors), str(read), language)
                    self.ours.setdefault(key, result.metrics["accuracy"])
        self.languages = [*dict.fromkeys(key[3] for key in (*self.ours, *self.stated) if key[3])]
        self.variants = [v for v in get_args(Variant) if any(key[1] == v for key in self.ours)]

    def cells(self, dataset: str, variant: str, language: str) -> list[Cell]:
        keys = ((dataset, variant, read, "" if read == "S" else language) for read in INPUTS)
        return [Cell(self.ours.get(key), self.stated.get(key)) for key in keys]

    def table(self, dataset: str) -> list[Line]:
        lines = (
            Line(variant, language, self.cells(dataset, variant, language))
            for language in self.languages
            for variant in self.variants
        )
        return [line for line in lines if any(map(any, line.cells[1:]))]

    def chart(self, language: str) -> list[Line]:
        """The paper's figures show its default, multichannel, which is the last variant."""
        lines = (
            Line(own.name, language, self.cells(own.name, variant, language))
            for own in self.found
            for variant in self.variants[-1:]
        )
        return [line for line in lines if any(map(any, line.cells[1:]))]

    def others(self, dataset: str) -> list[dict[str, str]]:
        return [row for row in self.published("others") if row["dataset"] == dataset]
