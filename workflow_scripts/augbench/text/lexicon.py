"""English word knowledge: stop words, lemmas, synonyms, antonyms and parts of speech."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from augbench.storage import paths
from augbench.storage.downloads.fetch import fetch
from augbench.storage.hashing import digest
from augbench.text.casing import cased_like

PARTS_OF_SPEECH = ("n", "v", "a", "r")
# A sense counts as common if it has this share of the uses of the word's commonest sense.
COMMON_SENSE = 0.25
# A word is edited only if one of the parts of speech that fit its place has this share of its uses.
USUAL_PART = 2 / 3
# What a sense counts for even if WordNet's tagged corpus lacks it.
UNSEEN_USES = 0.5

_DETERMINERS = {"a", "an", "the", "my", "your", "his", "its", "our", "their", "every", "another"}
_ADVERBS = {"not", "never", "just", "also", "still", "really", "even", "always", "already", "ever"}
_SUBJECTS = {"i", "we", "they", "he", "she", "who"}
_MODALS = {
    *("can", "cannot", "could", "will", "would", "shall", "should", "may", "might", "must"),
    *("can't", "couldn't", "won't", "wouldn't", "shouldn't", "don't", "doesn't", "didn't"),
    *("cant", "wont", "dont", "doesnt", "didnt", "please", "let's"),
}
_AUXILIARIES = {
    *("am", "is", "are", "was", "were", "be", "been", "being", "has", "have", "had", "get", "got"),
    *("isn't", "aren't", "wasn't", "weren't", "hasn't", "haven't", "hadn't"),
}
_SAME_IN_THE_PAST = {
    *("bet", "bid", "broadcast", "burst", "cast", "cost", "cut", "fit", "hit", "hurt", "let"),
    *("put", "quit", "read", "reset", "set", "shed", "shut", "split", "spread", "upset", "beat"),
}


@cache
def _stop_words() -> frozenset[str]:
    return frozenset((paths.WORKFLOW / "data" / "stop_words.txt").read_text("utf-8").split())


def stop_words_digest() -> str:
    """For the key of whatever is stored and depends on them."""
    return digest(sorted(_stop_words()))


@lru_cache(maxsize=2**16)
def is_stop_word(word: str) -> bool:
    """A contraction is one if all its parts are."""
    return _stop_words().issuperset(word.lower().replace("’", "'").split("'"))


@cache
def wordnet() -> Any:
    import nltk
    from nltk.corpus.reader import WordNetCorpusReader

    class EnglishWordNet(WordNetCorpusReader):
        def map_wn(self, version: str = "wordnet") -> None:
            """Only other languages need this map, which takes seconds to build."""

    folder = str(fetch("wordnet"))
    # NLTK reads only below the folders on this list.
    nltk.data.path.append(folder)
    with warnings.catch_warnings(action="ignore"):
        return EnglishWordNet(folder, None)


def base_forms(word: str, part: str) -> list[str]:
    """All that WordNet lists. NLTK's public `morphy` stops at the first, often the word itself."""
    return wordnet()._morphy(word, part)


@cache
def _sense_counts() -> dict[str, int]:
    """How often each sense occurs in WordNet's tagged corpus. NLTK searches the file per sense."""
    lines = map(str.split, (fetch("wordnet") / "cntlist.rev").read_text("utf-8").splitlines())
    return {key: int(count) for key, _, count in lines}


@cache
def lemma(word: str) -> str:
    """The shortest noun lemma, as NLTK's lemmatiser gives; a verb's if the word is no noun."""
    lower = word.lower()
    forms = base_forms(lower, "n") or base_forms(lower, "v") or [lower]
    shortest = min(forms, key=len)
    return word if shortest == lower else cased_like(word, shortest)


@cache
def all_synonyms(word: str) -> tuple[str, ...]:
    """Every sense's lemmas, uninflected, as Wei and Zou (2019) use them."""
    names = {name for sense in wordnet().synsets(word) for name in sense.lemma_names()}
    phrases = {name.replace("_", " ").replace("-", " ").lower() for name in names}
    return tuple(sorted(phrases - {word.lower()}))


def _senses(word: str) -> list[tuple[Any, str, int]]:
    """Each with its part of speech and its uses. Satellites are adjectives too."""
    return [
        (sense, sense.synset().pos().replace("s", "a"), _sense_counts().get(sense.key(), 0))
        for sense in wordnet().lemmas(word)
        if sense.name() == word
    ]


