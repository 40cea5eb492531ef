"""Word vectors for a network to start from: pretrained, or trained here with gensim."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from augbench.common.errors import UserError
from augbench.engines.cpus import cores
from augbench.engines.neighbours import WordVectors
from augbench.engines.pretrained import derived, kept
from augbench.engines.settings import Vectors
from augbench.storage.downloads.gensim_environment import run_gensim
from augbench.storage.downloads.models import fingerprint
from augbench.text.segmenting import tokens

CORPUS_WIDTH = 300


def load_vectors(settings: Vectors) -> WordVectors:
    return kept(WordVectors, settings.name or str(trained_on_file(Path(str(settings.corpus)))))


def trained_on_rows(texts: Sequence[list[str]], width: int, seed: int) -> dict[str, np.ndarray]:
    """One worker, so that the seed decides the result."""
    settings = {"vector_size": width, "epochs": 10, "workers": 1, "seed": seed % 2**32}
    with TemporaryDirectory() as folder:
        rows, target = Path(folder, "rows.json"), Path(folder, "vectors.npz")
        rows.write_text(json.dumps(texts), encoding="utf-8")
        run_gensim("train_on_rows", rows=rows, target=target, **settings)
        with np.load(target) as found:
            return dict(zip(json.loads(str(found["words"])), found["vectors"], strict=True))


def trained_on_file(corpus: Path) -> Path:
    """A file in word2vec's format, made once from one with a text per line."""
    if not corpus.is_file():
        raise UserError(
            f"The corpus {corpus} does not exist. Give `corpus` a UTF-8 file with a text per "
            "line, or leave it out to train word vectors on the training rows."
        )

    def train(draft: Path) -> None:
        from smart_open import open as open_compressed

        split = draft.with_suffix(".txt")
        with open_compressed(str(corpus), "rb") as lines, split.open("w", encoding="utf-8") as out:
            for number, line in enumerate(lines, 1):
                try:
                    print(*tokens(line.decode("utf-8-sig").lower()), file=out)
                except UnicodeDecodeError:
                    raise UserError(f"{corpus}, line {number}: not UTF-8. Save it so.") from None
        settings = {"vector_size": CORPUS_WIDTH, "epochs": 5, "workers": cores()}
        run_gensim("train_on_file", corpus=split, target=draft, **settings)
        if not draft.exists():
            raise UserError(f"No word occurs twice in {corpus}. Give `corpus` a larger file.")

    return derived(fingerprint(corpus.parent, [corpus]), "word2vec.bin", train)
