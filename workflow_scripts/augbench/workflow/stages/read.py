from pathlib import Path

from augbench.corpus.dataset import prepare
from augbench.corpus.settings import FILES, Evaluation, Origin
from augbench.corpus.writing import write_table
from augbench.storage.downloads.assembly import table_of
from augbench.storage.downloads.unpinned import doubts
from augbench.storage.hashing import file_sha256
from augbench.workflow import layout
from augbench.workflow.files import Files
from augbench.workflow.reviews import Lists


def run(files: Files, origin: Origin, entry: str | None, evaluation: Evaluation, seed: int) -> dict:
    if entry:
        names = {key: getattr(origin, key) for key in FILES if key != "unlabelled"}
        origin = origin.model_copy(
            update={key: table_of(entry, f) for key, f in names.items() if f}
        )
    reviews = Lists(Path(), files.dataset).reviews()
    prepared = prepare(origin, evaluation, seed, bool(entry), reviews)
    write_table(prepared.rows, files.output(layout.ROWS))
    prepared.splits.save(files.output(layout.SPLITS))
    write_table(prepared.unlabelled.frame, files.output(layout.UNLABELLED))
    unlabelled = len(prepared.unlabelled.texts)
    return {
        "sha256": {
            f"{files.dataset}/{file.name}": file_sha256(file)
            for key in FILES
            if (file := getattr(origin, key))
        },
        "size": (len(prepared.rows), prepared.rows["text"].str.len().mean(), unlabelled),
        "unlabelled": unlabelled,
        "train": evaluation.largest or None,
        "records": prepared.records,
        "language": prepared.language,
        "text_column": prepared.text_column,
        "label_type": prepared.label_type,
        "notes": prepared.notes + (doubts(entry) if entry else []),
    }
