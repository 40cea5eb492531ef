from augbench.downloads.models import find_model


def run(model: str, name: str, kind: str) -> dict:
    if kind == "vectors":
        from augbench.engines.neighbours import WordVectors

        vectors = WordVectors(name)
        # Reading them now shows a bad file before any long work.
        return {"name": name, "fingerprint": vectors.fingerprint, "words": len(vectors.table)}
    return {"name": name, "fingerprint": find_model(name).fingerprint()}
