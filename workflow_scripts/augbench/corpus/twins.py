"""Finds test texts that have a copy, a reordering, a part or a small edit among training texts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from augbench.corpus.likeness import Corpus
from augbench.text.segmenting import normalised

COPY, REORDERING, EDIT, CONTAINMENT = "copy", "reordering", "edit", "containment"
COLUMNS = ["test", "train", "kind", "similarity"]
# An edit leaves this many words unmatched, and this share of the longer text.
SPARE_WORDS, SPARE_SHARE = 2, 0.2


def find_twins(train: Sequence[str], test: Sequence[str]) -> pd.DataFrame:
    """`test, train` (positions), `kind, similarity`: each test text's closest twin, if any."""
    first = {normalised(text): row for row, text in reversed(list(enumerate(train)))}
    copies = [(row, first.get(normalised(text)), COPY, 1.0) for row, text in enumerate(test)]
    exact = pd.DataFrame([copy for copy in copies if copy[1] is not None], columns=COLUMNS)

    corpus = Corpus.of([*train, *test])
    near = pd.concat([_edits(corpus, len(train)), _containments(corpus, len(train))])
    near = near.assign(test=near["test"] - len(train), similarity=near["similarity"].round(3))
    near = near.sort_values("similarity", ascending=False, kind="stable")
    closest = pd.concat([exact, near]).drop_duplicates("test").astype({"test": int, "train": int})
    return closest.sort_values("test", ignore_index=True)


def _edits(corpus: Corpus, training: int) -> pd.DataFrame:
    found = corpus.overlaps(np.arange(training, len(corpus.lengths)), np.arange(training))
    shared, longer = found.shared, found.longer
    close = (longer - shared <= SPARE_WORDS + SPARE_SHARE * longer) & (2 * shared >= longer)
    # "What is a lever?" is no edit of "What is a prism?": the words that two texts share must
    # be too rare to meet by chance in one of the training texts, and outweigh the others.
    telling = (found.surprise >= np.log(training)) & (found.weight >= 0.5)
    kinds = np.where(shared == longer, REORDERING, EDIT)
    table = dict(zip(COLUMNS, (found.one, found.other, kinds, shared / longer), strict=True))
    return pd.DataFrame(table)[(shared == longer) | (close & telling)]


def _containments(corpus: Corpus, training: int) -> pd.DataFrame:
    inner, outer = corpus.contained()
    test, train = np.maximum(inner, outer), np.minimum(inner, outer)
    share = corpus.lengths[inner] / corpus.lengths[outer]
    table = dict(zip(COLUMNS, (test, train, CONTAINMENT, share), strict=True))
    return pd.DataFrame(table)[(train < training) & (test >= training)]
