"""Edits that draw on words' nearest neighbours among word vectors."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import regex
from pydantic import PositiveInt, PrivateAttr

from augbench.common.settings import Asset
from augbench.engines.hardware import Device
from augbench.engines.settings import ModelName
from augbench.transforms.augmenters.base import Request
from augbench.transforms.augmenters.eda import SynonymReplacement
from augbench.transforms.augmenters.edits import WordEdit
from augbench.transforms.augmenters.words import Words

if TYPE_CHECKING:
    from augbench.engines.neighbours import WordVectors

REQUESTS_AT_ONCE = 3000
# Neighbours fetched beyond those wanted, as case variants and codes are passed over.
SPARE = 10
_LOWER_CASE = regex.compile(r"[\p{Ll}_ -]+")


class NeighbourEdit(WordEdit):
    #: A name of gensim's downloader or of the catalogue, or a word2vec or GloVe file.
    vectors: ModelName

    _nearest: dict[str, list[str]] = PrivateAttr(default_factory=dict)

    def wanted(self) -> int:
        """How many neighbours of a word are candidates."""
        raise NotImplementedError

    def suits(self, word: str, neighbour: str) -> bool:
        # Unless faithful, neither names nor codes.
        plain = self.faithful or bool(_LOWER_CASE.fullmatch(neighbour))
        return plain and neighbour.lower() != word.lower()

    def assets(self) -> list[Asset]:
        return [Asset(self.vectors, "vectors")]

    def identity(self, device: Device) -> dict[str, Any]:
        return super().identity(device) | {"vectors": self._table().fingerprint}

    def lookup(self, text: Words, place: int) -> Sequence[str]:
        word = text.words[place]
        return self._nearest.get(word if self.faithful else word.lower(), ())

    def generate(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[str]]]:
        worker = self.model_copy(deep=True)
        for start in range(0, len(requests), REQUESTS_AT_ONCE):
            batch = requests[start : start + REQUESTS_AT_ONCE]
            worker.look_up({request.text for request in batch})
            for done, copies in WordEdit.generate(worker, batch, device):
                yield [start + row for row in done], copies

    def look_up(self, texts: set[str]) -> None:
        """Finds the neighbours of all the texts' words at once."""
        words = {word for text in texts for word in self.words(text).words}
        words = words if self.faithful else {word.lower() for word in words}
        found = self._table().stored(sorted(words - self._nearest.keys()), self.wanted() + SPARE)
        for word, near in found.items():
            options = [other.replace("_", " ") for other in near if self.suits(word, other)]
            self._nearest[word] = options[: self.wanted()]

    def _table(self) -> "WordVectors":
        from augbench.engines.neighbours import WordVectors
        from augbench.engines.pretrained import kept

        return kept(WordVectors, self.vectors)


class W2v(NeighbourEdit, SynonymReplacement):
    """Replaces words with their neighbours among word vectors."""

    name: str = "w2v"
    vectors: ModelName = "word2vec-google-news-300"
    #: A replacement is drawn from this many nearest words.
    neighbours: PositiveInt = 5
    resources = ()
    citation = "Kesgin and Amasyali 2024"

    def wanted(self) -> int:
        return self.neighbours
