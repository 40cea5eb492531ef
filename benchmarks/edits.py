"""The word edits through `augbench.augment`, on one core, against the nearest edit of nlpaug's.

Both sides have the same WordNet, tagger and word vectors, already loaded.
"""

from functools import partial
from unittest.mock import patch

from nlpaug.augmenter.word import AntonymAug, RandomWordAug, SynonymAug, WordEmbsAug
from nlpaug.model.word_dict import WordNet
from nlpaug.model.word_embs import Word2vec
from threadpoolctl import threadpool_limits

import augbench
from augbench.engines.neighbours import WordVectors
from augbench.text import lexicon
from benchmarks.leaks import METHODS, VECTORS
from benchmarks.timing import cache_without_store, gensim_vectors, paragraphs, reviews, row, timed

COPIES, RATE = 3, {"aug_p": 0.1, "aug_max": None}
#: The peers that look words up are slow, and get one text in this many.
THINNED = 10


def peers() -> dict[str, tuple[str, object]]:
    vectors = Word2vec(top_k=5)
    vectors.model = gensim_vectors(WordVectors(VECTORS["vectors"]).file)
    vectors._read()
    neighbours = partial(WordEmbsAug, "word2vec", model=vectors)
    deletion, shuffle = (
        RandomWordAug("delete", **RATE),
        RandomWordAug("swap", aug_p=1, aug_max=None),
    )
    return {
        "rd": ("deletion", deletion),
        "rd_one": ("deletion", RandomWordAug("delete", aug_max=1)),
        "aeda": ("deletion, as a baseline", deletion),
        "rs": ("swap", RandomWordAug("swap", **RATE)),
        "permutation": ("swap", shuffle),
        "negation": ("swap, as a baseline", shuffle),
        "sr": ("synonyms", SynonymAug(**RATE)),
        "ri": ("synonyms, as a baseline", SynonymAug(**RATE)),
        "antonym": ("antonyms", AntonymAug(aug_max=1)),
        "w2v": ("word vectors", neighbours(**RATE)),
        "sr_one": ("word vectors", neighbours(aug_max=1)),
        "rsi": ("word vectors, as a baseline", neighbours(aug_max=1)),
    }


def ours(method: str, texts: list[str]) -> float:
    """Copies a second, with no word's synonyms or neighbours known yet."""
    work = partial(augbench.augment, method=method, copies=COPIES, language="en", **METHODS[method])
    with cache_without_store():
        work(["Loading comes first."], labels=["a"])
        lexicon.close_synonyms.cache_clear(), lexicon.close_antonym.cache_clear()
        return COPIES * len(texts) / timed(partial(work, texts, labels=["a"] * len(texts)))[1]


@threadpool_limits.wrap(limits=1)
@patch.object(WordNet, "read", lambda _: lexicon.wordnet())
@patch.object(WordNet, "pos_tag", lambda _, words: lexicon._tagger().tag(words))
def main() -> None:
    texts = reviews(6000)
    samples = [texts[:3000], paragraphs(texts[3000:], 10)]
    row("Method", "nlpaug's", "Sentences/s", "Peer's", "Ratio", "Paragraphs/s", "Peer's", "Ratio")
    for method, (name, peer) in peers().items():
        cells = []
        for sample in samples:
            own = ours(method, sample)
            given = sample[:: 1 if isinstance(peer, RandomWordAug) else THINNED] * COPIES
            theirs = len(given) / timed(partial(peer.augment, given))[1]
            cells += [f"{own:,.0f}", f"{theirs:,.0f}", f"{own / theirs:.1f}"]
        row(f"`{method}`", name, *cells)


if __name__ == "__main__":
    main()
