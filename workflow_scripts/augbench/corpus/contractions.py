"""Expands English contractions by table. A possessive 's stays."""

import regex

from augbench.lexicon import cased_like

WHOLE_WORDS = {
    "ain't": "is not",
    "can't": "can not",
    "cannot": "can not",
    "let's": "let us",
    "shan't": "shall not",
    "won't": "will not",
    "y'all": "you all",
}
ENDINGS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am", "'d": "would"}
# Words after which 's is a verb.
SUBJECTS = {
    "he",
    "she",
    "it",
    "that",
    "there",
    "here",
    "who",
    "what",
    "where",
    "when",
    "why",
    "how",
}

_CANDIDATE = regex.compile(r"\b(?:\p{L}+(?:['’]\p{L}+)+|cannot)\b", regex.IGNORECASE)


def expand_contractions(text: str) -> str:
    return _CANDIDATE.sub(lambda match: _expanded(match[0]), text)


def _expanded(word: str) -> str:
    plain = word.lower().replace("’", "'")
    if plain in WHOLE_WORDS:
        return cased_like(word, WHOLE_WORDS[plain])
    endings = {**ENDINGS, "'s": "is"} if plain[:-2] in SUBJECTS else ENDINGS
    for ending, full in endings.items():
        if plain.endswith(ending) and plain != ending:
            return f"{_expanded(word[: -len(ending)])} {full.upper() if word.isupper() else full}"
    return word
