"""Finds a file of word vectors by path, by the catalogue's name or by gensim's."""

from pathlib import Path

from filelock import FileLock

from augbench.common.errors import UserError
from augbench.storage import paths
from augbench.storage.downloads.catalog import catalog
from augbench.storage.downloads.fetch import fetch
from augbench.storage.downloads.gensim_environment import GensimError, run_gensim


def find_vectors(name: str) -> Path:
    mirror = paths.mirror()
    if Path(name).is_file():
        return Path(name).absolute()
    if name in catalog():
        return fetch(name) / next(iter(catalog()[name].files))
    if "/" in name:
        raise UserError(
            f"The word vectors {name} do not exist. Give `vectors` a file in word2vec's or GloVe's "
            "format, or a name of gensim's downloader."
        )
    for folder in filter(None, (mirror, paths.cache("gensim"))):
        if (file := folder / name / f"{name}.gz").is_file():
            return file if folder == mirror else paths.used(file.parent) / file.name
    with FileLock(paths.cache("gensim") / ".lock"):
        try:
            run_gensim("download", name=name, folder=paths.cache("gensim"))
        except GensimError as error:
            raise UserError(
                f"Could not download the word vectors {name} ({error}). Check the name and the "
                "network, or give `vectors` a file in word2vec's or GloVe's format."
            ) from None
    if not file.is_file():
        raise UserError(f"gensim's {name} holds no word vectors. Choose another name.")
    return file
