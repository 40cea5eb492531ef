from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import regex
from pydantic import PositiveInt, PrivateAttr

from augbench.augmenters.base import Asset, Request
from augbench.augmenters.eda import SynonymReplacement
from augbench.engines.hardware import Device
from augbench.engines.settings import ModelName

if TYPE_CHECKING:
    from augbench.engines.neighbours import WordVectors

REQUESTS_AT_ONCE = 3000
# Neighbours fetched beyond those wanted, as case variants and codes are passed over.
SPARE = 10


@lru_cache(maxsize=1)
def _vectors(name: str, fingerprint: object) -> "WordVectors":
    from augbench.engines.neighbours import WordVectors

    return WordVectors(name)


class W2v(SynonymReplacement):
    """Replaces words with their neighbours among word vectors."""

    name: str = "w2v"
    #: A name of gensim's downloader or of the catalogue, or a word2vec or GloVe file.
    vectors: ModelName = "word2vec-google-news-300"
    #: A replacement is drawn from this many nearest words.
    neighbours: PositiveInt = 5
    resources = ()
    citation = "Kesgin and Amasyali 2024"

    _nearest: dict[str, list[str]] = PrivateAttr(default_factory=dict)

    def assets(self) -> list[Asset]:
        return [Asset(self.vectors, "vectors")]

    def identity(self, device: Device) -> dict[str, Any]:
        return super().identity(device) | {"vectors": self._table().fingerprint}

    def lookup(self, word: str) -> Sequence[str]:
        return self._nearest.get(word if self.faithful else word.lower(), ())

    def generate(
        self, requests: Sequence[Request], device: Device
    ) -> Iterator[tuple[Sequence[int], Sequence[str]]]:
        worker = self.model_copy(deep=True)
        for start in range(0, len(requests), REQUESTS_AT_ONCE):
            batch = requests[start : start + REQUESTS_AT_ONCE]
            worker.look_up({request.text for request in batch})
            for done, copies in SynonymReplacement.generate(worker, batch, device):
                yield [start + row for row in done], copies

    def look_up(self, texts: set[str]) -> None:
        """Finds the neighbours of all the texts' words at once."""
        words = {word for text in texts for word in self.words(text).words}
        words = words if self.faithful else {word.lower() for word in words}
        found = self._table().nearest(sorted(words - self._nearest.keys()), self.neighbours + SPARE)
        for word, near in found.items():
            options = [other.replace("_", " ") for other in near if other.lower() != word.lower()]
            if not self.faithful:
                # Neither names nor codes.
                options = [other for other in options if regex.fullmatch(r"[\p{Ll} -]+", other)]
            self._nearest[word] = options[: self.neighbours]

    def _table(self) -> "WordVectors":
        from augbench.downloads.models import local_fingerprint

        return _vectors(self.vectors, local_fingerprint(self.vectors))
