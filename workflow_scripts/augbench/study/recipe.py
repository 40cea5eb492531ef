from augbench.classifiers.base import Classifier
from augbench.common.settings import Settings
from augbench.engines.hardware import Device
from augbench.engines.settings import EncoderSettings, View
from augbench.study.schema import Study
from augbench.text.steps import AnyStep


class Recipe(Settings):
    """The part of a study that turns one data set's texts into what a classifier reads."""

    steps: tuple[AnyStep, ...] = ()
    #: None for a classifier that reads text.
    encoder: EncoderSettings | None = None
    #: For one that reads both.
    encoders: tuple[EncoderSettings, ...] = ()
    view: View | None = None
    seed: int = 0
    device: Device = "auto"

    @classmethod
    def of(cls, study: Study, dataset: str, vectors: bool, view: View | None = None) -> "Recipe":
        own = study.datasets[dataset]
        steps, encoder = tuple(own.preprocessing or ()), own.encoder if vectors else None
        return cls(steps=steps, encoder=encoder, view=view, seed=study.seed, device=study.device)

    @classmethod
    def for_classifier(cls, study: Study, dataset: str, model: Classifier) -> "Recipe":
        view = study.views_of(dataset).get(model.view or "")
        view = view and view.model_copy(update={"paired": model.reads == "pairs"})
        recipe = cls.of(study, dataset, model.reads == "vectors", view)
        return recipe.model_copy(update={"encoders": model.frozen_encoders()})
