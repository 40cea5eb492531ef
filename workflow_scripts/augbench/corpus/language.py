"""Which language a set of texts is in."""

from collections.abc import Sequence

import regex

SAMPLED_TEXTS = 300
# With fewer Latin letters than this, the detector is often wrong.
ENOUGH_LETTERS = 200


def detect_language(texts: Sequence[str]) -> str:
    """A two-letter code. Too little text to tell counts as English."""
    sample = " ".join(text[:300] for text in texts[:: len(texts) // SAMPLED_TEXTS + 1])
    sample = regex.sub(r"\S*[@#/|\d]\S*", "", sample).lower()
    latin = len(regex.findall(r"\p{Latin}", sample))
    letters = len(regex.findall(r"\p{L}", sample))
    if letters < ENOUGH_LETTERS and latin >= letters / 2:
        return "en"
    # Loading the detector takes a second, and these words are frequent only in English.
    english = regex.findall(r"\b(?:the|and|you|what|with|this|that|have|how)\b", sample)
    if len(english) > 0.04 * len(sample.split()) and latin > 0.9 * letters:
        return "en"
    import py3langid

    return str(py3langid.classify(sample)[0])


def needs_english(method: str, language: str) -> str:
    return f"{method} needs English, and the texts' language is {language!r}."
