from pathlib import Path

from augbench.corpus.dataset import prepare
from augbench.corpus.settings import FILES, Evaluation, Origin
from augbench.corpus.writing import write_table
from augbench.storage.downloads.assembly import table_of
from augbench.storage.hashing import file_sha256
from augbench.workflow import layout


def run(dataset: str, origin: Origin, entry: str | None, evaluation: Evaluation, seed: int) -> dict:
    if entry:
        files = {key: getattr(origin, key) for key in FILES}
        origin = origin.model_copy(
            update={key: table_of(entry, f) for key, f in files.items() if f}
        )
    prepared = prepare(origin, evaluation, seed, published=bool(entry))
    write_table(prepared.rows, Path(layout.ROWS.format(dataset=dataset)))
    prepared.splits.save(Path(layout.SPLITS.format(dataset=dataset)))
    return {
        "sha256": {
            f"{dataset}/{file.name}": file_sha256(file)
            for key in FILES
            if (file := getattr(origin, key))
        },
        "size": (len(prepared.rows), prepared.rows["text"].str.len().mean()),
        "records": prepared.records,
        "language": prepared.language,
        "text_column": prepared.text_column,
        "label_type": prepared.label_type,
        "notes": prepared.notes,
    }
