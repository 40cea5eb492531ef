from functools import cache
from random import Random

from augbench import Plugin


@cache
def keyboard(share: float):
    # Not at the top, as every job that reads the study loads this file.
    from nlpaug.augmenter.char import KeyboardAug

    return KeyboardAug(aug_word_p=share, aug_char_max=1, include_special_char=False)


class Keyboard(Plugin):
    """Hits neighbouring keys, with nlpaug."""

    share: float = 0.2

    def rewrite(self, text: str, rng: Random) -> str:
        return keyboard(self.share).augment(text)[0]
