import math
import re
from collections import Counter

import numpy as np
import pytest

from augbench.text import steps
from augbench.text.steps import by_scope, run_steps
from tests.made import tickets


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        (
            steps.Contractions(),
            "Won't go, I’m sure it's Bob's",
            "Will not go, I am sure it is Bob's",
        ),
        (steps.Contractions(), "they shouldn't've, DON'T", "they should not have, DO NOT"),
        (steps.Strip(), "Größe: 4.5 — ok_no!", "Größe 4 5 ok no"),
        (steps.Lower(), "ÄB c", "äb c"),
        (steps.Truncate(characters=4), "abcdef", "abcd"),
        (steps.StopWords(), "The box isn't in the van", "box van"),
        (steps.StopWords(keep=["not"]), "it is not here", "not"),
        (steps.Lemmas(), "Geese was eating, boxes", "Goose was eating, box"),
    ],
)
def test_row_steps(wordnet, step, text, expected):
    assert step.apply(text) == expected


@pytest.mark.parametrize(
    "expected",
    [
        "he had already left",
        "he would rather leave",
        "you had better go",
        "I would need it",
        "they would have gone",
        "where did you go",
        "it has never been easy",
        "it is broken",
        "she has taken the bus",
        "it is called a lever",
        "my phone has been lost",
    ],
)
def test_ambiguous_contractions_are_resolved_from_the_next_words(expected):
    text = re.sub(" (is|has)", "'s", re.sub(" (had|would|did)", "'d", expected))
    assert steps.Contractions().apply(text.replace("'d have", "'d've")) == expected


def test_aint_agrees_with_its_subject():
    text = "I ain't here, we ain't seen it, it ain't so"
    assert steps.Contractions().apply(text) == "I am not here, we have not seen it, it is not so"


def test_min_length_marks_rows_but_drops_none():
    texts, admitted, _ = run_steps([steps.MinLength()], ["a b", "a b c"])
    assert texts == ["a b", "a b c"] and admitted.tolist() == [False, True]


def test_tfidf_filter_matches_its_formula_and_sees_only_training_rows():
    texts = [text.lower() for text in tickets(60)["text"]]
    rows = [Counter(text.split()) for text in texts]
    frequency = Counter(word for row in rows for word in row)
    best = Counter()
    for row in rows:
        weights = {w: n * (math.log(61 / (1 + frequency[w])) + 1) for w, n in row.items()}
        length = math.hypot(*weights.values())
        best |= {word: round(weight / length, 12) for word, weight in weights.items()}
    ranked = sorted(best, key=lambda word: (-best[word], -frequency[word], word))

    filtered, _, [fitted] = run_steps([steps.TfidfFilter()], [*texts, "unseen"], np.arange(60))
    assert fitted.terms == set(ranked[: math.ceil(len(ranked) / 10)])
    assert filtered[-1] == "" and len(filtered) == 61


def test_steps_after_a_fold_step_run_in_the_fit():
    chain = [steps.Lower(), steps.TfidfFilter(), steps.MinLength()]
    assert by_scope(chain) == (chain[:1], chain[1:])
