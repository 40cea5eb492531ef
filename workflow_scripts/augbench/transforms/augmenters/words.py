"""A text as the words that may be edited, and the gaps around them, which stay byte for byte."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from string import capwords

import regex

from augbench.text import lexicon
from augbench.text.segmenting import chinese_words, spaced_part
from augbench.transforms.augmenters import form

NEGATORS = {
    *("no", "not", "never", "none", "nor", "neither", "nobody", "nothing", "nowhere", "without"),
    *("cannot", "hardly", "barely", "scarcely", "dont", "doesnt", "didnt", "cant", "wont", "isnt"),
    *("arent", "wasnt", "werent", "hasnt", "havent", "hadnt", "couldnt", "wouldnt", "shouldnt"),
    *("aint", "nicht", "nichts", "nie", "niemals", "niemand", "nein", "ohne", "kein", "keine"),
    *("keinen", "keinem", "keiner", "keines", "ne", "pas", "jamais", "rien", "aucun", "aucune"),
    *("sans", "non", "nunca", "nada", "nadie", "ni", "não", "nem", "niet", "geen", "nooit"),
}

# Spans with spaces or brackets in them. Addresses, codes and emoji need no pattern, since
# only plain words are ever edited.
_CURRENCY = r"(?:USD|EUR|GBP|CHF|JPY|dollars?|euros?|pounds?|cents?|percent|thousand|[mb]illion)"
_PROTECTED = regex.compile(
    rf"""
      {form.BRACKETED}
    | (?<=\d[ ]){_CURRENCY}\b(?:[ ]{_CURRENCY}\b)? | \b[A-Z]{{3}}(?=[ ]\d)
    """,
    regex.VERBOSE,
)
_OPENING, _CLOSING = "\"'“‘„«‹(¿¡*", "\"'”’“»›).,;:!?…*"
_PLAIN_WORD = regex.compile(
    rf"(?<=(?:^|\s)[{_OPENING}]{{0,4}})"
    # Not the clitic of a tokenised text, as in "world 's".
    r"(?!(?<=['’])(?:s|t|d|m|re|ve|ll)\b)"
    r"\p{L}[\p{L}\p{M}]*+(?:['’-]\p{L}[\p{L}\p{M}]*+)*+"
    rf"(?=[{_CLOSING}]*+(?:\s|$))"
)
_ANY_WORD = regex.compile(r"\S+")
# What stands between spaces, less the punctuation around it.
_TOKEN = regex.compile(rf"[^\s{_OPENING}{_CLOSING}](?:\S*[^\s{_OPENING}{_CLOSING}])?")
_UNUSUAL = regex.compile(r"[\d@_\p{Extended_Pictographic}]|[#$%]\w|://|\w\.\p{L}{2}")
_ADDRESS = regex.compile(r"(?:://|@|#)[^\s。，、；！？]+")
_CHINESE_NEGATORS = frozenset("不没沒无無未别別非勿")
_SENTENCE_END = regex.compile(rf"[.!?\n][{_OPENING}{_CLOSING}\s]*$")
_CLAUSE_END = regex.compile(r"[\w' -]*", regex.REVERSE)
# What a headline leaves in lower case.
_MINOR_WORDS = {
    *("a", "an", "the", "and", "but", "or", "as", "at", "by", "for", "from", "in", "into", "of"),
    *("off", "on", "over", "to", "up", "vs", "with"),
}
# With fewer capitalised words around its minor ones, a text may be a name: "Bank of America".
HEADLINE_WORDS = 4


@lru_cache(maxsize=2**16)
def is_negator(word: str) -> bool:
    lower = word.lower().replace("’", "'")
    if lower in NEGATORS or lower.endswith("n't") or lower.startswith("n'"):
        return True
    return not _CHINESE_NEGATORS.isdisjoint(word)


def is_fixed(word: str) -> bool:
    """Whether editing this word, or writing it, would change what a text claims."""
    return is_negator(word) or form.is_number(word)


def _spans(pattern: regex.Pattern, text: str) -> list[tuple[int, int]]:
    return [match.span() for match in pattern.finditer(text)]


def _plain_words(text: str) -> list[tuple[int, int]]:
    if (spaced := spaced_part(text)) == text:
        return _spans(_PLAIN_WORD, text)
    # What follows a digit is its unit.
    chinese = [span for span in chinese_words(text) if not text[span[0] - 1 : span[0]].isdigit()]
    addresses = {place for span in _spans(_ADDRESS, text) for place in range(*span)}
    return sorted(
        span for span in _spans(_PLAIN_WORD, spaced) + chinese if span[0] not in addresses
    )


@cache
def _compiled(pattern: str) -> regex.Pattern:
    return regex.compile(pattern)


def protected_spans(text: str, patterns: Iterable[str]) -> list[tuple[int, int]]:
    return [match.span() for pattern in patterns for match in _compiled(pattern).finditer(text)]


@dataclass(frozen=True)
class Words:
    """The text is `gaps[0] + words[0] + gaps[1] + ... + gaps[-1]`."""

    words: list[str]
    gaps: list[str]
    #: The spans that the user's patterns match, and the built-in ones unless faithful.
    protected: list[tuple[int, int]]
    faithful: bool
    #: Each place's synonyms, once looked up. A text is edited many times over.
    synonyms: dict[int, Sequence[str]] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, text: str, protect: Iterable[str] = (), faithful: bool = False) -> "Words":
        """With `faithful`, a word is whatever stands between spaces, as in the papers."""
        spans = protected_spans(text, protect)
        if not faithful:
            spans += [match.span() for match in _PROTECTED.finditer(text)]
        covered = bytearray(len(text))
        for start, end in spans:
            covered[start:end] = b"\1" * (end - start)
        words, gaps, position = [], [], 0
        for start, end in _spans(_ANY_WORD, text) if faithful else _plain_words(text):
            word = text[start:end]
            if (spans and any(covered[start:end])) or (not faithful and is_fixed(word)):
                continue
            gaps.append(text[position:start])
            words.append(word)
            position = end
        return cls(words, [*gaps, text[position:]], spans, faithful)

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def length(self) -> int:
        """The papers' L: the number of words, editable or not."""
        text = self.joined(self.words)
        if self.faithful or (spaced := spaced_part(text)) == text:
            return len(text.split())
        return len(spaced.split()) + len(chinese_words(text))

    def protected_end(self) -> int:
        """Where the last thing ends that a rewrite must keep."""
        ends, text = [end for _, end in self._kept_spans()], self.joined(self.words)
        if not self.faithful:
            ends += [end for _, end in form.placeholder_spans(text) + _spans(form.COUNTING, text)]
            # The breaks before the last line or cell.
            ends += [start + 1 for start, _ in _spans(form.CELL, text)[-1:]]
        return max(ends, default=0)

    def survive_in(self, rewrite: str) -> bool:
        """Whether a rewrite has all that is protected, and a negator if and only if this has."""
        text = self.joined(self.words)
        kept = [text[start:end] for start, end in self._kept_spans()]
        if self.faithful:
            return all(part in rewrite for part in kept)
        return (
            any(map(is_negator, kept)) == any(map(is_negator, _TOKEN.findall(rewrite)))
            and all(part in rewrite or is_negator(part) for part in kept)
            and form.placeholders(text) == form.placeholders(rewrite)
            and form.spelt_numbers_survive(text, rewrite)
        )

    def _kept_spans(self) -> list[tuple[int, int]]:
        matches = () if self.faithful else _TOKEN.finditer(self.joined(self.words))
        special = [m.span() for m in matches if is_negator(m[0]) or _UNUSUAL.search(m[0])]
        return self.protected + special

    @cached_property
    def _shouts(self) -> bool:
        return all(map(str.isupper, self.words[:20]))

    @cached_property
    def _in_title_case(self) -> bool:
        # Negators and numbers are among the gaps.
        every = [*self.words, *filter(str.isalpha, " ".join(self.gaps).split())]
        lower = [word for word in every if word.islower()]
        headline = len(every) - len(lower) >= HEADLINE_WORDS and _MINOR_WORDS.issuperset(lower)
        return headline or not lower

    def is_name(self, place: int) -> bool:
        """Whether a word has capitals that no sentence's start, title case or shouting explains."""
        word, gap = self.words[place], self.gaps[place]
        if word.islower() or self._shouts:
            return False
        if self._in_title_case:
            return not word.istitle()
        starts_sentence = (place == 0 and not gap.strip(f"{_OPENING} ")) or _SENTENCE_END.search(
            gap
        )
        following = (
            self.words[place + 1] if self.gaps[place + 1] == " " and place + 1 < len(self) else ""
        )
        begins_name = following.istitle() and len(following) > 1 and "'" not in following
        return not (starts_sentence and word.istitle()) or begins_name

    def cased(self, new: str, place: int | None = None) -> str:
        """A word in this text's case, and in that of the word at `place`, which it replaces."""
        if self.faithful:
            return new
        if len(self) > 1 and self._in_title_case:
            new = new.upper() if self._shouts else capwords(new)
        return new if place is None else lexicon.cased_like(self.words[place], new)

    def leading(self, place: int) -> list[str]:
        """The few words that stand right before a place, in lower case, the nearest first."""
        near = range(max(0, place - 3), place)
        before = "".join(self.gaps[i] + self.words[i] for i in near) + self.gaps[place]
        return _CLAUSE_END.match(before[-80:].lower().replace("’", "'"))[0].split()[::-1]

    def suits_article(self, place: int, word: str) -> bool:
        """Whether `word` can follow the "a" or "an" that may stand before this place."""
        article = self.words[place - 1].lower() if place and self.gaps[place].isspace() else ""
        return article not in ("a", "an") or (article == "an") == (word[0].lower() in "aeiou")

    def joined(self, words: Iterable[str]) -> str:
        pairs = zip(self.gaps, words, strict=False)
        return "".join([gap + word for gap, word in pairs]) + self.gaps[-1]

    def replaced(self, new: Mapping[int, str]) -> str:
        return self.joined(new.get(i, word) for i, word in enumerate(self.words))

    def openings(self) -> list[int]:
        """The words that something can be put before: those with no bracket or quote in front."""
        return [i for i, gap in enumerate(self.gaps[:-1]) if not gap or gap[-1].isspace()]

    def inserted(self, before: Mapping[int, str]) -> str:
        spaces = {
            i: " " * (self.faithful or not spaced_part(self.words[i]).isspace()) for i in before
        }
        return self.replaced({i: new + spaces[i] + self.words[i] for i, new in before.items()})

    def without(self, dropped: Iterable[int]) -> str:
        """Each word takes one adjoining space with it, never a tab, a line break or a mark."""
        gone, text = set(dropped), [self.gaps[0]]
        for i, word in enumerate(self.words):
            before, after = text[-1], self.gaps[i + 1]
            if i not in gone:
                text += [word, after]
            elif after[:1] == " ":
                text[-1] = before + after[1:]
            elif before[-1:] == " ":
                text[-1] = before[:-1] + after
            elif after[:1] in form.BREAKS or after.isspace():
                text[-1] = before + after
            else:
                # As in "(blue)", which would leave empty brackets.
                text += [word, after]
        return "".join(text)
