from augbench.downloads.models import find_model


def run(model: str, name: str) -> dict:
    return {"name": name, "fingerprint": find_model(name).fingerprint()}
