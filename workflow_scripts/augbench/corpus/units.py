"""Units: the sets of rows that no split may divide, as a model could learn one from another."""

from collections.abc import Sequence

import numpy as np

from augbench.corpus.likeness import Corpus
from augbench.text.segmenting import normalised

# Near-duplicates share at least this much of their words, by number and by rarity.
ALIKE, STRICTER = 0.5, 0.1
# How much rarer the shared words must be, for the share of a text that is replaced.
DOUBT = 5
# More distinct texts than this that are also such a share of the data set, or of their class, owe
# their likeness to a template or to boilerplate.
FEW_TEXTS, SHARE_OF_ALL, SHARE_OF_CLASS = 12, 0.05, 0.5

Links = tuple[np.ndarray, np.ndarray]


def find_units(texts: Sequence[str], *groupings: Sequence[str]) -> np.ndarray:
    """Numbers the sets of rows linked by equal texts, or by an equal value that is not empty."""
    keys = [list(map(normalised, texts)), *groupings]
    return _components(len(texts), [_to_first(own) for own in keys])


def with_near_duplicates(units: np.ndarray, texts: Sequence[str], strata: np.ndarray) -> np.ndarray:
    """Joins the units whose texts are nearly the same, or contain one another."""
    distinct = np.unique(_to_first([normalised(text) for text in texts])[1])
    corpus, strata = Corpus.of(texts[row] for row in distinct), strata[distinct]
    corpus = corpus.without_boilerplate(max(FEW_TEXTS, SHARE_OF_ALL * len(distinct)))
    class_sizes, links = np.bincount(strata), []
    waiting = [(np.arange(len(distinct)), ALIKE)]
    while waiting:
        rows, least = waiting.pop()
        own = corpus if least == ALIKE else corpus.part(rows)
        groups = _components(len(rows), _alike(own, least))
        for group in np.flatnonzero(np.bincount(groups) > FEW_TEXTS):
            members = np.flatnonzero(groups == group)
            stratum = np.bincount(strata[rows[members]]).argmax()
            limit = min(SHARE_OF_ALL * len(distinct), SHARE_OF_CLASS * class_sizes[stratum])
            if len(members) > limit:
                # Among themselves, the words that they all have are common, and link none.
                waiting += [(rows[members], least + STRICTER)] * (least < 1)
                groups[members] = -1 - members
        one, first = _to_first(groups.tolist())
        links.append((units[distinct[rows[one]]], units[distinct[rows[first]]]))
    return _components(units.max() + 1, links)[units]


def _alike(corpus: Corpus, least: float) -> list[Links]:
    from scipy.special import gammaln

    rows = np.arange(len(corpus.lengths))
    found, chance = corpus.overlaps(rows, rows), np.log(len(rows))
    # Each way of picking the shared words, in each other text, is a chance of a false match.
    ways = gammaln(found.shorter + 1) - gammaln(found.shared + 1)
    ways -= gammaln(found.shorter - found.shared + 1)
    close = (found.shared >= least * found.longer) & (found.weight >= least)
    close &= found.surprise >= chance + ways
    close |= found.shared == found.longer
    replaced = (1 - found.weight) * (found.shared < found.shorter)
    sure = close & (found.surprise >= chance * (1 + DOUBT * replaced))
    sure |= found.shared == found.longer
    # Short texts on one subject resemble each other as new rows will, so parting them would
    # understate a model. Only in a file that is mostly copies is a doubtful pair taken for one.
    linked = close if 2 * len(np.unique(found.one[sure])) > len(rows) else sure
    return [(found.one[linked], found.other[linked]), corpus.contained()]


def _to_first(keys: Sequence[object]) -> Links:
    """Links each row to the first with its key."""
    first: dict[object, int] = {}
    found = [row if key == "" else first.setdefault(key, row) for row, key in enumerate(keys)]
    return np.arange(len(keys)), np.array(found, int)


def _components(count: int, links: Sequence[Links]) -> np.ndarray:
    """Numbered in the order of their first members."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = tuple(map(np.concatenate, zip(*links, strict=True)))
    graph = coo_array((np.ones(len(ends[0]), bool), ends), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(int)
