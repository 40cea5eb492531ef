from augbench.storage.downloads.catalog import catalog
from augbench.storage.downloads.fetch import fetch
from augbench.storage.hashing import file_sha256
from augbench.workflow.files import Files


def run(files: Files) -> dict:
    entry = files.job["entry"]
    folder = fetch(entry)
    return {"sha256": {f"{entry}/{f}": file_sha256(folder / f) for f in catalog()[entry].files}}
