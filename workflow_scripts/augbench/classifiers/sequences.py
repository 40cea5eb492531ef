"""Which rows a model sees, and in which order: the training sequences.

All but `short` follow Kesgin and Amasyali (2024). All work on positions in a fit's rows,
so they serve every classifier that trains by steps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, cycle, islice
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from augbench.common.settings import Settings

VANILLA = "vanilla"
PADDING = -1
LEAST_LOSS = 1e-7


class Sequence(NamedTuple):
    summary: str
    #: The sets of rows that are trained on in turn; empty for the cyclical sequences.
    phases: tuple[str, ...]
    #: The rows that the model which scores difficulty is trained on.
    scorer: Literal["mixed", "real"] | None = None

    @property
    def is_curriculum(self) -> bool:
        """Whether it differs from plain training even with no artificial rows."""
        return not self.phases or self.phases[0] in ("easy", "hard", "random", "short")


SEQUENCES = {
    VANILLA: Sequence("Real and artificial rows, shuffled together.", ("mixed",)),
    "adf": Sequence("Artificial rows first, then real ones.", ("artificial", "real")),
    "adm": Sequence(
        "Artificial rows between two phases of real ones.", ("real", "artificial", "real")
    ),
    "ada": Sequence("Artificial rows after the real ones.", ("real", "artificial")),
    "cl": Sequence("The easy part of each class, then all rows.", ("easy", "mixed"), "mixed"),
    "randcl": Sequence("A random part of each class, then all rows.", ("random", "mixed")),
    "anticl": Sequence("The hard part of each class, then all rows.", ("hard", "mixed"), "mixed"),
    "ccl": Sequence("Samples that grow and shrink in cycles and favour easy rows.", (), "mixed"),
    "mccl": Sequence("As ccl, with ease judged by a model of the real rows alone.", (), "real"),
    "short": Sequence(
        "Plain training with only as many updates as ccl, as its control.", ("short",)
    ),
}


class Curriculum(Settings):
    #: The share of each class in the first phase of cl, anticl and randcl.
    part: float = Field(0.5, gt=0, le=1)
    #: The smallest share of rows in a round of ccl and mccl.
    initial: float = Field(0.25, gt=0, le=1)
    #: The largest.
    final: float = Field(1.0, gt=0, le=1)
    #: The factor between one round's share and the next.
    speed: float = Field(0.5, gt=0, lt=1)
    #: Whether `epochs` counts passes over all rows or, as in the paper's pseudocode, rounds.
    count: Literal["passes", "rounds"] = "passes"

    @model_validator(mode="after")
    def _grows(self) -> Self:
        if self.initial > self.final:
            raise ValueError("`initial` cannot be above `final`")
        return self

    def shares(self) -> Iterator[float]:
        """0.25, 0.5, 1, 0.5, 0.25, 0.5, ... without end."""
        share, rising = self.initial, True
        while True:
            yield share
            rising = share < self.final if rising else share <= self.initial
            share = (
                min(share / self.speed, self.final)
                if rising
                else max(share * self.speed, self.initial)
            )

    def sizes(self, rows: int) -> Iterator[int]:
        return (max(1, int(share * rows)) for share in self.shares())


class Schedule(Settings):
    sequence: str = VANILLA
    curriculum: Curriculum = Field(default_factory=Curriculum)

    @property
    def order(self) -> Sequence:
        return SEQUENCES[self.sequence]

    @property
    def is_plain(self) -> bool:
        return self.order.phases == ("mixed",)


@dataclass(frozen=True)
class Budget:
    """`updates` full batches if set; else `epochs` passes, each ending in a partial batch."""

    batch: int
    epochs: int
    updates: int | None = None


@dataclass(frozen=True)
class Lesson:
    """What a sequence needs to know of a fit's rows."""

    artificial: np.ndarray
    classes: np.ndarray
    losses: np.ndarray | None = None


