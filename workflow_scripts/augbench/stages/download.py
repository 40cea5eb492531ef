from augbench.downloads.fetch import fetch


def run(entry: str) -> dict:
    fetch(entry)
    return {}
