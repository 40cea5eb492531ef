"""Preprocessing steps. They follow Haralabopoulos et al. (2021), who apply them in this order."""

import math
from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import regex
from pydantic import BeforeValidator, Field, PositiveInt, SerializeAsAny

from augbench.common.errors import UserError
from augbench.common.settings import Method, by_name, chosen_from
from augbench.text.language import MIXED, is_english
from augbench.text.lexicon import is_stop_word, lemma
from augbench.text.rewriting import REWRITES

_WORD = regex.compile(r"\w+(?:['’]\w+)*")


class Step(Method):
    #: A `fold` step learns from the training rows, so it runs inside each fit.
    scope: ClassVar[Literal["row", "fold"]] = "row"
    #: Whether artificial rows get it too. Most steps would undo an augmenter's work.
    applies_to_copies: ClassVar[bool] = False

    def fitted(self, training_texts: Sequence[str]) -> Self:
        return self

    def apply(self, text: str) -> str:
        return REWRITES[self.name](text, vars(self))

    def admits(self, text: str) -> bool:
        """Whether a row may be trained on. Test rows are never dropped."""
        return True


class EnglishStep(Step):
    #: Whether texts in other languages stay as they are. A mixed data set turns it on.
    english_only: bool = False
    needs_english = True

    def apply(self, text: str) -> str:
        return text if self.english_only and not is_english(text) else self.apply_to_english(text)

    def apply_to_english(self, text: str) -> str:
        return super().apply(text)


class Contractions(EnglishStep):
    """Expands contractions: won't becomes will not."""

    name: str = "contractions"
    #: Whether the next words decide between "is" and "has", and "would", "had" and "did".
    context: bool = True


class Strip(Step):
    """Replaces all but letters and digits with single spaces."""

    name: str = "strip"


class Lower(Step):
    """Lower-cases the text."""

    name: str = "lower"
    applies_to_copies = True


class Truncate(Step):
    """Keeps the first characters."""

    name: str = "truncate"
    characters: PositiveInt = 300
    applies_to_copies = True


class StopWords(EnglishStep):
    """Removes the words on NLTK's English stop list."""

    name: str = "stop_words"
    #: Stop words to leave in, such as `not`.
    keep: tuple[str, ...] = ()

    def apply_to_english(self, text: str) -> str:
        def kept(match: regex.Match) -> str:
            return "" if is_stop_word(match[0]) and match[0].lower() not in self.keep else match[0]

        return " ".join(_WORD.sub(kept, text).split())


class MinLength(Step):
    """Leaves short rows out of training."""

    name: str = "min_length"
    words: PositiveInt = 3

    def admits(self, text: str) -> bool:
        return len(text.split()) >= self.words


class Lemmas(EnglishStep):
    """Replaces words with their WordNet lemmas."""

    name: str = "lemmas"
    resources = ("wordnet",)

    def apply_to_english(self, text: str) -> str:
        # WordNet would turn "was" into "wa" and "us" into "u".
        return _WORD.sub(lambda word: word[0] if is_stop_word(word[0]) else lemma(word[0]), text)


class TfidfFilter(Step):
    """Keeps only the terms with the highest tf-idf in the training rows."""

    name: str = "tfidf_filter"
    #: The share of the vocabulary to keep.
    keep: float = Field(0.1, gt=0, le=1)
    #: How a term's weights in all rows become its score.
    score: Literal["max", "sum"] = "max"
    #: What fitting found. An exported model carries it.
    terms: frozenset[str] | None = None
    scope = "fold"

    def fitted(self, training_texts: Sequence[str]) -> Self:
        from sklearn.feature_extraction.text import TfidfVectorizer

        if not any(map(str.split, training_texts)):
            raise UserError("Preprocessing leaves no words for tfidf_filter. Remove a step.")
        vectorizer = TfidfVectorizer(analyzer=str.split)
        weights = vectorizer.fit_transform(training_texts)
        scores = weights.max(axis=0).toarray() if self.score == "max" else weights.sum(axis=0)
        # A lower idf is a higher document frequency, and the terms come in alphabetical order.
        ranking = np.lexsort((vectorizer.idf_, -np.asarray(scores).ravel().round(12)))
        best = ranking[: math.ceil(round(self.keep * len(ranking), 9))]
        return self.model_copy(
            update={"terms": frozenset(vectorizer.get_feature_names_out()[best])}
        )


STEPS = by_name(Contractions, Strip, Lower, Truncate, StopWords, MinLength, Lemmas, TfidfFilter)
AnyStep = Annotated[SerializeAsAny[Step], BeforeValidator(chosen_from(STEPS, "preprocessing step"))]


def by_scope(steps: Sequence[Step]) -> tuple[list[Step], list[Step]]:
    """The steps that run once, and those that run in each fit: the first `fold` step onwards."""
    first = next((i for i, step in enumerate(steps) if step.scope == "fold"), len(steps))
    return list(steps[:first]), list(steps[first:])


def for_language(steps: Sequence[Step], language: str) -> list[Step]:
    """The steps as they apply to a data set, and as its exported model must carry them."""
    mixed = {"english_only": True} if language == MIXED else {}
    return [step.model_copy(update=mixed) if step.needs_english else step for step in steps]


def run_steps(
    steps: Sequence[Step], texts: Sequence[str], train: np.ndarray | None = None
) -> tuple[list[str], np.ndarray, list[Step]]:
    """The new texts, a mask of those fit for training, and the steps as they were applied.

    With `train`, each step is first fitted on those rows.
    """
    texts, admitted, applied = list(texts), np.ones(len(texts), bool), []
    for step in steps:
        if train is not None:
            step = step.fitted([texts[row] for row in train[admitted[train]]])
        texts = [step.apply(text) for text in texts]
        admitted &= np.array([step.admits(text) for text in texts], bool)
        applied.append(step)
    return texts, admitted, applied