def batches(
    name: str,
    lesson: Lesson,
    budget: Budget,
    curriculum: Curriculum,
    rng: np.random.Generator,
    drawn: list[np.ndarray] | None = None,
    ends: list[int] | None = None,
) -> np.ndarray:
    """Updates x batch positions in the lesson's rows. `PADDING` fills partial batches.

    The rounds of a cyclical sequence are also appended to `drawn`. Under a budget of epochs, the
    number of updates after each epoch or round is appended to `ends`.
    """
    phases = SEQUENCES[name].phases
    if "artificial" in phases and not lesson.artificial.any():
        phases = ("mixed",)
    cyclical = phases in ((), ("short",))
    if not cyclical:
        streams = [_passes(_phase_rows(phase, lesson, curriculum, rng), rng) for phase in phases]
    elif phases:
        streams = [_short_rounds(len(lesson.classes), curriculum, rng)]
    else:
        streams = [_cycles(lesson, curriculum, rng, [] if drawn is None else drawn)]
    total = budget.updates or budget.epochs
    lengths = [total // len(streams)] * len(streams)
    lengths[-1] += total % len(streams)
    if budget.updates:
        parts = [_first_rows(s, n * budget.batch) for s, n in zip(streams, lengths, strict=True)]
    else:
        if cyclical and curriculum.count == "passes":
            lengths = [_rounds_for(budget.epochs, curriculum)]
        rounds = [next(s) for s, n in zip(streams, lengths, strict=True) for _ in range(n)]
        if ends is not None:
            ends += accumulate(-(-len(rows) // budget.batch) for rows in rounds)
        filler = np.full(budget.batch, PADDING)
        parts = [part for rows in rounds for part in (rows, filler[: -len(rows) % budget.batch])]
    return np.concatenate(parts).astype(np.int32).reshape(-1, budget.batch)


def _phase_rows(
    phase: str, lesson: Lesson, curriculum: Curriculum, rng: np.random.Generator
) -> np.ndarray:
    count = len(lesson.classes)
    if phase in ("mixed", "real", "artificial"):
        masks = {"real": ~lesson.artificial, "artificial": lesson.artificial}
        return np.flatnonzero(masks.get(phase, np.ones(count)))
    losses = rng.random(count) if phase == "random" else lesson.losses
    assert losses is not None
    ranked = np.argsort(-losses if phase == "hard" else losses, kind="stable")
    by_class = [ranked[lesson.classes[ranked] == label] for label in np.unique(lesson.classes)]
    return np.concatenate([rows[: max(1, int(curriculum.part * len(rows)))] for rows in by_class])


def _passes(rows: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    return map(rng.permutation, cycle([rows]))


def _cycles(
    lesson: Lesson, curriculum: Curriculum, rng: np.random.Generator, drawn: list[np.ndarray]
) -> Iterator[np.ndarray]:
    assert lesson.losses is not None
    losses = np.maximum(lesson.losses, LEAST_LOSS)
    for size in curriculum.sizes(len(losses)):
        # The earliest of exponential clocks with rates 1/loss are a draw without replacement
        # in proportion to 1/loss (Efraimidis and Spirakis 2006).
        clocks = rng.standard_exponential(len(losses)) * losses
        drawn.append(rng.permutation(np.argpartition(clocks, size - 1)[:size]))
        yield drawn[-1]


def _short_rounds(
    count: int, curriculum: Curriculum, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Shuffled passes over all rows, cut into rounds of the cycles' sizes."""
    rows = chain.from_iterable(_passes(np.arange(count), rng))
    return (np.fromiter(islice(rows, size), int) for size in curriculum.sizes(count))


def _rounds_for(epochs: int, curriculum: Curriculum) -> int:
    shares, rounds, passes = curriculum.shares(), 0, 0.0
    while passes < epochs - 1e-9:
        rounds, passes = rounds + 1, passes + next(shares)
    return rounds


def _first_rows(stream: Iterator[np.ndarray], count: int) -> np.ndarray:
    parts, length = [np.empty(0, int)], 0
    while length < count:
        parts.append(next(stream))
        length += len(parts[-1])
    return np.concatenate(parts)[:count]
