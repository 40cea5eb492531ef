"""Finds a file of word vectors by path, by the catalogue's name or by gensim's."""

import os
from contextlib import redirect_stdout
from pathlib import Path
from sys import stderr

from filelock import FileLock

from augbench import paths
from augbench.downloads.catalog import catalog
from augbench.downloads.fetch import fetch
from augbench.errors import UserError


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
        return _from_gensim(name)


def _from_gensim(name: str) -> Path:
    os.environ["GENSIM_DATA_DIR"] = str(paths.cache("gensim"))
    from gensim import downloader

    try:
        with redirect_stdout(stderr):
            # Without return_path, gensim would run a loader script from the download.
            return Path(downloader.load(name, return_path=True))
    # gensim raises plain exceptions for an unknown name and for no network alike.
    except Exception as error:
        raise UserError(
            f"Could not download the word vectors {name} ({type(error).__name__}). Check the name "
            "and the network, or give `vectors` a file in word2vec's or GloVe's format."
        ) from error
