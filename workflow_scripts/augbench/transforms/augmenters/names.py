import numpy as np
import regex
from pydantic import Field

from augbench.common.settings import ClassName
from augbench.transforms.augmenters.base import NewRows, RowMaker

_BETWEEN_WORDS = regex.compile(r"[_/:|.\s-]+|(?<=\p{Ll})(?=\p{Lu}\p{Ll})")
# Three letters, unless one character can be a word.
_WORD = regex.compile(r"[\p{L}\p{M}]{3,}|[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]")
_SAYING_NOTHING = {
    *("label", "class", "category", "cat", "type", "group", "cluster", "topic", "intent", "code"),
    *("yes", "true", "false"),
}


class Names(RowMaker):
    """Adds a row that holds each class's name, and one with its description."""

    name: str = "names"
    #: By class. They are added to the data set's `descriptions`.
    descriptions: dict[ClassName, str] = Field(default_factory=dict)

    def rows(self, classes: list[str], unlabelled: list[str]) -> NewRows:
        described = {name.lower(): text.strip() for name, text in self.descriptions.items()}
        pairs = []
        for number, name in enumerate(classes):
            description = described.get(name.lower(), "")
            # Capitals that need a description are an abbreviation, such as ENTY.
            words = "" if description and name.isupper() else in_words(name)
            pairs += [(text, number) for text in dict.fromkeys((words, description)) if text]
        if 2 * len({number for _, number in pairs}) < len(classes):
            pairs = []
        targets = np.eye(len(classes), dtype=np.float32)[[number for _, number in pairs]]
        return NewRows([text for text, _ in pairs], targets)

    def obstacle(self, classes: list[str], unlabelled: list[str]) -> str:
        codes = "the classes' names are codes. Say what they mean in the data set's `descriptions`."
        return "" if self.rows(classes, unlabelled).texts else codes


def in_words(name: str) -> str:
    """`card_arrival` and `CardArrival` as words. Empty for a code, such as `c17` or `LABEL_0`."""
    words = _BETWEEN_WORDS.sub(" ", name).strip()
    # Alone, "cat" is an animal.
    empty = _SAYING_NOTHING - {"cat"} if words.isalpha() else _SAYING_NOTHING
    return words if set(_WORD.findall(words.lower())) - empty else ""
