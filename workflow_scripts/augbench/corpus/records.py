"""What the reader of every format is asked for, and what it gives."""

import ast
import json
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import regex

from augbench.corpus.settings import Column, Reading

TEXT_NAMES = {
    *("text", "texts", "sentence", "body", "content", "message", "comment", "comment_text"),
    *("review", "tweet", "utterance", "question", "query", "document", "sms"),
}
LABEL_NAMES = {
    *("label", "labels", "class", "category", "target", "intent", "sentiment", "topic"),
    *("emotion", "tag"),
}
SAMPLED_ROWS = 5_000
_NUMPY_LIST = regex.compile(
    r"""\[\s*+(?:(?P<item>'[^']*+'|"[^"]*+"|[-\d.]++|True|False)\s*+)++\]"""
)


@dataclass(frozen=True)
class Request:
    how: Reading
    #: False if a plain list of texts will do.
    labelled: bool
    #: One more word by which a header can be recognised.
    usual_name: Column | None = None
    #: Records in a block. None for all at once.
    size: int | None = None
    #: Whether a line that could be one text is one, rather than a text and a label.
    whole_lines: bool = False

    def batches(self, items: Iterable[Any]) -> Iterator[list[Any]]:
        rest = iter(items)
        return iter(lambda: list(islice(rest, self.size)), [])


class Field:
    """One column's values. They are converted only if asked for, as most columns never are."""

    def __init__(self, given: Sequence[Any] | pa.ChunkedArray) -> None:
        self.given = given
        #: Set by the formats that declare one.
        self.type = given.type if isinstance(given, pa.ChunkedArray) else None

    def __len__(self) -> int:
        return len(self.given)

    def take(self, rows: Sequence[int]) -> "Field":
        if self.type is None:
            return Field([self.given[row] for row in rows])
        return Field(self.given.take(pa.array(rows, pa.int64())))  # type: ignore[union-attr]

    @cached_property
    def values(self) -> list[Any]:
        """With the types that the format gave them."""
        given: Any = self.given
        return list(given) if self.type is None else given.to_pylist()

    @cached_property
    def cells(self) -> list[str]:
        """As their owner sees them."""
        given: Any = self.given
        if self.type is not None and pa.types.is_timestamp(self.type):
            return given.cast(pa.string()).fill_null("").to_pylist()
        return [value if type(value) is str else as_cell(value) for value in self.values]

    @cached_property
    def sample(self) -> list[str]:
        """Cells to guess from. A fixed step could fall in with labels that take turns."""
        if len(self) <= SAMPLED_ROWS:
            return self.cells
        return self.take(random.Random(0).sample(range(len(self)), SAMPLED_ROWS)).cells

    @cached_property
    def nested(self) -> list[Any]:
        """The values, with lists and objects restored that were saved as text."""
        texts = {value for value in self.values if type(value) is str}
        found = {text: unpacked(text) for text in texts}
        return [found[v] if type(v) is str else v for v in self.values] if found else self.values

    def head(self) -> "Field":
        return self.take(range(min(len(self), 200)))


class Block(NamedTuple):
    #: As an editor or spreadsheet numbers them.
    lines: Sequence[int]
    fields: list[Field]


@dataclass
class Records:
    #: None for a file without a header.
    names: list[str] | None
    #: Read as they are asked for, where the format allows.
    blocks: Iterable[Block]
    #: What was recognised, guessed or passed over, for the user to see.
    notes: list[str] = field(default_factory=list)
    #: What `lines` count.
    unit: str = "line"
    #: Whether the format tells the label 1 from the label "1".
    typed: bool = False
    #: The tool whose own syntax this is.
    tool: str | None = None


class Written(float):
    """A number that keeps its spelling, since 1.10 and 1.1 are two labels."""

    spelling: str


def plain(name: object) -> str:
    return str(name).strip().casefold()


def as_json_value(value: Any) -> Any:
    """For what JSON has no type of its own."""
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return value.isoformat() if hasattr(value, "isoformat") else as_cell(value)


to_json = json.JSONEncoder(ensure_ascii=False, default=as_json_value).encode


def as_cell(value: object) -> str:
    """Spreadsheets keep every number as a float, and so does pandas beside a blank."""
    if value is None or value != value:
        return ""
    if isinstance(value, Written):
        return value.spelling
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return to_json(value) if isinstance(value, list | dict) else str(value)


def unpacked(cell: str) -> Any:
    """A list or object as JSON, Python or numpy writes it. Else the text, or None if blank."""
    text = cell.strip()
    if text[:1] + text[-1:] in ("[]", "{}", "()"):
        # numpy sets no commas, and Python would join ['a' 'b'] into one string.
        spaced = _NUMPY_LIST.fullmatch(text)
        source = f"[{','.join(spaced.captures('item'))}]" if spaced else text
        for parse in (lambda own: json.loads(own, parse_float=str), ast.literal_eval):
            try:
                found = parse(source)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            if isinstance(found, list | dict):
                return found
            # (18, 25) is more likely one class.
            if isinstance(found, tuple | set) and all(type(own) is str for own in found):
                return sorted(found)
    return text or None
