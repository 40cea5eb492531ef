"""A folder as a data set: a file per text, or a Hugging Face data set that was saved to disk."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from augbench.common.errors import UserError, counted, some
from augbench.corpus.formats.arrow import HUGGING_FACE, arrow_batches, from_batches
from augbench.corpus.formats.grid import Row, in_blocks
from augbench.corpus.formats.source import Source, check_size, is_readme
from augbench.corpus.records import Records, Request
from augbench.storage.hashing import visible_entries

#: Files of these kinds are not one text each.
TABLES = (
    *(".csv", ".tsv", ".json", ".jsonl", ".parquet", ".arrow", ".xlsx", ".yml", ".yaml"),
    *(".gz", ".zip", ".pdf", ".docx"),
)


def is_saved_dataset(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("state.json", "dataset_dict.json"))


def only_file(folder: Path) -> Path | None:
    """A folder that holds one table stands for it, as Argilla's does."""
    entries = [own for own in visible_entries(folder) if not is_readme(own.name)]
    return Path(entries[0]) if len(entries) == 1 and entries[0].name.endswith(TABLES) else None


def read_saved_dataset(folder: Path, request: Request) -> Records:
    notes = []
    try:
        if (folder / "dataset_dict.json").is_file():
            splits = json.loads((folder / "dataset_dict.json").read_bytes())["splits"]
            if len(splits) > 1 and not (request.labelled and "train" in splits):
                raise UserError(
                    f"{folder} has the splits {some(splits)}. Name one, as in {folder / splits[0]}."
                )
            split = "train" if len(splits) > 1 else splits[0]
            if others := [name for name in splits if name != split]:
                notes.append(
                    f"Read the split 'train', and not {some(map(repr, others))}. To test on "
                    f"another, add --test {folder / others[-1]}."
                )
            folder /= Path(split).name
        listed = json.loads((folder / "state.json").read_bytes())["_data_files"]
        files = [folder / Path(own["filename"]).name for own in listed]
        check_size(folder, sum(file.stat().st_size for file in files))
    except (FileNotFoundError, json.JSONDecodeError, LookupError, TypeError) as error:
        raise UserError(
            f"{folder} is not a whole Hugging Face data set ({error}). Save it again with "
            "save_to_disk."
        ) from None
    batches = chain.from_iterable(arrow_batches(Source(file, request.how)) for file in files)
    records = from_batches(folder, batches, request)
    records.notes += notes
    records.tool = HUGGING_FACE
    return records


def read_text_files(folder: Path, request: Request) -> Records:
    """Each subfolder is a class. Without any, the texts have no labels."""
    entries = visible_entries(folder)
    classes = {own.name: visible_entries(own) for own in entries if own.is_dir()}
    loose = [own for own in entries if not own.is_dir() and not is_readme(own.name)]
    if request.labelled and loose and not classes:
        raise UserError(
            f"{folder} has no folder per class, only {some(own.name for own in loose)}. Name one "
            "file, or put a file per text into a folder per class."
        )
    notes = ["Read each file as a text" + ", and its folder as its label" * bool(classes) + "."]
    if classes and loose:
        listed = some(own.name for own in loose)
        notes.append(f"Passed over {counted(len(loose), 'file')} in no class's folder: {listed}.")
    files = [(label, own) for label, held in (classes or {"": loose}).items() for own in held]
    for _, own in files:
        if own.is_dir():
            raise UserError(
                f"{folder}: {own.path} is a folder, where a text's file was expected. Name the "
                f"folder that has a folder per class, such as {Path(own).parent}."
            )
        if own.name.lower().endswith(TABLES) or not own.is_file():
            raise UserError(
                f"{own.path} is not one plain text. Name a single table, or a folder that has "
                "a folder per class and a text file per text."
            )
    check_size(folder, sum(own.stat().st_size for _, own in files))

    def rows() -> Iterator[Row]:
        for number, (label, own) in enumerate(files, 1):
            text = "".join(Source(Path(own), request.how).pieces()).rstrip("\n")
            name = f"{label}/{own.name}" if classes else own.name
            yield number, [name, text, label][: 3 if classes else 2]

    names = ["file", "text", "label"][: 3 if classes else 2]
    return Records(names, in_blocks(rows(), request), notes, unit="file")
