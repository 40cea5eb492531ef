"""Typing errors for test rows.

They are of other kinds than those of the `typos` augmenter, so that it is not tested on what it
was taught.
"""

from random import Random

import regex

from augbench.storage.hashing import seed_from

#: The share of words that get an error. Each text gets at least one.
RATE = 0.2
_WORD = regex.compile(r"\p{L}{3,} ?")
VOWELS = "aeiou"
SOUNDS = {
    **{"ph": "f", "ck": "k", "ie": "ei", "ee": "ea", "ea": "ee", "ou": "u", "wh": "w"},
    **{"tion": "shun", "ce": "se", "ca": "ka", "co": "ko", "s": "z", "y": "ie"},
}


def misspelt(text: str) -> str:
    """The errors follow from the text alone."""
    rng, words = Random(seed_from("misspelt", text)), list(_WORD.finditer(text))
    count = min(max(round(RATE * len(words)), 1), len(words))
    wrong = {word.start() for word in rng.sample(words, count)}
    letters = "".join(word[0].rstrip() for word in words).lower()
    return _WORD.sub(lambda w: _error(w[0], letters, rng) if w.start() in wrong else w[0], text)


def _error(word: str, letters: str, rng: Random) -> str:
    """`word` has the space after it, if any."""
    place = rng.randrange(1, len(word.rstrip()))
    start, end = word[:place], word[place:]
    vowels = [i for i, letter in enumerate(word) if letter in VOWELS]
    kinds = [
        [word.rstrip()],
        [f"{start} {end}"],
        [start + rng.choice(letters) + end],
        [start + rng.choice(letters) + end[1:]],
        [word[:i] + rng.choice(VOWELS) + word[i + 1 :] for i in vowels],
        [word.replace(right, heard, 1) for right, heard in SOUNDS.items() if right in word],
    ]
    possible = [found for kind in kinds if (found := [own for own in kind if own != word])]
    return rng.choice(rng.choice(possible))
