"""The preprocessing that needs no dictionary, and so runs in an exported predict.py too."""

from collections.abc import Callable, Container
from typing import Any

import regex

from augbench.text.contractions import expand_contractions


def stripped(text: str) -> str:
    return " ".join(regex.findall(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*", text))


def with_only(text: str, terms: Container[str]) -> str:
    return " ".join(word for word in text.split() if word in terms)


#: By a step's name: a function of a text and the step's settings.
REWRITES: dict[str, Callable[[str, dict[str, Any]], str]] = {
    "contractions": lambda text, own: expand_contractions(text, own["context"]),
    "strip": lambda text, own: stripped(text),
    "lower": lambda text, own: text.lower(),
    "truncate": lambda text, own: text[: own["characters"]],
    "tfidf_filter": lambda text, own: with_only(text, own["terms"]),
    "min_length": lambda text, own: text,
}
