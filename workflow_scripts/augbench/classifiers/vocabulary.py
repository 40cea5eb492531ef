"""Texts as word numbers, for the networks that learn a vector per word."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import PositiveInt

from augbench.classifiers.base import SteppedClassifier
from augbench.text.segmenting import tokens

#: The number of every word that the vocabulary lacks, and of an empty text's only word.
UNKNOWN = 0


class WordClassifier(SteppedClassifier):
    lower: bool = True
    #: Longer texts are cut.
    max_words: PositiveInt = 400
    reads: ClassVar[Literal["text", "pairs"]] = "text"
    gains_from_gpu = True

    def tokenised(self, texts: Iterable[str]) -> np.ndarray:
        """An array of lists of words."""
        words = (tokens(text.lower() if self.lower else text)[: self.max_words] for text in texts)
        return np.fromiter(words, object)


def vocabulary_of(texts: Iterable[list[str]]) -> list[str]:
    return sorted({word for words in texts for word in words})


def numbered(texts: Iterable[list[str]], vocabulary: Sequence[str]) -> np.ndarray:
    """An array of lists of numbers. The vocabulary's words count from 1."""
    number = {word: place for place, word in enumerate(vocabulary, 1)}
    found = ([number.get(word, UNKNOWN) for word in words] or [UNKNOWN] for words in texts)
    return np.fromiter(found, object)