@cache
def _is_inflected(word: str, parts: str) -> bool:
    return any(form != word for part in parts for form in base_forms(word, part))


def parts_after(leading: Sequence[str]) -> str:
    """The parts of speech that can follow these words, the nearest first.

    A capital V is a verb's plain form, and a small one may also be its past or participle.
    """
    if not leading:
        return "nvar"
    if leading[0] in _DETERMINERS:
        return "na"
    before = next((word for word in leading if word not in _ADVERBS), "")
    if before in _MODALS or before.endswith(("'ll", "'d")):
        return "Vr"
    if before in _SUBJECTS:
        return "vr"
    if before in _AUXILIARIES or before.endswith(("'m", "'re", "'ve", "'s")):
        return "nar"
    return "nVar" if before == "to" else "nvar"


@cache
def close_synonyms(word: str, parts: str = "nvar") -> tuple[str, ...]:
    """Synonyms that can stand where the lower-case `word` does, as one of `parts_after`.

    They come from the common senses of its usual part of speech among those. An inflected word
    has none, since WordNet's synonyms would lose its tense or number.
    """
    senses = [] if word in _MODALS or _is_inflected(word, "nvar") else _senses(word)
    if "V" not in parts and word in _SAME_IN_THE_PAST:
        senses = senses if parts == "na" else []
    weights = defaultdict[str, float](float)
    for _, part, uses in senses:
        weights[part] += (uses + UNSEEN_USES) * (part in parts.lower())
    usual = max(weights, key=weights.__getitem__, default="")
    if not weights[usual] or weights[usual] < USUAL_PART * sum(weights.values()):
        return ()
    own = [(sense, uses) for sense, part, uses in senses if part == usual]
    commonest, most = max(own, key=lambda pair: pair[1])
    names = {
        other.name().replace("_", " ")
        for sense, uses in own
        if sense is commonest or uses >= max(1, COMMON_SENSE * most)
        for other in sense.synset().lemmas()
        if re.fullmatch("[a-z][a-z_-]+", other.name())
    }
    # Neither a plural, nor a form of the word itself, as "loading" is of "load".
    return tuple(
        name
        for name in sorted(names - {word})
        if not _is_inflected(name, usual) and word not in base_forms(name, "v")
    )


@cache
def any_antonym(word: str, part: str) -> str | None:
    """The first antonym of the word's lemma in WordNet's order of senses, uninflected."""
    senses = wordnet().lemmas(wordnet().morphy(word.lower(), part) or word.lower(), part)
    found = (other.name() for sense in senses for other in sense.antonyms())
    return next((name.replace("_", " ").replace("-", " ").lower() for name in found), None)


@cache
def close_antonym(word: str, part: str) -> str | None:
    """The antonym of a common sense of the lower-case, uninflected `word`."""
    senses = [sense for sense in wordnet().lemmas(word, part) if sense.name() == word]
    uses = [_sense_counts().get(sense.key(), 0) for sense in senses]
    common = (s for s, count in zip(senses, uses, strict=True) if count >= COMMON_SENSE * max(uses))
    return next((o.name().replace("_", " ") for sense in common for o in sense.antonyms()), None)


@cache
def _irregular_plurals() -> frozenset[tuple[str, str]]:
    lines = map(str.split, (fetch("wordnet") / "noun.exc").read_text("utf-8").splitlines())
    return frozenset((plural, one) for plural, *singulars in lines for one in singulars)


def differ_in_number(first: str, second: str) -> bool:
    """Whether either lower-case word is the other's plural."""
    return any(
        plural in (f"{one}s", f"{one}es", re.sub("y$", "ies", one), re.sub("man$", "men", one))
        or (plural, one) in _irregular_plurals()
        for one, plural in ((first, second), (second, first))
    )


@cache
def _tagger() -> Any:
    from nltk.picklesec import allowlisted_pickle_load
    from nltk.tag import PerceptronTagger

    # The catalogue pins this file's checksum, and it may hold nothing but plain containers.
    with (fetch("tagger") / "averaged_perceptron_tagger.pickle").open("rb") as file:
        weights = allowlisted_pickle_load(file, allowed_globals=[("__builtin__", "set")])
    return PerceptronTagger.decode_json_obj(weights)


def tags(words: list[str]) -> list[str]:
    """Each word's part of speech, as a Penn Treebank tag."""
    return [tag for _, tag in _tagger().tag(words)]
