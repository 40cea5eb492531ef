import string
from random import Random

from pydantic import Field

from augbench.transforms.augmenters.edits import WordEdit
from augbench.transforms.augmenters.words import Words, is_fixed

KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
# A slip in a shorter word mostly makes another word.
LEAST_LETTERS = 4


def _beside(letter: str) -> str:
    row = next(number for number, keys in enumerate(KEYBOARD) if letter in keys)
    place = KEYBOARD[row].index(letter)
    # Each row is set off to the right of the one above.
    spans = {
        row - 1: (place, place + 2),
        row: (place - 1, place + 2),
        row + 1: (place - 1, place + 1),
    }
    near = (KEYBOARD[n][max(a, 0) : b] for n, (a, b) in spans.items() if 0 <= n < len(KEYBOARD))
    return "".join(near).replace(letter, "")


NEIGHBOURS = {letter: _beside(letter) for letter in string.ascii_lowercase}


class Typos(WordEdit):
    """Hits a neighbouring key, or swaps, drops or doubles a letter."""

    name: str = "typos"
    #: The share of words that get a slip, and at least one.
    rate: float = Field(0.1, ge=0, le=1)

    def edit(self, text: Words, rng: Random) -> str:
        places = [i for i, word in enumerate(text.words) if _can_slip(word) and not text.is_name(i)]
        count = max(1, round(self.rate * text.length)) if self.rate else 0
        slips = {
            i: _slipped(text.words[i], rng) for i in rng.sample(places, min(count, len(places)))
        }
        # "note" must not become "not".
        return text.replaced({i: word for i, word in slips.items() if not is_fixed(word)})


def _can_slip(word: str) -> bool:
    """Scripts without case are not typed a key to a letter, and marks belong to their letters."""
    return len(word) >= LEAST_LETTERS and word.isalpha() and word.lower() != word.upper()


def _slipped(word: str, rng: Random) -> str:
    """Typists seldom miss the first letter."""
    place = rng.randrange(1, len(word))
    start, letter, rest = word[:place], word[place], word[place + 1 :]
    slips = [start + rest, start + letter * 2 + rest]
    if rest and rest[0] != letter:
        slips.append(start + rest[0] + letter + rest[1:])
    if keys := NEIGHBOURS.get(letter.lower()):
        key = rng.choice(keys)
        slips.append(start + (key.upper() if letter.isupper() else key) + rest)
    return rng.choice(slips)
