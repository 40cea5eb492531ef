"""A study's arms: its lists crossed, with the controls, less what makes no sense."""

from dataclasses import replace
from itertools import product

from augbench.classifiers import AnyClassifier
from augbench.classifiers.base import Classifier, SteppedClassifier
from augbench.classifiers.mlp import Mlp
from augbench.classifiers.sequences import Schedule
from augbench.classifiers.tuned_blend import averages
from augbench.common.errors import some
from augbench.common.settings import Settings
from augbench.study.arms import Arm
from augbench.study.schema import Study
from augbench.transforms import AddRows, AnyTransform, Augment, BestOfOthers, LossFilter
from augbench.transforms.augmenters.base import Augmenter


class Grid(Settings):
    """The arms of one classifier and augmenter. One job fits them, from one pool of rows."""

    classifier: AnyClassifier
    pipelines: list[tuple[AnyTransform, ...]]
    schedules: list[Schedule]
    #: A mean of this classifier and another. It is fitted in its place, and yields them both.
    average: AnyClassifier | None = None

    def arms(self) -> list[Arm]:
        return [Arm(self.classifier, *own) for own in product(self.pipelines, self.schedules)]

    def as_fitted(self, arm: Arm) -> Arm:
        return replace(arm, classifier=self.average or self.classifier)

    @property
    def first(self) -> Arm:
        return Arm(self.classifier, self.pipelines[0], self.schedules[0])

    @property
    def job(self) -> dict[str, str]:
        """The wildcards that name its files."""
        return {"classifier": self.classifier.id, "augmenter": self.first.columns.augmenter}


def grids(study: Study, dataset: str) -> list[Grid]:
    """A data set's training jobs."""
    found, following = [], []
    for model in study.classifiers_of(dataset).values():
        follows, plain = _follows_others(study, model), [Schedule()]
        stepped = isinstance(model, SteppedClassifier) and not follows
        schedules = _schedules(study) if stepped else plain
        curricula = [own for own in schedules if own.order.is_curriculum]
        found.append(Grid(classifier=model, pipelines=[()], schedules=plain + curricula))
        if _reads_supplied(study, dataset, model):
            continue
        if follows:
            following.append(Grid(classifier=model, pipelines=[(BestOfOthers(),)], schedules=plain))
            continue
        found += [
            Grid(classifier=model, pipelines=_pipelines(study, method), schedules=schedules)
            for method in study.augmenters_of(dataset).values()
            if _can_read(model, method)
        ]
    means = averages(list(study.classifiers_of(dataset).values()))
    return [
        grid.model_copy(update={"average": means.get(grid.classifier.id)})
        for grid in found + following * bool(guides(found))
    ]


def guides(among: list[Grid]) -> list[Grid]:
    return [grid for grid in among if grid.first.can_guide]


def _pipelines(study: Study, method: Augmenter) -> list[tuple[AnyTransform, ...]]:
    if method.makes == "rows":
        return [(AddRows(method=method),)]
    shares = [1.0] if method.is_control else study.keep
    return [
        (
            Augment(method=method, copies=copies, balance=study.balance),
            *[LossFilter(keep=keep)] * (keep < 1),
        )
        for copies, keep in product(study.copies, shares)
    ]


def _schedules(study: Study) -> list[Schedule]:
    """Plain training leaves the curriculum's settings out, so that a change refits nothing."""
    plain = (Schedule(sequence=name) for name in study.sequences)
    settings = {"curriculum": study.curriculum}
    return [own if own.is_plain else own.model_copy(update=settings) for own in plain]


def _can_read(model: Classifier, method: Augmenter) -> bool:
    return method.makes != "vectors" or model.reads == "vectors"


def _follows_others(study: Study, model: Classifier) -> bool:
    """With no other classifier to follow, it tries every arm."""
    return model.follows_others and not all(own.follows_others for own in study.classifiers)


def _reads_supplied(study: Study, dataset: str, model: Classifier) -> bool:
    return model.view in study.datasets[dataset].translations


def left_out(study: Study, dataset: str) -> list[str]:
    notes = []
    if study.datasets[dataset].unlabelled and not study.reads_unlabelled(dataset):
        notes.append("The `unlabelled` file is not used. Add `self_training` to the augmenters.")
    audited = (isinstance(own, Mlp) and own.budget == "epochs" for own in study.classifiers)
    if study.design(dataset).epoch_audit and not any(audited):
        notes.append("Left out the epoch audit, which needs `{name: mlp, budget: epochs}`.")
    ordered = [own.sequence for own in _schedules(study) if not own.is_plain]
    for name, model in study.classifiers_of().items():
        if _follows_others(study, model):
            continue
        if unusable := [method.id for method in study.augmenters if not _can_read(model, method)]:
            notes.append(f"Left out {some(unusable)} with {name}, which reads text, not vectors.")
        if study.augmenters and _reads_supplied(study, dataset, model):
            notes.append(
                f"Left out the augmenters with {name}: copies have no supplied translation."
            )
        if ordered and not isinstance(model, SteppedClassifier):
            notes.append(f"Left out {some(ordered, 9)} with {name}, which does not train by steps.")
    return notes
