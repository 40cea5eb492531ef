"""The augmenters' contract."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import distributions
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from augbench.common.settings import Contender
from augbench.engines.hardware import Device
from augbench.engines.settings import EncoderSettings
from augbench.storage.downloads.catalog import catalog
from augbench.storage.hashing import digest, seed_from

if TYPE_CHECKING:
    from augbench.engines.encoder import Encoder


@cache
def installed_version(library: str) -> str | None:
    return next((found.version for found in distributions(name=library)), None)


class Augmenter(Contender):
    #: `row` reads one row, and its output is stored. `fold` runs inside each fit, on its
    #: training rows as all preprocessing leaves them.
    scope: ClassVar[Literal["row", "fold"]] = "row"
    makes: ClassVar[Literal["text", "vectors", "rows"]]
    citation: ClassVar[str] = ""
    #: For one that runs a model which is not among its `assets`.
    heavy: ClassVar[bool] = False
    #: Whether it adds no new text, and so shows what more rows alone do.
    is_control: ClassVar[bool] = False
    #: Those whose own data or rules decide its output.
    libraries: ClassVar[tuple[str, ...]] = ()

    @property
    def runs_model(self) -> bool:
        return self.heavy or any(asset.kind == "model" for asset in self.assets())

    def frozen_encoders(self) -> tuple[EncoderSettings, ...]:
        """Those whose stored vectors it reads."""
        return ()

    def protecting(self, patterns: Sequence[str]) -> Self:
        """One that leaves these patterns' matches as they are too, if it edits words."""
        return self

    def identity(self, device: Device) -> dict[str, Any]:
        """All that decides the output, apart from the row, the seed and the copy number."""
        own = {"version": self.version, **self.model_dump(mode="json", exclude={"id"})}
        own |= {name: digest(catalog()[name].files) for name in self.resources}
        return own | {name: installed_version(name) for name in self.libraries}


class Request(NamedTuple):
    text: str
    #: From 1.
    copy: int
    #: The row's own seed, shared by its copies. It follows from the study's seed and the text.
    seed: int

    @property
    def copy_seed(self) -> int:
        return seed_from(self.seed, self.copy)


class Rejected(NamedTuple):
    """An output that must not be trained on. The copy then repeats its source."""

    reason: str


TextOrRejection = str | Rejected


class TextAugmenter(Augmenter):
    makes = "text"
    flips_labels: ClassVar[bool] = False
    #: A copy is rejected unless it has its source's tabs, line breaks, placeholders and numbers.
    keeps_form: ClassVar[bool] = True

    @property
    def guards_form(self) -> bool:
        """`keeps_form`, as far as the settings let it apply."""
        return self.keeps_form

    @property
    def shows_examples(self) -> bool:
        """Whether copies are made from other rows too, which `Made.examples` then names."""
        return False

    @property
    def costs_per_fold(self) -> bool:
        """Whether other training rows mean new work that is worth storing ahead of the fits."""
        return False

    def generate(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[TextOrRejection]]]:
        """Yields positions in `requests` with their outcomes, in any order and grouping.

        An outcome may depend only on its request and the settings. Copies of one text come
        together, in order. Yield often: a killed job loses what has not been yielded.
        """
        raise NotImplementedError


class Labelled(NamedTuple):
    """Rows to make copies of."""

    texts: list[str]
    #: A label or a list of labels per row, or None where there are none.
    labels: list[Any]
    #: Each row's own seed.
    seeds: list[int]
    #: How many each row gets.
    copies: list[int]
    ids: list[int]

    def wanted(self) -> Iterator[tuple[int, int]]:
        """Each row's copies in turn, as positions from 0."""
        return ((row, copy) for row, count in enumerate(self.copies) for copy in range(count))


class Made(NamedTuple):
    outcome: TextOrRejection
    #: None keeps the row's own.
    label: Any = None
    #: The other rows that it was made from.
    examples: tuple[int, ...] = ()


class SetAugmenter(TextAugmenter):
    """Needs all the training rows at once, or their labels."""

    scope: ClassVar[Literal["row", "fold"]] = "fold"

    def together(self, rows: Labelled, device: Device) -> Iterable[Made]:
        """One for each of `rows.wanted()`. It stands in for `generate`.

        A generator lets `augbench augment` write copies before all of them are made.
        """
        raise NotImplementedError


class NewRows(NamedTuple):
    texts: list[str]
    #: Rows x classes. All 0 for a text that a teacher is yet to label. Those come last.
    targets: np.ndarray


class RowMaker(Augmenter):
    """Makes rows that are copies of none, from what the labelled texts do not hold."""

    makes = "rows"
    standing = 1

    def rows(self, classes: list[str], unlabelled: list[str]) -> NewRows:
        raise NotImplementedError

    def obstacle(self, classes: list[str], unlabelled: list[str]) -> str:
        """Why it has nothing to add, if so."""
        raise NotImplementedError


class VectorAugmenter(Augmenter):
    """Makes each copy's vector from its own row alone."""

    makes = "vectors"

    def vectors(self, requests: Sequence[Request], encoder: "Encoder") -> Iterator[np.ndarray]:
        """A vector per request, in order. It may depend only on its request and the settings."""
        raise NotImplementedError


class Blend(NamedTuple):
    #: Copies x k positions among the training rows, the copy's own row first.
    sources: np.ndarray
    #: Copies x k weights, which sum to 1 and apply to vectors and targets alike.
    shares: np.ndarray

    def of(self, table: np.ndarray) -> np.ndarray:
        """The copies' rows, from the table that `sources` refers to."""
        return np.einsum("rk,rkd->rd", self.shares.astype(np.float32), table[self.sources])


class BlendAugmenter(Augmenter):
    """Makes each copy as a weighted mean of training rows."""

    makes = "vectors"
    scope = "fold"

    def blend(self, rows: int, rng: np.random.Generator) -> Blend:
        """One copy of each of `rows` training rows."""
        raise NotImplementedError
