"""Texts as words and as sentences."""

import unicodedata
from itertools import accumulate, pairwise

import regex

_UNSPACED = r"\p{Hiragana}\p{Katakana}\p{Thai}"
_LETTER = rf"[^\W\p{{Han}}{_UNSPACED}]"
# English clitics and each mark stand alone, as in Kim (2014).
_TOKEN = regex.compile(
    rf"\p{{Han}}+|n't\b|{_LETTER}+?(?=n't\b)|'(?:s|ve|re|d|ll|m)\b|{_LETTER}+|\S", regex.IGNORECASE
)
_HAN, _KANA = regex.compile(r"\p{Han}+"), regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_WITHOUT_SPACES = regex.compile(rf"[\p{{Han}}{_UNSPACED}ー。，、；：！？（）「」]")
_SPACE_OR_PUNCTUATION = regex.compile(r"[\s\p{P}\p{Cf}]+")
_IN_ASCII = {code: None for code in range(128) if _SPACE_OR_PUNCTUATION.match(chr(code))}
_SURROGATE = regex.compile(r"\p{Cs}")
# A full stop after one or two letters, or after a usual abbreviation, ends no sentence.
_SENTENCE_BREAK = regex.compile(
    r"""(?<=[.!?]["'”’)]?)(?<!\b(?:\p{L}|mrs?|ms|dr|st|vs|inc|corp|co|ltd|jr|no)\.)\s+(?=[^.!?\s])|\s*\n\s*""",
    regex.IGNORECASE,
)


def normalised(text: str) -> str:
    """What two texts share if they differ only in case, spacing or punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    bare = (
        folded.translate(_IN_ASCII) if folded.isascii() else _SPACE_OR_PUNCTUATION.sub("", folded)
    )
    return bare or folded.strip()


def tokens(text: str) -> list[str]:
    """Words and marks. Chinese is segmented; Japanese kana and Thai go by the character."""
    found = _TOKEN.findall(text.replace("’", "'"))
    if text.isascii() or not _HAN.search(text):
        return found
    return [word for run in found for word in (_cut(run) if _HAN.match(run) else [run])]


def _cut(run: str) -> list[str]:
    import rjieba

    return rjieba.cut(run)


def chinese_words(text: str) -> list[tuple[int, int]]:
    """Their spans. Japanese has none, as its characters are only the stems of its words."""
    if _KANA.search(text):
        return []
    return [
        span
        for run in _HAN.finditer(text)
        for span in pairwise(accumulate(map(len, _cut(run[0])), initial=run.start()))
    ]


def spaced_part(text: str) -> str:
    """The text with blanks for the scripts that have no spaces, and for their punctuation."""
    return text if text.isascii() else _WITHOUT_SPACES.sub(" ", text)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def has_lone_surrogate(text: str) -> bool:
    """Half of a UTF-16 pair, as left by cutting through an emoji. No file or model takes one."""
    return not text.isascii() and bool(_SURROGATE.search(text))


def sentences(text: str, longest: int = 400) -> list[tuple[int, int]]:
    """Spans that have letters, without the space around them. Long ones end between words."""
    breaks = [end for match in _SENTENCE_BREAK.finditer(text) for end in match.span()]
    ends = [0, *breaks, len(text)]
    piece = regex.compile(rf"\S(?:.{{0,{longest - 2}}}\S)?(?=\s|$)|\S+")
    return [
        match.span()
        for start, end in zip(ends[::2], ends[1::2], strict=True)
        for match in piece.finditer(text, start, end)
        if has_letters(match[0])
    ]
