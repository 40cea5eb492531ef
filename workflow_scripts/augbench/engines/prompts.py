"""What a language model is asked, and what it gives back."""

import re
from collections.abc import Iterator
from typing import NamedTuple

#: Stored in place of a reply that the server's content filter withheld.
FILTERED = "<|filtered|>"
# Some chat templates open the block themselves, and a reply that is cut off never closes it.
_REASONING = re.compile(r".*</think(?:ing)?>|\s*<think(?:ing)?>.*", re.DOTALL)


class Prompt(NamedTuple):
    #: A whole text's tokens, of which the prompt is the first `length`.
    tokens: tuple[int, ...]
    length: int
    #: The most tokens to add. With `length`, it must fit the model.
    new: int
    seed: int


class Question(NamedTuple):
    prompt: str
    seed: int
    #: The most tokens in the reply.
    tokens: int


class Reply(NamedTuple):
    text: str
    #: False if it ran out of tokens.
    complete: bool

    @property
    def answer(self) -> str:
        """The text after the model's reasoning."""
        reasoning = _REASONING.match(self.text)
        return self.text[reasoning.end() if reasoning else 0 :].strip()


#: Positions in the questions with their replies.
Replies = Iterator[tuple[list[int], list[Reply]]]
