"""The word edits through `augbench.augment`, on one core, against the same edits of nlpaug's.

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
from benchmarks.timing import Stage, cache_without_store, gensim_vectors, in_turns, reviews

COPIES, RATE = 3, {"aug_p": 0.1, "aug_max": None}
#: The peers that look words up are slow, and get one text in this many.
THINNED = 10


def peers() -> dict[str, object]:
    # First, as it makes gensim importable.
    model = gensim_vectors(WordVectors(VECTORS["vectors"]).file)
    vectors = Word2vec(top_k=5)
    vectors.model = model
    vectors._read()
    return {
        "rd": RandomWordAug("delete", **RATE),
        "rs": RandomWordAug("swap", **RATE),
        "sr": SynonymAug(**RATE),
        "antonym": AntonymAug(aug_max=1),
        "w2v": WordEmbsAug("word2vec", model=vectors, **RATE),
    }


def ours(method: str, texts: list[str]) -> None:
    """With no word's synonyms or neighbours known yet."""
    lexicon.close_synonyms.cache_clear(), lexicon.close_antonym.cache_clear()
    with cache_without_store():
        labels = ["a"] * len(texts)
        augbench.augment(texts, method, COPIES, labels=labels, language="en", **METHODS[method])


@threadpool_limits.wrap(limits=1)
@patch.object(WordNet, "read", lambda _: lexicon.wordnet())
@patch.object(WordNet, "pos_tag", lambda _, words: lexicon._tagger().tag(words))
def stages():
    texts, found = reviews(2000), []
    for method, peer in peers().items():
        given = texts[:: 1 if isinstance(peer, RandomWordAug) else THINNED] * COPIES
        ours(method, ["Loading comes first."])
        runs = in_turns(partial(ours, method, texts), partial(peer.augment, given), rounds=2)
        (_, own), (_, theirs) = runs
        scaled = {"nlpaug": theirs * COPIES * len(texts) / len(given)}
        found.append(Stage(f"`{method}`", "2,000 sentences", own, scaled))
    return found
