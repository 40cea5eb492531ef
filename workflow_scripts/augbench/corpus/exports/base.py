"""The contract of a labelling tool's export, whichever format it was saved in."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

from augbench.corpus.records import Field, as_cell

#: A file's columns by their names in lower case.
Columns = Mapping[str, Field]
#: The labels that one annotator gave a text.
Vote = tuple[str, ...]
#: A record's votes or, if it has none, why. The words follow "Skipped 3 rows".
Answer = list[Vote] | str

UNLABELLED, CANCELLED = "with no label", "with a cancelled annotation"
REJECTED, IGNORED = "with a rejected label", "marked as ignored"
DISCARDED, DRAFT = "marked as discarded", "with only a draft"


class Unfit(Exception):
    """The export holds no classes. The message follows the file's name."""


class Tool:
    name: ClassVar[str]
    #: Its own columns, which are never guessed to be the text or the time.
    own: ClassVar[tuple[str, ...]] = ()
    #: The column of objects whose keys are the user's columns.
    nested: ClassVar[str | None] = None

    def wrote(self, columns: Columns) -> bool:
        raise NotImplementedError

    def is_own(self, name: str) -> bool:
        return name in self.own

    def questions(self, columns: Columns, asked: str | None) -> list[str]:
        """The names under which labels were given. `asked` is the user's `label`."""
        raise NotImplementedError

    def answers(self, columns: Columns, question: str) -> list[Answer]:
        raise NotImplementedError

    def tasks(self, columns: Columns, texts: list[str]) -> Sequence[Hashable] | None:
        """A key per record, if several records can be about one text."""
        return None


def vote(value: Any) -> Vote:
    """From one label, a list of labels or None."""
    if type(value) is str:
        return (value,)
    labels = value if isinstance(value, list) else [] if value is None else [value]
    if any(isinstance(label, list | dict) for label in labels):
        raise Unfit("marks spans or rankings, not classes. Choose another column with --label.")
    return tuple(sorted(map(as_cell, labels)))


def holds(columns: Columns, name: str, kind: Any) -> bool:
    """Whether a column's first values are of this kind, where they are not blank."""
    values = (
        [own for own in columns[name].head().nested if own is not None] if name in columns else []
    )
    return bool(values) and all(isinstance(own, kind) for own in values)


def nested_or_none(columns: Columns, name: str) -> Iterable[Any]:
    return columns[name].nested if name in columns else [None] * len(next(iter(columns.values())))
