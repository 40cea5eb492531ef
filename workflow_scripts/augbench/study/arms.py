"""A study's arms: its lists crossed, with the controls, less what makes no sense."""

from itertools import product
from typing import NamedTuple

from augbench.classifiers.base import SteppedClassifier
from augbench.classifiers.consensus import CONTROLS
from augbench.classifiers.sequences import SEQUENCES
from augbench.common.errors import some
from augbench.study.schema import BEST_ARM, NONE, TWICE_REAL, Study
from augbench.transforms.augmenters.duplicate import CLASS_WEIGHTS, DUPLICATE

VANILLA = "vanilla"


class Arm(NamedTuple):
    classifier: str
    augmenter: str = NONE
    copies: int = 0
    keep: float = 1.0
    sequence: str = VANILLA

    @property
    def baseline(self) -> "Arm":
        return Arm(self.classifier)

    @property
    def is_control(self) -> bool:
        return self.augmenter in (NONE, TWICE_REAL, DUPLICATE, CLASS_WEIGHTS, *CONTROLS)

    @property
    def can_be_exported(self) -> bool:
        return self.augmenter in (NONE, CLASS_WEIGHTS) or not self.is_control

    @property
    def needs_real_scorer(self) -> bool:
        by_sequence = SEQUENCES[self.sequence].scorer == "real"
        return self.augmenter != NONE and (self.keep < 1 or by_sequence)


def arms_of(study: Study, classifier: str, augmenter: str) -> list[Arm]:
    """The arms that one training job holds. Empty if the pair makes no sense."""
    if augmenter == BEST_ARM:
        return [Arm(classifier, BEST_ARM)]
    model, method = study.classifiers_of()[classifier], study.augmenters_of()[augmenter]
    if follows_others(study, classifier):
        return [] if method else [Arm(classifier)]
    sequences = study.sequences if isinstance(model, SteppedClassifier) else []
    if method is None:
        curricula = [name for name in sequences if SEQUENCES[name].is_curriculum]
        return [Arm(classifier, sequence=name) for name in (VANILLA, *curricula)]
    if method.makes == "vectors" and model.reads != "vectors":
        return []
    shares = [1.0] if method.name == DUPLICATE else study.keep
    crossed = product(study.copies, shares, sequences or [VANILLA])
    return [Arm(classifier, augmenter, *combination) for combination in crossed]


def trainings(study: Study, dataset: str) -> list[tuple[str, str]]:
    """A data set's training jobs, as classifier and augmenter."""
    followers = [name for name in study.classifiers_of() if follows_others(study, name)]
    best = [(name, BEST_ARM) for name in followers if not _reads_supplied(study, dataset, name)]
    return _crossed(study, dataset) + best * bool(guides(study, dataset))


def follows_others(study: Study, classifier: str) -> bool:
    """With no other classifier to follow, it tries every arm."""
    following = [model.id for model in study.classifiers if model.follows_others]
    return classifier in following and len(following) < len(study.classifiers)


def guides(study: Study, dataset: str) -> list[tuple[str, str]]:
    """The jobs whose arms such a classifier may take: those that make text, and no controls."""
    methods, models = study.augmenters_of(dataset), study.classifiers_of()
    return [
        (classifier, augmenter)
        for classifier, augmenter in _crossed(study, dataset)
        if (method := methods[augmenter])
        and method.makes == "text"
        and Arm(classifier, augmenter).can_be_exported
        and not models[classifier].repeats
    ]


def _crossed(study: Study, dataset: str) -> list[tuple[str, str]]:
    pairs = product(study.classifiers_of(dataset), study.augmenters_of(dataset))
    return [
        (classifier, augmenter)
        for classifier, augmenter in pairs
        if arms_of(study, classifier, augmenter)
        and (augmenter == NONE or not _reads_supplied(study, dataset, classifier))
    ]


def _reads_supplied(study: Study, dataset: str, classifier: str) -> bool:
    return study.classifiers_of()[classifier].view in study.datasets[dataset].translations


def left_out(study: Study, dataset: str) -> list[str]:
    notes = []
    ordered = [name for name in study.sequences if name != VANILLA]
    for name, model in study.classifiers_of().items():
        if follows_others(study, name):
            continue
        if unusable := [a.id for a in study.augmenters if not arms_of(study, name, a.id)]:
            notes.append(f"Left out {some(unusable)} with {name}, which reads text, not vectors.")
        if study.augmenters and _reads_supplied(study, dataset, name):
            notes.append(
                f"Left out the augmenters with {name}: copies have no supplied translation."
            )
        if ordered and not isinstance(model, SteppedClassifier):
            notes.append(f"Left out {some(ordered, 9)} with {name}, which does not train by steps.")
    return notes
