from augbench.classifiers.base import Classifier
from augbench.common.settings import Settings
from augbench.engines.hardware import Device
from augbench.engines.settings import EncoderSettings, View
from augbench.study.schema import Study
from augbench.text.steps import AnyStep, by_scope
from augbench.transforms.augmenters import AnyAugmenter


class Recipe(Settings):
    """The part of a study that turns one data set's rows into what a classifier reads."""

    augmenter: AnyAugmenter | None = None
    copies: int = 0
    balance: bool = False
    #: The preprocessing that runs inside each fit, and what a fold augmenter's copies get again.
    steps: tuple[AnyStep, ...] = ()
    finish: tuple[AnyStep, ...] = ()
    #: None for a classifier that reads text.
    encoder: EncoderSettings | None = None
    view: View | None = None
    seed: int = 0
    device: Device = "auto"

    @classmethod
    def of(
        cls, study: Study, dataset: str, augmenter: str, vectors: bool, view: View | None = None
    ) -> "Recipe":
        own, method = study.datasets[dataset], study.augmenters_of(dataset)[augmenter]
        row_steps, fold_steps = by_scope(own.preprocessing or [])
        return cls(
            augmenter=method,
            copies=max(study.copies) if method else 0,
            balance=study.balance and method is not None,
            steps=tuple(fold_steps),
            finish=tuple(step for step in row_steps if step.applies_to_copies),
            encoder=own.encoder if vectors else None,
            view=view,
            seed=study.seed,
            device=study.device,
        )

    @classmethod
    def for_classifier(
        cls, study: Study, dataset: str, augmenter: str, model: Classifier
    ) -> "Recipe":
        view = study.views_of(dataset).get(model.view or "")
        view = view and view.model_copy(update={"paired": model.reads == "pairs"})
        return cls.of(study, dataset, augmenter, model.reads == "vectors", view)
