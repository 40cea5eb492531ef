"""What every copy keeps of its source: tabs, line breaks, placeholders and numbers."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import regex

#: The tab, and all that ends a line.
BREAKS = "\t\n\r\v\f\x85\u2028\u2029"
#: Placeholders that may hold spaces.
BRACKETED = r"\{[^{}\n]{0,80}\}|<[^<>\n]{1,80}>|\[[^\[\]\n]{1,80}\]|`[^`\n]{1,200}`"

_BREAK = regex.compile(f"[{BREAKS}]")
# A run of breaks, or the space at either end of the text.
_MARGIN = regex.compile(rf"(^\s+|(?<!\s)\s*[{BREAKS}]\s*|(?<!\s)\s+\Z)")
#: What stands between breaks, without the space around it.
CELL = regex.compile(rf"\S(?:[^{BREAKS}]*\S)?")
_PLACEHOLDER = regex.compile(
    rf"{BRACKETED}|(?<![\w%])%(?:\(\w+\))?[sd]\b|(?<!\w)(?:\$[A-Z]\w+|(?=[A-Z\d]*+_)[A-Z\d_]{{3,}})\b"
)
_DIGITS = regex.compile(r"\d+(?:[.,]\d+)*")

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: value for value, word in enumerate(f"{_SMALL} {_TEENS}".split())},
    **{word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)},
    **{"twice": 2, "thrice": 3, "dozen": 12, "hundred": 100, "thousand": 1000},
    **{"million": 10**6, "billion": 10**9, "trillion": 10**12},
}
_NUMBER_WORDS = {
    *_VALUES,
    *(f"{word}th" for word in _VALUES),
    *("first", "second", "third", "fifth", "eighth", "ninth", "twelfth", "twentieth", "half"),
}
# "one" is as often a pronoun, which a rewrite may well do without.
COUNTING = regex.compile(rf"\b(?:{'|'.join(sorted(_VALUES.keys() - {'one'}))})\b", regex.IGNORECASE)


@lru_cache(maxsize=2**16)
def is_number(word: str) -> bool:
    """Whether a word spells a number or holds one, as "twenty-one" and "two-day" do."""
    return not _NUMBER_WORDS.isdisjoint(word.lower().replace("-", " ").split())


def spelt_numbers_survive(source: str, rewrite: str) -> bool:
    """A rewrite may put them in digits, and brings in no other."""

    def spelt(text: str) -> set[str]:
        return {str(_VALUES[word.casefold()]) for word in COUNTING.findall(text)}

    def every(text: str) -> set[str]:
        return spelt(text) | {number.replace(",", "") for number in _DIGITS.findall(text)}

    return spelt(source) <= every(rewrite) and spelt(rewrite) <= every(source)


def placeholder_spans(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _PLACEHOLDER.finditer(text)]


def placeholders(text: str) -> Counter[str]:
    return Counter(_PLACEHOLDER.findall(text))


def laid_out_like(source: str, rewrite: str) -> str:
    """A rewrite with the source's own breaks and margins, if it has as many lines and cells."""
    parts, cells = _MARGIN.split(source), CELL.findall(rewrite)
    places = [place for place in range(0, len(parts), 2) if parts[place]]
    if len(places) != len(cells):
        return rewrite
    for place, cell in zip(places, cells, strict=True):
        parts[place] = cell
    return "".join(parts)


class Form(NamedTuple):
    breaks: list[str]
    #: How often each stands in the text.
    placeholders: dict[str, int]
    numbers: Counter[str]

    @classmethod
    def of(cls, text: str) -> "Form":
        counts = {found: text.count(found) for found in _PLACEHOLDER.findall(text)}
        return cls(_BREAK.findall(text), counts, Counter(_DIGITS.findall(text)))

    def fault_in(self, copy: str) -> str:
        """Why the copy must be rejected, or an empty string."""
        if (self.breaks or not copy.isprintable()) and _BREAK.findall(copy) != self.breaks:
            return "changed tabs or line breaks"
        for placeholder, count in self.placeholders.items():
            if copy.count(placeholder) != count:
                return "changed placeholders"
        if self.numbers and self.numbers - Counter(_DIGITS.findall(copy)):
            return "changed numbers"
        return ""
