"""An exported model's model.json."""

from typing import Any

from pydantic import BaseModel

from augbench import __version__
from augbench.classifiers import AnyClassifier
from augbench.corpus.label_cells import LabelType
from augbench.corpus.settings import Column
from augbench.engines.settings import EncoderSettings, View
from augbench.experiment.analysis.acceptance import Level
from augbench.export.runtime import FORMAT, HEADS, encoders_in
from augbench.text.rewriting import REWRITES
from augbench.text.steps import AnyStep

TRANSLATOR = "translator"


class Card(BaseModel):
    format: int = FORMAT
    augbench: str = __version__
    classes: list[str]
    #: The probability from which a label counts. None with one label a row.
    threshold: float | None = None
    #: What each class's odds are multiplied by before a label is chosen.
    boosts: list[float] | None = None
    #: What `classes` are turned into.
    label_type: LabelType = "str"
    classifier: AnyClassifier
    #: As fitted.
    preprocessing: list[AnyStep]
    #: `model` says where the copy in the folder `encoder` came from.
    encoder: EncoderSettings | None
    #: Likewise in `encoder1`, `encoder2` and so on, for a classifier that reads the texts too.
    encoders: tuple[EncoderSettings, ...] = ()
    #: Likewise `translator`. Without one, the translations come from `view_column`.
    view: View | None = None
    view_column: Column | None = None
    #: Where `augbench predict` looks first.
    text_column: Column | list[Column]
    #: For the reader: the arm, the rows and the expected score.
    training: dict[str, Any]
    #: The encoders' folders that have a converted copy under `ready`.
    ready: list[str] = []
    #: The factor on the logits that calibrates them. `threshold` and `boosts` apply after it.
    sharpness: float = 1.0
    #: None in a model of an earlier format.
    levels: list[Level] | None = None
    #: `familiarity.nearness` reads the vectors of so many of the first encoders.
    frozen_encoders: int = 0

    @property
    def has_plain_steps(self) -> bool:
        """Telling the languages of a mixed data set apart needs a model of its own."""
        steps = self.preprocessing
        return all(own.name in REWRITES and not dict(own).get("english_only") for own in steps)

    @property
    def is_light(self) -> bool:
        """Whether it predicts without augbench."""
        is_ready = len(self.ready) == len(encoders_in(dict(self)))
        return self.classifier.name in HEADS and not self.view and is_ready and self.has_plain_steps
