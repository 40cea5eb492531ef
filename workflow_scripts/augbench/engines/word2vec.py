"""Word vectors for a network to start from: pretrained, or trained here with gensim."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from augbench.downloads.models import fingerprint
from augbench.engines.hardware import cores
from augbench.engines.neighbours import WordVectors
from augbench.engines.pretrained import derived, kept
from augbench.engines.settings import Vectors
from augbench.errors import UserError
from augbench.segmenting import tokens

CORPUS_WIDTH = 300


def load_vectors(settings: Vectors) -> WordVectors:
    return kept(WordVectors, settings.name or str(trained_on_file(Path(str(settings.corpus)))))


def trained_on_rows(texts: Sequence[list[str]], width: int, seed: int) -> dict[str, np.ndarray]:
    """One worker, so that the seed decides the result."""
    found = _trained({"corpus_iterable": texts}, width, epochs=10, workers=1, seed=seed % 2**32)
    return dict(zip(found.index_to_key, found.vectors, strict=True))


def trained_on_file(corpus: Path) -> Path:
    """A file in word2vec's format, made once from one with a text per line."""
    if not corpus.is_file():
        raise UserError(
            f"The corpus {corpus} does not exist. Give `corpus` a UTF-8 file with a text per "
            "line, or leave it out to train word vectors on the training rows."
        )

    def train(draft: Path) -> None:
        from gensim.utils import open as open_compressed

        split = draft.with_suffix(".txt")
        with open_compressed(str(corpus), "rb") as lines, split.open("w", encoding="utf-8") as out:
            for number, line in enumerate(lines, 1):
                try:
                    print(*tokens(line.decode("utf-8-sig").lower()), file=out)
                except UnicodeDecodeError:
                    raise UserError(f"{corpus}, line {number}: not UTF-8. Save it so.") from None
        found = _trained({"corpus_file": str(split)}, CORPUS_WIDTH, epochs=5, workers=cores())
        if not len(found):
            raise UserError(f"No word occurs twice in {corpus}. Give `corpus` a larger file.")
        found.save_word2vec_format(str(draft), binary=True)

    return derived(fingerprint(corpus.parent, [corpus]), "word2vec.bin", train)


def _trained(source: dict[str, Any], width: int, **settings: int) -> Any:
    from gensim.models import Word2Vec

    model = Word2Vec(vector_size=width, sg=1, min_count=2, **settings)
    model.build_vocab(**source)
    if len(model.wv):
        sizes = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
        model.train(**source, **sizes, epochs=model.epochs)
        # From little text, all vectors point much the same way (Mu and Viswanath 2018).
        model.wv.vectors -= model.wv.vectors.mean(axis=0)
    return model.wv
