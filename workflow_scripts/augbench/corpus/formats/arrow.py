"""Parquet and Arrow files, with the names of Hugging Face's `ClassLabel` columns."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from augbench.common.errors import UserError
from augbench.corpus.formats.source import Source, check_size
from augbench.corpus.records import Block, Field, Records, Request

# Few, since their size shows only once they are unpacked.
BATCH_ROWS = 256
HUGGING_FACE = "Hugging Face Datasets"


@contextmanager
def _whole(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a whole {kind} file ({error}). Save it again.") from None


def read_parquet(source: Source, request: Request) -> Records:
    def batches() -> Iterator[pa.RecordBatch]:
        with source.open() as stream, _whole(source.path, "Parquet"):
            file = pq.ParquetFile(stream)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            if not request.size:
                check_size(source.path, sum(own.total_byte_size for own in groups), unpacked=True)
            yield pa.RecordBatch.from_pylist([], file.schema_arrow)
            yield from file.iter_batches(BATCH_ROWS)

    return from_batches(source.path, batches(), request)


def read_arrow(source: Source, request: Request) -> Records:
    return from_batches(source.path, arrow_batches(source), request)


def arrow_batches(source: Source) -> Iterator[pa.RecordBatch]:
    with source.open() as stream, _whole(source.path, "Arrow"):
        is_file = stream.read(6) == b"ARROW1"
        stream.seek(0)
        if is_file:
            file = pa.ipc.open_file(stream)
            yield from map(file.get_batch, range(file.num_record_batches))
        else:
            yield from pa.ipc.open_stream(stream)


def from_batches(path: Path, batches: Iterator[pa.RecordBatch], request: Request) -> Records:
    if (first := next(batches, None)) is None:
        return Records(None, [])
    schema, classes = first.schema, _class_names(first.schema)

    def tables() -> Iterable[pa.Table]:
        held, size, step = [], 0, min(request.size or BATCH_ROWS, BATCH_ROWS)
        for batch in chain([first], batches):
            for start in range(0, len(batch), step):
                held.append(part := batch.slice(start, step))
                check_size(path, size := size + sum(map(_size, part.columns)), unpacked=True)
                if request.size and step * len(held) >= request.size:
                    yield pa.Table.from_batches(held)
                    held, size = [], 0
        if held:
            yield pa.Table.from_batches(held)

    def blocks() -> Iterator[Block]:
        passed = 0
        for table in tables():
            pairs = zip(schema.names, table.columns, strict=True)
            fields = [Field(_named(path, name, own, classes.get(name))) for name, own in pairs]
            yield Block(range(passed + 1, (passed := passed + len(table)) + 1), fields)

    notes = [f"Read the column {name!r} by its class names." for name in classes]
    tool = HUGGING_FACE if classes else None
    return Records(schema.names, blocks(), notes, unit="record", typed=True, tool=tool)


def _size(column: pa.Array) -> int:
    return (column.dictionary_decode() if pa.types.is_dictionary(column.type) else column).nbytes


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    found = {}
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        for name, feature in features.items():
            own = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if own.get("_type") == "ClassLabel" and name in schema.names:
                kind = schema.field(name).type
                # A program that has put names in place of the numbers may have left the metadata.
                if pa.types.is_integer(getattr(kind, "value_type", kind)):
                    found[name] = list(map(str, own["names"]))
    return found


def _named(path: Path, name: str, column: pa.ChunkedArray, classes: list[str] | None) -> Any:
    """A negative number stands for no label."""
    if classes is None:
        return column
    is_list = not pa.types.is_integer(column.type)
    largest = pc.max(pc.list_flatten(column) if is_list else column).as_py()
    if largest is not None and largest >= len(classes):
        raise UserError(
            f"{path}: the column {name!r} holds {largest}, but its metadata names only "
            f"{len(classes):,} classes. Save the data set again with all the names."
        )
    names = dict(enumerate(classes))
    if not is_list:
        return pa.chunked_array([list(map(names.get, column.to_pylist()))], pa.string())
    sets = (own and ([names[n] for n in own if n in names] or None) for own in column.to_pylist())
    return pa.chunked_array([list(sets)], pa.list_(pa.string()))
