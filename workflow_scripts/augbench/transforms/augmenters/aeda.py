from random import Random

from pydantic import Field

from augbench.transforms.augmenters.edits import WordEdit
from augbench.transforms.augmenters.words import Words


class Aeda(WordEdit):
    """Inserts punctuation marks between words."""

    name: str = "aeda"
    #: A text of L words gets from 1 to floor(rate * L + 1) marks.
    rate: float = Field(0.3, ge=0, le=1)
    marks: str = Field(".,!?;:", min_length=1)
    citation = "Karimi, Rossi and Prati 2021"

    def edit(self, text: Words, rng: Random) -> str:
        openings = text.openings()
        count = rng.randint(1, int(self.rate * text.length + 1)) if self.rate else 0
        chosen = rng.sample(openings, min(count, len(openings)))
        return text.inserted({place: rng.choice(self.marks) for place in chosen})
