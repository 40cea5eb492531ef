"""Which language a set of texts is in, and which of a mixed set's texts are English."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from random import Random
from typing import Any

import regex

#: ISO 639-2's code for several languages.
MIXED = "mul"
SAMPLED_TEXTS = 400
SAMPLED_CHARACTERS = 300
# With fewer Latin letters than this, the detector is often wrong.
ENOUGH_LETTERS = 200
# A second language counts from this share of the texts or, with under five such texts, from that.
SOME, MANY = 0.05, 0.2
# By how many nats the detector's best language must lead. Names and keywords seldom reach `CLEAR`.
SLIGHT, LIKELY, CLEAR = 5, 10, 20

# Addresses, mentions and codes. Chinese has no spaces that would end them.
_NO_LANGUAGE = regex.compile(r"[\p{Latin}!-~]*[@#/|\d][\p{Latin}!-~]*")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:'\p{L}+)?")
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_SCRIPT = regex.compile(r"[^\P{L}\p{Latin}\p{Common}]")
_SYLLABLE = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]")
# Frequent in English and in no other language. Loading the detector takes a second.
_ENGLISH = frozenset({
    *("the", "and", "you", "your", "what", "with", "this", "that", "have", "how", "it", "it's"),
    *("i'm", "don't", "can't", "from", "they", "there", "about", "would", "when", "where", "why"),
    *("which", "who", "been", "were", "please", "she", "his", "just", "does", "did", "not", "my"),
})  # fmt: skip


def detect_language(texts: Sequence[str]) -> str:
    """A two-letter code, or `MIXED`. Too little text to tell counts as English."""
    distinct = list(dict.fromkeys(texts))
    drawn = Random(0).sample(distinct, min(SAMPLED_TEXTS, len(distinct)))
    sample = [words for words in map(_words, drawn) if words]
    known = {word for words in sample if _is_plain_english(words) for word in words}
    doubtful = [words for words in sample if 2 * sum(w in known for w in words) <= len(words)]
    if not _enough(doubtful, sample):
        return "en"
    foreign = [words for words in doubtful if _differs(words, "en", CLEAR)]
    if not _enough(foreign, sample):
        return _language_of_keywords(sample)
    main = str(_detector().classify(" ".join(word for words in foreign for word in words))[0])
    others = [words for words in sample if _differs(words, main, CLEAR)]
    return MIXED if _enough(others, sample) else main


@lru_cache(maxsize=2**18)
def is_english(text: str) -> bool:
    """For a text of a mixed set. Exported models that were trained on one rely on the answer."""
    words = _words(text)
    return not words or not _differs(words, "en", LIKELY)


def reads_as(language: str, words: list[str]) -> bool:
    """Whether a few words look more like that language than like English."""
    scores = _scores(words) if words else {}
    return language in scores and scores[language] - scores["en"] > SLIGHT


def _words(text: str) -> list[str]:
    return _WORD.findall(_NO_LANGUAGE.sub(" ", text[:SAMPLED_CHARACTERS]).lower().replace("’", "'"))


def _in_other_script(text: str) -> bool:
    """A single such letter may be an emoticon. One that spells a syllable counts twice."""
    other = "" if text.isascii() else "".join(_OTHER_SCRIPT.findall(text))
    weight = len(other) + len(_SYLLABLE.findall(other))
    return len(other) > 1 and weight > len(_LATIN.findall(text))


def _is_plain_english(words: list[str]) -> bool:
    found = _ENGLISH.intersection(words)
    # Polish and Afrikaans have a "my" of their own.
    return 8 * len(found) >= len(words) and found != {"my"} and "".join(words).isascii()


def _enough(part: list[list[str]], sample: list[list[str]]) -> bool:
    """Whether these texts are more than the stray ones that any real set has."""
    letters = "".join(word for words in part for word in words)
    telling = len(letters) >= ENOUGH_LETTERS or _in_other_script(letters)
    return telling and len(part) >= (SOME if len(part) >= 5 else MANY) * len(sample)


def _differs(words: list[str], language: str, nats: float) -> bool:
    text = " ".join(words)
    if language == "en" and (_in_other_script(text) or _is_plain_english(words)):
        return _in_other_script(text)
    scores = _scores(words)
    # Chance adds up with the root of a text's length.
    return max(scores.values()) - scores[language] > nats * max(1, math.sqrt(len(text) / 40))


def _language_of_keywords(sample: list[list[str]]) -> str:
    """For texts that say too little one by one. A word is no better evidence for being repeated."""
    vocabulary = sorted({word for words in sample for word in words})
    if sum(map(len, vocabulary)) < ENOUGH_LETTERS:
        return "en"
    best = str(_detector().classify(" ".join(vocabulary))[0])
    agreeing = sum(own[best] - own["en"] > SLIGHT for own in map(_scores, sample))
    return best if agreeing > len(sample) / 2 else "en"


def _scores(words: list[str]) -> dict[str, float]:
    # The spaces show the detector how the first word starts and the last one ends.
    return dict(_detector().rank(f" {' '.join(words)} "))


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE)
    # The others are dialects and pidgins, which draw short texts away from their language.
    detector.set_languages([code for code in detector.labels if len(code) == 2])
    return detector


def has_english(language: str) -> bool:
    return language in ("en", MIXED)


def needs_english(method: str, language: str) -> str:
    return f"{method} needs English, and the texts' language is {language!r}."


def english_only(method: str, texts: Sequence[str]) -> str:
    """What to tell the user of a mixed set."""
    return (
        f"The texts are in several languages, and {method} needs English. It leaves the "
        f"{sum(not is_english(text) for text in texts):,} of {len(texts):,} rows in other "
        "languages as they are."
    )
