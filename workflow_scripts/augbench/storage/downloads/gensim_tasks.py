"""All that augbench asks of gensim. It runs in gensim's environment, which has no augbench."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np


def download(name: str, folder: str) -> None:
    os.environ["GENSIM_DATA_DIR"] = folder
    from gensim import downloader

    # Without return_path, gensim would run a loader script from the download.
    downloader.load(name, return_path=True)


def read(file: str, target: str) -> None:
    """Converts word2vec's or GloVe's format into unit vectors, their lengths and their words."""
    from gensim.models import KeyedVectors
    from gensim.utils import open as open_compressed

    with open_compressed(file, "rb") as stream:
        header, first = stream.readline().split(), stream.readline()
    # word2vec's formats start with two counts; in the binary one, raw floats follow.
    binary = len(header) == 2 and bool(first.partition(b" ")[2].strip(b"0123456789+-.eE \r\n"))
    found = KeyedVectors.load_word2vec_format(file, binary=binary, no_header=len(header) != 2)
    # A word that the file repeats leaves an unused row at the end.
    words = [word for word in found.index_to_key if word is not None]
    vectors, folder = found.vectors[: len(words)], Path(target)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.maximum(lengths, 1e-12)[:, None]
    folder.mkdir()
    np.save(folder / "lengths.npy", lengths)
    np.save(folder / "vectors.npy", vectors)
    (folder / "words.json").write_text(json.dumps(words), encoding="utf-8")


def train_on_rows(rows: str, target: str, **settings: int) -> None:
    """From a JSON list of lists of words to the arrays `words` and `vectors`."""
    found = _trained({"corpus_iterable": json.loads(Path(rows).read_bytes())}, **settings)
    np.savez(target, words=json.dumps(found.index_to_key), vectors=found.vectors)


def train_on_file(corpus: str, target: str, **settings: int) -> None:
    """From lines of words to word2vec's format. Writes nothing if no word occurs twice."""
    if len(found := _trained({"corpus_file": corpus}, **settings)):
        found.save_word2vec_format(target, binary=True)


def _trained(source: dict[str, Any], **settings: int) -> Any:
    from gensim.models import Word2Vec

    model = Word2Vec(sg=1, min_count=2, **settings)
    model.build_vocab(**source)
    if len(model.wv):
        sizes = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
        model.train(**source, **sizes, epochs=model.epochs)
        # From little text, all vectors point much the same way (Mu and Viswanath 2018).
        model.wv.vectors -= model.wv.vectors.mean(axis=0)
    return model.wv


if __name__ == "__main__":
    globals()[sys.argv[1]](**json.loads(sys.argv[2]))
