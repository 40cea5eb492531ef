from augbench.common.progress import MEGABYTE
from augbench.storage.downloads.gensim_environment import gensim_python
from augbench.storage.downloads.models import find_model
from augbench.workflow.files import Files


def run(files: Files, name: str, kind: str) -> dict:
    if kind == "program":
        return {"name": name, "revision": gensim_python().parents[1].name}
    if kind != "model":
        from augbench.engines.settings import Vectors
        from augbench.engines.word2vec import load_vectors

        vectors = load_vectors(Vectors(corpus=name) if kind == "corpus" else Vectors(name=name))
        # Reading them now shows a bad file before any long work.
        return {"name": name, "fingerprint": vectors.fingerprint, "words": len(vectors.table)}
    found = find_model(name)
    return {
        "name": name,
        "fingerprint": found.fingerprint(),
        "revision": found.revision(),
        "megabytes": sum(file.stat().st_size for file in found.files) // MEGABYTE,
    }
