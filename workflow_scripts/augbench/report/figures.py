"""The numbers behind the page's figures. They are drawn in HTML, so that they reflow."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np
import regex

from augbench.corpus.labels import Label, class_numbers, class_sizes
from augbench.corpus.units import find_units
from augbench.experiment.summary import Summary
from augbench.report.findings import Augmented, Findings

SAMPLE_EDITS = 4
SHOWN_CHARACTERS = 400
HISTOGRAM_BARS = 24


@dataclass(frozen=True)
class Axis:
    """Gains as fractions, placed in percent of a plot's width."""

    low: float
    high: float
    step: float

    @classmethod
    def covering(cls, summary: Summary, useful_gain: float) -> "Axis":
        ends = [
            end for r in summary.results for end in (r.gain_low, r.gain_high) if end is not None
        ]
        low, high = max(min([*ends, -useful_gain / 2]), -1), min(max([*ends, useful_gain]), 1)
        step = next(s for s in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if (high - low) / s <= 6)
        margin = (high - low) / 20
        return cls(low - margin, high + margin, step)

    def place(self, gain: float) -> float:
        return round(min(max(100 * (gain - self.low) / (self.high - self.low), 0), 100), 2)

    def ticks(self) -> list[float]:
        first, last = math.ceil(self.low / self.step), math.floor(self.high / self.step)
        return [tick * self.step for tick in range(first, last + 1)]


class Bar(NamedTuple):
    label: str
    value: float
    #: In percent of the longest.
    size: float


def bars(values: Iterable[tuple[str, float]]) -> list[Bar]:
    pairs = list(values)
    longest = max(value for _, value in pairs) or 1
    return [Bar(label, value, round(100 * value / longest, 1)) for label, value in pairs]


def class_bars(findings: Findings) -> list[Bar]:
    classes, labels = class_numbers(findings.rows["label"])
    return bars(zip(classes, class_sizes(labels).tolist(), strict=True))


def profile(findings: Findings) -> dict[str, Any]:
    rows, sizes = findings.rows, class_bars(findings)
    lengths = np.array([len(text.split()) for text in rows["text"]])
    width = math.ceil(max(np.quantile(lengths, 0.99), 1) / HISTOGRAM_BARS)
    last = int(np.quantile(lengths, 0.99) - 1) // width
    counts = np.bincount(np.minimum((lengths - 1).clip(0) // width, last))
    same, units = find_units(rows["text"].tolist()), findings.splits.units
    per_class = zip(sizes, findings.expectation.quote.classes, strict=True)
    return {
        "classes": sorted(per_class, key=lambda pair: -pair[0].value),
        "median_words": int(np.median(lengths)),
        "most_words": int(lengths.max()),
        "lengths": bars((str(bar * width + 1), count) for bar, count in enumerate(counts.tolist())),
        "duplicates": len(rows) - len(set(same)),
        "grouped": int((np.bincount(units)[units] > 1).sum()),
        "conflicts": int((rows["label"].map(str).groupby(same).nunique() > 1).sum()),
    }


class Piece(NamedTuple):
    #: `same`, `removed` or `added`.
    kind: str
    text: str


def marked(source: str, copy: str) -> list[Piece]:
    before, after = (
        regex.findall(r"\w+|\s+|.", text[:SHOWN_CHARACTERS]) for text in (source, copy)
    )
    pieces = []
    matcher = SequenceMatcher(str.isspace, before, after, autojunk=False)
    for change, start, end, new_start, new_end in matcher.get_opcodes():
        old, new = "".join(before[start:end]), "".join(after[new_start:new_end])
        pieces += (
            [Piece("same", old)]
            if change == "equal"
            else [Piece("removed", old), Piece("added", new)]
        )
    cut = max(len(source), len(copy)) > SHOWN_CHARACTERS
    return [piece for piece in pieces if piece.text] + [Piece("same", " …")] * cut


def shown_label(label: Label) -> str:
    return label if isinstance(label, str) else ", ".join(label) or "no label"


def sample_edits(findings: Findings, augmented: Augmented) -> list[tuple[str, list[Piece]]]:
    """Changed copies drawn at random, from short texts where there are enough."""
    if augmented.copies is None:
        return []
    if augmented.method.makes == "rows":
        new = augmented.copies.sample(min(SAMPLE_EDITS, len(augmented.copies)), random_state=0)
        return [
            (shown_label(row.label), [Piece("same", row.text[:SHOWN_CHARACTERS])])
            for row in new.itertuples()
        ]
    changed = augmented.copies[augmented.copies["changed"]].drop_duplicates("source")
    short = changed[
        [len(findings.texts[row]) < SHOWN_CHARACTERS * 0.8 for row in changed["source"]]
    ]
    among = short if len(short) >= SAMPLE_EDITS else changed
    among = among[among["flipped"]] if "flipped" in among and among["flipped"].any() else among
    drawn = among.sample(min(SAMPLE_EDITS, len(among)), random_state=0)
    return [
        (shown_label(row.label), marked(findings.texts[row.source], row.text))
        for row in drawn.itertuples()
    ]


def sample_translations(findings: Findings, texts: list[str]) -> list[tuple[str, str]]:
    drawn = findings.rows["text"].sample(min(SAMPLE_EDITS, len(texts)), random_state=0)
    return [(text[:SHOWN_CHARACTERS], texts[row][:SHOWN_CHARACTERS]) for row, text in drawn.items()]


def stage_times(receipts: Sequence[dict[str, Any]]) -> list[Bar]:
    seconds: Counter[str] = Counter()
    for receipt in receipts:
        detail = receipt["job"].get(
            {"train": "classifier", "audit": "classifier", "augment": "augmenter"}.get(
                receipt["stage"]
            )
        )
        seconds[f"{receipt['stage']} {detail}" if detail else receipt["stage"]] += receipt[
            "seconds"
        ]
    return bars(seconds.items())
