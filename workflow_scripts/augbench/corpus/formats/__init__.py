"""The formats that rows come in. Each has one reader, which gives `Records`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from augbench.common.errors import UserError
from augbench.corpus.formats import folders
from augbench.corpus.formats.arrow import read_arrow, read_parquet
from augbench.corpus.formats.delimited import read_delimited
from augbench.corpus.formats.fasttext import is_fasttext, read_fasttext
from augbench.corpus.formats.json_files import is_json, read_json
from augbench.corpus.formats.lines import read_labelled_lines, read_patterned
from augbench.corpus.formats.rasa import read_rasa
from augbench.corpus.formats.source import Source, check_size
from augbench.corpus.formats.workbook import read_workbook
from augbench.corpus.records import Block, Records, Request
from augbench.corpus.settings import Reading

#: The settings that only some formats have a use for.
OPTIONS = ("header", "separator", "quote", "encoding", "sheet", "pattern")
#: What to do with the files that are not read.
ADVICE = {
    **dict.fromkeys((".tar", ".tgz", ".7z", ".rar"), "Unpack it, and name the table or folder."),
    **dict.fromkeys((".pkl", ".pickle", ".pt"), "A pickle can run code. Save it as Parquet."),
    ".spacy": "Save each Doc as a line of JSON, with its `text` and `cats`.",
}


class Format(NamedTuple):
    about: str
    read: Callable[[Source, Request], Records]
    options: tuple[str, ...] = ()


def _read_text(source: Source, request: Request) -> Records:
    how = request.how
    if not (how.separator or how.header or how.quote):
        if is_json(source):
            return read_json(source, request)
        if is_fasttext(source, request):
            return read_fasttext(source, request)
        if records := read_labelled_lines(source, request):
            return records
    return read_delimited(source, request)


TEXT = Format("a text file", _read_text, ("header", "separator", "quote", "encoding"))
PATTERNED = Format("read by its pattern", read_patterned, ("pattern", "encoding"))
SAVED_DATASET = Format(
    "a Hugging Face data set", lambda source, asked: folders.read_saved_dataset(source.path, asked)
)
TEXT_FILES = Format(
    "a folder", lambda source, asked: folders.read_text_files(source.path, asked), ("encoding",)
)
BY_SUFFIX = {
    suffix: own
    for suffixes, own in {
        ".parquet .pq": Format("Parquet", read_parquet),
        ".arrow .feather": Format("Arrow", read_arrow),
        ".xlsx .xlsm .xlsb .xls .ods": Format("a workbook", read_workbook, ("header", "sheet")),
        ".jsonl .ndjson": Format("JSON Lines", read_json, ("encoding",)),
        ".json": Format("JSON", read_json, ("encoding", "sheet")),
        ".yml .yaml": Format("YAML", read_rasa, ("encoding",)),
    }.items()
    for suffix in suffixes.split()
}


def _opened(path: Path, how: Reading) -> tuple[Source, Format]:
    if path.is_dir():
        if folders.is_saved_dataset(path):
            return Source(path, how), SAVED_DATASET
        if (only := folders.only_file(path)) is None:
            return Source(path, how), TEXT_FILES
        path = only
    if not path.is_file():
        raise UserError(f"{path}: no such file. Check the path.")
    check_size(path, path.stat().st_size)
    if not path.stat().st_size:
        raise _empty(path)
    source = Source(path, how)
    if source.suffix in ADVICE:
        raise UserError(f"{path}: {source.suffix} files are not read. {ADVICE[source.suffix]}")
    found = BY_SUFFIX.get(source.suffix, TEXT)
    return source, PATTERNED if how.pattern and "encoding" in found.options else found


def _empty(path: Path) -> UserError:
    return UserError(f"{path} is empty. It needs a row for each text.")


def check_options(how: Reading, *paths: Path) -> None:
    """Refuses an option that none of a command's files has a use for."""
    unused = [name for name in OPTIONS if name in how.model_fields_set]
    for path in paths if unused else ():
        source, found = _opened(path, how)
        used = (*found.options, *["sheet"] * (how.sheet == source.member))
        if not (unused := [name for name in unused if name not in used]):
            return
    if unused:
        name = "no-header" if unused[0] == "header" and not how.header else unused[0]
        raise UserError(f"--{name} does nothing here, as {path} is {found.about}. Leave it out.")


def read_records(path: Path, request: Request) -> Records:
    """There is at least one block, and empty rows are not records."""
    source, found = _opened(path, request.how)
    records = found.read(source, request)
    blocks = _filled(records.blocks)
    if (first := next(blocks, None)) is None:
        raise _empty(path)
    records.blocks = chain([first], blocks)
    return records


def _filled(blocks: Iterable[Block]) -> Iterator[Block]:
    for lines, fields in blocks:
        empty = list(range(len(lines)))
        for field in fields:
            if not empty:
                break
            values = field.values if len(empty) == len(lines) else field.take(empty).values
            empty = [
                row
                for row, own in zip(empty, values, strict=True)
                if own is None or own != own or (type(own) is str and not own.strip())
            ]
        if not empty and lines:
            yield Block(lines, fields)
        elif kept := sorted(set(range(len(lines))).difference(empty)):
            yield Block([lines[row] for row in kept], [field.take(kept) for field in fields])
