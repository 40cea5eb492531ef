from random import Random

from augbench import Plugin


class Typos(Plugin):
    """Swaps neighbouring letters, as hasty typists do."""

    rate: float = 0.03

    def rewrite(self, text: str, rng: Random) -> str:
        letters = list(text)
        for i in range(len(text) - 1):
            if text[i : i + 2].isalpha() and rng.random() < self.rate:
                letters[i], letters[i + 1] = letters[i + 1], letters[i]
        return "".join(letters)
