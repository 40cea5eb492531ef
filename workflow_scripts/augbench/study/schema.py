"""The study file's keys, types and defaults."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, field_validator

from augbench.classifiers import CLASSIFIERS, AnyClassifier
from augbench.classifiers.base import Classifier
from augbench.classifiers.blend import Blend
from augbench.classifiers.sequences import SEQUENCES, Curriculum
from augbench.common.errors import unknown
from augbench.common.settings import ClassName, LanguageCode, Name, Pattern, Settings
from augbench.corpus.labels import Metric
from augbench.corpus.settings import Evaluation, Opposites, Origin
from augbench.engines.hardware import Device
from augbench.engines.settings import EncoderSettings, Language, Translation, View, opus_model
from augbench.study.arms import NONE, Export
from augbench.text.steps import AnyStep
from augbench.transforms import BestOfOthers, TwiceReal
from augbench.transforms.augmenters import AnyAugmenter
from augbench.transforms.augmenters.base import Augmenter
from augbench.transforms.augmenters.duplicate import Duplicate, control_for
from augbench.transforms.augmenters.names import Names
from augbench.transforms.augmenters.reversal import Reversal
from augbench.transforms.augmenters.self_training import SelfTraining
from augbench.transforms.balancing import MAX_COPIES


def _known_sequence(name: str) -> str:
    if name not in SEQUENCES:
        raise ValueError(unknown("sequence", name, SEQUENCES))
    return name


def _repeated(names: Iterable[object]) -> list[object]:
    return [name for name, count in Counter(names).items() if count > 1]


def _swept(item: Any) -> list[Any]:
    """A list of `flipped` shares stands for an augmenter with each."""
    if not isinstance(item, dict) or not isinstance(item.get("flipped"), list):
        return [item]
    stem = item.get("id", item.get("name"))
    return [item | {"flipped": share, "id": f"{stem}_{share}"} for share in item["flipped"]]


class Dataset(Origin):
    #: The catalogue's entry, if there is no `path`. By default the data set's own name.
    catalog: str | None = None
    #: Pairs of labels for `antonym` and `negation`, as in `{joy: sadness}`.
    opposites: Opposites = ()
    #: What each class means, for `names`, as in `{acc: "cannot log in, password"}`.
    descriptions: dict[ClassName, str] = Field(default_factory=dict)
    #: The ids of those of the study's augmenters that apply to this data set. By default all.
    augmenters: list[str] | None = None
    #: Replaces the study's.
    preprocessing: list[AnyStep] | None = None
    #: Replaces the study's.
    encoder: EncoderSettings | None = None
    #: Replaces the study's.
    evaluation: Evaluation | None = None


class Study(Settings):
    #: Each data set's name, with its keys.
    datasets: dict[Name, Annotated[Dataset, BeforeValidator(lambda given: given or {})]] = Field(
        min_length=1
    )
    #: Steps, in order, by name or with settings.
    preprocessing: list[AnyStep] = Field(default_factory=list)
    #: By name, by a plug-in's file or with settings. An `id` tells two of one name apart.
    augmenters: list[AnyAugmenter] = Field(["aeda", "sr", "rd"], validate_default=True)
    #: Regular expressions that no augmenter may edit.
    protect: list[Pattern] = Field(default_factory=list)
    #: Artificial rows per real row.
    copies: list[Annotated[int, Field(ge=1, le=MAX_COPIES)]] = Field([3], min_length=1)
    #: Gives the same number of copies in all to the rare classes first.
    balance: bool = False
    #: The share of artificial rows that the loss filter keeps.
    keep: list[Annotated[float, Field(gt=0, le=1)]] = Field([1.0], min_length=1)
    #: The orders in which rows are trained on.
    sequences: list[Annotated[str, AfterValidator(_known_sequence)]] = Field(
        ["vanilla"], min_length=1
    )
    #: The sequences' settings.
    curriculum: Curriculum = Field(default_factory=Curriculum)
    #: By name or with settings, as the augmenters are. Beside `blend`, `tuned` brings their mean.
    classifiers: list[AnyClassifier] = Field(
        ["tfidf", "linear", "mlp"], min_length=1, validate_default=True
    )
    #: A hub name, `name@revision` or a folder, or its keys.
    encoder: EncoderSettings = Field(default_factory=EncoderSettings)
    #: Each language's word vectors, and the translator for a classifier's `view` of it.
    languages: dict[LanguageCode, Language] = Field(default_factory=dict)
    #: How the rows are split.
    evaluation: Evaluation = Field(default_factory=Evaluation)
    #: `micro_f1` and `label_accuracy` mean accuracy unless the data is multi-label. `auto` is micro
    #: F1 for multi-label data, else macro F1 if the largest class is over 3 times the smallest,
    #: else accuracy.
    metric: Literal["auto", Metric] = "auto"
    #: For multi-label data, the probability from which a label counts. If unset, each fit takes the
    #: one from 0.1 to 0.7 with the best micro F1 on its validation rows, or else 0.5.
    threshold: float | None = Field(None, gt=0, lt=1)
    #: A gain that is surely smaller than this fraction is `no useful gain`.
    useful_gain: float = Field(0.02, gt=0, lt=1)
    #: Overrules the automatic choice of the model, as in `{classifier: blend, augmenter: typos}`.
    export: Export = Field(default_factory=Export)
    #: Whether the best plain classifier is also fitted on a quarter and half of the rows.
    learning_curve: bool = True
    #: It is chosen inside each job.
    device: Device = "auto"
    #: About how many copies one job makes with a model. More are split over several jobs.
    shard_size: PositiveInt = 20_000
    #: For samples, splits, copies and weights.
    seed: int = 0
    #: `augbench run --out DIR` replaces it with `DIR/results`.
    output: Path = Path("results")
    #: Adds a paper's tables to the report, with the published figures beside ours. It takes the
    #: name of the paper's preset.
    paper: str | None = None
    #: Filled in on loading: why each data set that only its user can supply is left out.
    missing: list[str] = Field(default_factory=list)

    @field_validator(
        *("preprocessing", "augmenters", "protect", "copies", "keep", "sequences", "classifiers"),
        mode="before",
    )
    @classmethod
    def _one_is_a_list(cls, given: Any) -> Any:
        listed = [] if given is None else given if isinstance(given, list) else [given]
        return [one for item in listed for one in _swept(item)]

    @field_validator("copies", "keep", "sequences")
    @classmethod
    def _each_once(cls, values: list) -> list:
        return list(dict.fromkeys(values))

    @field_validator("augmenters")
    @classmethod
    def _distinct_ids(cls, augmenters: list[Augmenter]) -> list[Augmenter]:
        # Case is ignored, as some file systems ignore it.
        others = [a for a in augmenters if a != Duplicate()]
        reserved = [NONE, TwiceReal().name, BestOfOthers().name]
        reserved += [control_for(balance).id for balance in (False, True)]
        reserved += [name for model in CLASSIFIERS.values() for name in model.ablations]
        if taken := _repeated([*reserved, *(a.id.lower() for a in others)]):
            raise ValueError(
                f"the id {taken[0]!r} is taken. Give each augmenter an `id` of its own."
            )
        return others

    @field_validator("classifiers")
    @classmethod
    def _distinct_classifiers(cls, classifiers: list[Classifier]) -> list[Classifier]:
        if twice := _repeated(classifier.id.lower() for classifier in classifiers):
            raise ValueError(f"{twice[0]!r} is listed twice. Give each an `id` of its own.")
        return classifiers

    @property
    def scores_by_baseline(self) -> bool:
        return min(self.keep) < 1 or any(SEQUENCES[own].scorer == "real" for own in self.sequences)

    def design(self, dataset: str) -> Evaluation:
        return self.datasets[dataset].evaluation or self.evaluation

    def augmenters_of(self, dataset: str | None = None) -> dict[str, Augmenter]:
        """By id, the control first. A data set's are those that it takes, told what it knows."""
        own = self.datasets[dataset] if dataset else Dataset()
        methods = [
            self._informed(method, own, dataset)
            for method in self.augmenters
            if own.augmenters is None or method.id in own.augmenters
        ]
        copying = [method for method in methods if method.makes != "rows"]
        controls = [control_for(self.balance)] if copying or self.balance else []
        return {method.id: method for method in controls + methods}

    def reads_unlabelled(self, dataset: str | None = None) -> bool:
        return any(isinstance(own, SelfTraining) for own in self.augmenters_of(dataset).values())

    def _informed(self, method: Augmenter, own: Dataset, dataset: str | None) -> Augmenter:
        known: dict[str, Any] = {}
        if isinstance(method, Reversal):
            known["opposites"] = method.opposites or own.opposites
        if isinstance(method, Names):
            known["descriptions"] = own.descriptions | method.descriptions
        if isinstance(method, SelfTraining):
            blends = (model for model in self.classifiers if isinstance(model, Blend))
            teacher = method.teacher or next(blends, Blend())
            known["teacher"] = teacher.with_encoder(
                own.encoder or self.encoder, self.language_of(dataset)
            )
        return method.model_copy(update=known) if known else method

    def classifiers_of(self, dataset: str | None = None) -> dict[str, Classifier]:
        """By id. A data set's have the word vectors of its language."""
        source = self.language_of(dataset)
        encoder = (dataset and self.datasets[dataset].encoder) or self.encoder
        return {
            model.id: model.with_encoder(encoder, source).in_languages(
                [self.languages.get(code, Language()).vectors for code in model.languages(source)]
            )
            for model in self.classifiers
        }

    def language_of(self, dataset: str | None) -> str:
        """The plan is made before any file is read, so it assumes English unless told."""
        return (dataset and self.datasets[dataset].language) or "en"

    def views_of(self, dataset: str) -> dict[str, View]:
        source, views = self.language_of(dataset), {}
        for target in filter(None, (model.view for model in self.classifiers)):
            how = self.languages.get(target, Language())
            usual = how.translator or opus_model(source, target)
            views[target] = View(
                **how.model_dump(include=set(Translation.model_fields) - {"translator"}),
                translator=None if target in self.datasets[dataset].translations else usual,
                source=source,
                target=target,
            )
        return views
