"""Expands English contractions. A possessive 's stays.

's is "is" or "has", and 'd "would", "had" or "did". The grammar of the next words decides:
whether the verb is a past participle, and whether it has an object.
"""

import regex

from augbench.text.casing import cased_like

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


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


QUESTIONS = _words("what where when why how")
# Words after which 's is never a possessive.
SUBJECTS = QUESTIONS | _words("he she it that there here who")
PRONOUNS = _words("i you he she it we they u")
OBJECTS = _words("a an the my your his her its our their me you him us them it some no so much")
ADVERBS = _words("not never just already always ever also still only even since long all now once")
NOT_ADVERBS = _words("apply reply supply fly rely rally comply imply early lovely likely ugly")
# Participles that have no passive, so that only "has" fits.
ALWAYS_PERFECT = _words(
    "been got gotten had become come happened arrived died fallen risen grown begun stayed "
    "seemed remained slept stopped started decided managed tried learned learnt agreed"
)
# Less those that are also the plain form, such as "put" and "run".
PARTICIPLES = ALWAYS_PERFECT - {"come", "become"} | _words(
    "beaten bitten blown bought broken brought built caught chosen done drawn driven drunk eaten "
    "felt flown forgotten fought found given gone heard held hidden kept known led left lost made "
    "meant met paid said sat seen sent shot shown sold spent spoken stolen stood sung taken taught "
    "thought thrown told understood woken won worn written"
)
NOT_PARTICIPLES = _words("need feed bleed speed succeed proceed exceed breed red bed shed indeed")

_CANDIDATE = regex.compile(r"\b(?:\p{L}+(?:['’]\p{L}+)+|cannot)\b", regex.IGNORECASE)
_FOLLOWING = regex.compile(r"(?:\s+(\p{L}+)){0,6}")
_PRECEDING = regex.compile(r"(?r)(\p{L}*)\s{0,9}")


def expand_contractions(text: str, by_context: bool = True) -> str:
    """Without context, 'd is always "would", and 's "is"."""

    def expand(match: regex.Match) -> str:
        if not by_context:
            return _expanded(match[0], "", None)
        before, after = (
            _PRECEDING.match(text, 0, match.start()),
            _FOLLOWING.match(text, match.end()),
        )
        assert before and after
        following = [word.lower() for word in after.captures(1)]
        return _expanded(match[0], before[1].lower(), following)

    return _CANDIDATE.sub(expand, text)


def _expanded(word: str, before: str, after: list[str] | None) -> str:
    plain = word.lower().replace("’", "'")
    if plain == "ain't" and after is not None:
        return cased_like(word, f"{_aint(before, after)} not")
    if plain in WHOLE_WORDS:
        return cased_like(word, WHOLE_WORDS[plain])
    endings = {**ENDINGS, "'s": "is"} if plain[:-2] in SUBJECTS else ENDINGS
    if after is not None and plain.endswith(("'s", "'d")):
        endings = {plain[-2:]: (_s if plain[-1] == "s" else _d)(plain[:-2], after)}
    for ending, full in endings.items():
        if full and plain.endswith(ending) and plain != ending:
            stem = _expanded(word[: -len(ending)], before, None if after is None else [full])
            return f"{stem} {full.upper() if word.isupper() else full}"
    return word


def _verb_and_next(after: list[str]) -> tuple[str, str]:
    def is_adverb(word: str) -> bool:
        return word in ADVERBS or (word.endswith("ly") and word not in NOT_ADVERBS)

    start = next((place for place, word in enumerate(after) if not is_adverb(word)), len(after))
    verb, following, *_ = [*after[start:], "", ""]
    return verb, following


def _is_participle(word: str) -> bool:
    return word in PARTICIPLES or (word.endswith("ed") and word not in NOT_PARTICIPLES)


def _s(subject: str, after: list[str]) -> str:
    """Empty for a possessive."""
    verb, following = _verb_and_next(after)
    if subject not in SUBJECTS:
        is_verb = after[:1] and after[0] in ("a", "an", "the", "not", "gonna")
        return "has" if verb in ("been", "got") else "is" if is_verb else ""
    has_object = following in OBJECTS and verb not in ("called", "named", "considered")
    return "has" if verb in ALWAYS_PERFECT or (_is_participle(verb) and has_object) else "is"


def _d(subject: str, after: list[str]) -> str:
    verb, _ = _verb_and_next(after)
    if subject in QUESTIONS and verb in PRONOUNS | {"that", "the", "your"}:
        return "did"
    is_no_verb = verb in OBJECTS - PRONOUNS - {"so", "much"} or verb in ("better", "best", "to")
    return "had" if is_no_verb or _is_participle(verb) else "would"


def _aint(subject: str, after: list[str]) -> str:
    plural = subject in ("you", "u", "we", "they")
    if _verb_and_next(after)[0] in ("got", "been", "had", "seen", "heard"):
        return "have" if plural or subject == "i" else "has"
    return "am" if subject == "i" else "are" if plural else "is"
