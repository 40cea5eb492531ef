"""JSON Lines, and the ways in which one JSON document holds a table."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from augbench.common.errors import UserError, some, unknown
from augbench.corpus.formats.grid import from_rows
from augbench.corpus.formats.source import Source
from augbench.corpus.records import Block, Field, Records, Request, Written

MAX_CELLS = 200_000_000
EXAMPLE = '{"text": "Where is my card?", "label": "delivery"}'
#: An object and its line, or its place in a list.
Numbered = tuple[int, dict[str, Any]]


def _number(spelling: str) -> float:
    if spelling[-1] != "0" or spelling[-2] == ".":
        return float(spelling)
    number = Written(spelling)
    number.spelling = spelling
    return number


_decode = json.JSONDecoder(parse_float=_number, parse_constant=lambda _: None).decode


def _object(line: str) -> dict[str, Any] | None:
    try:
        found = _decode(line)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def is_json(source: Source) -> bool:
    """For a file whose name does not say so."""
    start = "".join("".join(line[:100] for line in source.head[:5]).split())
    return start.startswith('[{"') or bool(source.head and _object(source.head[0]))


def read_json(source: Source, request: Request) -> Records:
    head = source.head
    by_name = source.suffix in (".jsonl", ".ndjson")
    if not head:
        return Records(None, [])
    if (len(head) > 1 or by_name) and _object(head[0]) is not None:
        return _lines(source, request)
    try:
        document = _decode("".join(source.pieces()))
    except (ValueError, RecursionError) as error:
        if by_name:
            return _lines(source, request)
        raise UserError(
            f"{source.path}, line {getattr(error, 'lineno', 1)}: not valid JSON "
            f"({getattr(error, 'msg', error)}). Export it again."
        ) from None
    records = _document(source, document, request)
    records.unit, records.typed = "record", True
    return records


def _lines(source: Source, request: Request) -> Records:
    def objects() -> Iterator[Numbered]:
        for number, line in source.numbered():
            if (found := _object(line)) is None:
                raise UserError(
                    f"{source.path}, line {number}: not a JSON object. JSON Lines has one per "
                    f"line, such as {EXAMPLE}."
                )
            yield number, found

    # Any line may bring a new key, so a file that is not held is read twice.
    if request.size:
        return _objects(source, objects(), objects(), request)
    held = list(objects())
    return _objects(source, held, held, request)


def _objects(
    source: Source, once: Iterable[Numbered], again: Iterable[Numbered], request: Request
) -> Records:
    names = list(dict.fromkeys(chain.from_iterable(found for _, found in once)))

    def block(batch: list[Numbered]) -> Block:
        if len(batch) * len(names) > MAX_CELLS:
            raise UserError(f"{source.path} has {len(names):,} keys. Write each row as {EXAMPLE}.")
        rows = [found for _, found in batch]
        fields = [Field([row.get(name) for row in rows]) for name in names]
        return Block([number for number, _ in batch], fields)

    return Records(names, map(block, request.batches(again)), typed=True)


def _document(source: Source, found: Any, request: Request) -> Records:
    if isinstance(found, list):
        return _array(source, found, request)
    if not isinstance(found, dict):
        raise UserError(f"{source.path} holds no rows. It needs a list of such as {EXAMPLE}.")
    values = list(found.values())
    # As pandas writes with orient="split".
    if found.keys() - {"index"} == {"columns", "data"}:
        with suppress(TypeError, ValueError):
            rows = [dict(zip(found["columns"], row, strict=True)) for row in found["data"]]
            return _array(source, rows, request)
    if values and all(isinstance(own, dict) for own in values):
        if len(values) == 1 and any(isinstance(own, list) for own in values[0].values()):
            return _document(source, values[0], request)
        # pandas writes a column as an object of rows unless told otherwise.
        if all(map(str.isdecimal, values[0])) or len(values[0]) > 50 > len(values):
            keys = dict.fromkeys(chain.from_iterable(values))
            values = [{name: own.get(key) for name, own in found.items()} for key in keys]
        return _array(source, values, request)
    lists = {name: own for name, own in found.items() if isinstance(own, list)}
    tables = [name for name, own in lists.items() if own and isinstance(own[0], dict)]
    columns = len(lists) == len(found) and len(set(map(len, values))) == 1
    if tables and (len(tables) == len(lists) or not columns):
        return _chosen(source, found, tables, request)
    if len(lists) < len(found) or not found:
        return _array(source, [found], request)
    if not columns:
        sizes = some(f"{name!r} has {len(own):,}" for name, own in lists.items())
        raise UserError(f"{source.path}: its lists must be equally long columns, but {sizes}.")
    rows = [dict(zip(found, row, strict=True)) for row in zip(*values, strict=True)]
    return _array(source, rows, request)


def _chosen(source: Source, found: dict[str, Any], tables: list[str], request: Request) -> Records:
    """The rows stand under a key, beside other things."""
    name = request.how.sheet if request.how.sheet != source.member else None
    if name is not None and name not in tables:
        raise UserError(f"{source.path}: {unknown('list', name, tables)}")
    if name is None and len(tables) > 1:
        raise UserError(
            f"{source.path} has several lists of rows: {some(tables)}. Choose one with --sheet "
            "or the study's `sheet`."
        )
    records = _array(source, found[name := name or tables[0]], request)
    records.notes.append(f"Read the rows under {name!r}.")
    return records


def _array(source: Source, items: list[Any], request: Request) -> Records:
    numbered = [(number, item) for number, item in enumerate(items, 1) if item is not None]
    kinds = {type(item) for _, item in numbered}
    if kinds == {str}:
        numbered = [(number, {"text": text}) for number, text in numbered]
    elif kinds == {list}:
        # As spaCy's examples are written.
        if not all(list(map(type, item)) == [str, dict] for _, item in numbered):
            return from_rows(source.path, numbered, request)
        numbered = [(number, {"text": text} | more) for number, (text, more) in numbered]
    elif kinds - {dict}:
        odd = next(number for number, item in numbered if not isinstance(item, dict))
        raise UserError(f"{source.path}, record {odd}: not a JSON object such as {EXAMPLE}.")
    return _objects(source, numbered, numbered, request)
