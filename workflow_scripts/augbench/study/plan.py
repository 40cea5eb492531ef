"""Each job's spec: all that decides its output, and no more.

Snakemake reruns a job when its spec changes. It would miss edited code, and a changed file
with an older time stamp, so their digests are in the spec too.
"""

import json
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from augbench import paths
from augbench.classifiers.textcnn import TextCnn
from augbench.classifiers.tuned import Tuned
from augbench.corpus.settings import FILES, Origin
from augbench.corpus.steps import by_scope
from augbench.downloads.catalog import catalog
from augbench.downloads.fetch import supplied_checksums
from augbench.downloads.models import local_fingerprint
from augbench.hashing import digest, file_sha256, files_digest
from augbench.settings import Asset, Method
from augbench.study import layout
from augbench.study.arms import arms_of, guides, trainings
from augbench.study.recipe import Recipe
from augbench.study.schema import BEST_ARM, NONE, Study

Spec = dict[str, Any]
#: A job's wildcards.
Job = dict[str, str]


@cache
def _code_digest(with_report: bool) -> str:
    files = [file for file in paths.PACKAGE.rglob("*.*") if file.suffix in (".py", ".html", ".css")]
    used = [
        file
        for file in files
        if with_report or "report" not in file.relative_to(paths.PACKAGE).parts
    ]
    return files_digest(paths.PACKAGE, used)


def model_key(name: str) -> str:
    """A model's name as a file name."""
    return re.sub(r"[^A-Za-z0-9.-]+", "_", Path(name).name)[:60] + "-" + digest(name)[:6]


class Plan:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.augmenters = {name: study.augmenters_of(name) for name in study.datasets}
        self.classifiers = {name: study.classifiers_of(name) for name in study.datasets}
        assets = [asset for augmenter in study.augmenters for asset in augmenter.assets()]
        assets += [Asset(own.encoder.model) for own in study.datasets.values() if own.encoder]
        self.views = {name: study.views_of(name) for name in study.datasets}
        for name in study.datasets:
            assets += [
                asset for model in self.classifiers[name].values() for asset in model.assets()
            ]
            assets += [Asset(v.translator) for v in self.views[name].values() if v.translator]
        self.assets = {model_key(asset.name): asset for asset in assets}

    def spec(self, stage: str) -> Callable[[Any], str]:
        """A function of a rule's wildcards that gives the job's spec as JSON."""

        def as_json(wildcards: Any) -> str:
            job = dict(wildcards.items())
            spec = {"stage": stage, "job": job, "code": _code_digest(stage == "report")}
            spec |= getattr(self, f"_{stage}")(**job)
            return json.dumps(to_jsonable_python(spec))

        return as_json

    # The study's jobs.

    def jobs(self, stage: str, dataset: str) -> list[Job]:
        own = {"dataset": dataset}
        if stage == "augment":
            makers = [a for a in self.augmenters[dataset].values() if a and a.makes == "text"]
            return [own | {"augmenter": maker.id} for maker in makers]
        if stage == "encode":
            models, fits = self.classifiers[dataset], self.jobs("train", dataset)
            ids = {fit["augmenter"] for fit in fits if models[fit["classifier"]].reads == "vectors"}
            return [own | {"augmenter": augmenter} for augmenter in sorted(ids)]
        if stage == "translate":
            models, fits = self.classifiers[dataset], self.jobs("train", dataset)
            views = {(models[fit["classifier"]].view or "", fit["augmenter"]) for fit in fits}
            return [
                own | {"language": view, "augmenter": a}
                for view, a in sorted(views)
                if view and a != BEST_ARM
            ]
        if stage == "audit" and not self.study.design(dataset).leak_audit:
            return []
        if stage in ("train", "audit"):
            pairs = trainings(self.study, dataset)
            pairs = [pair for pair in pairs if stage == "train" or pair[1] != BEST_ARM]
            return [own | {"classifier": c, "augmenter": a} for c, a in pairs]
        return [own]

    def files(self, stage: str, template: str) -> list[str]:
        """The template for each of a stage's jobs."""
        jobs = (job for dataset in self.study.datasets for job in self.jobs(stage, dataset))
        return [template.format_map(job) for job in jobs]

    def files_of_dataset(self, stage: str, template: str) -> Callable[[Any], list[str]]:
        return lambda own: [template.format_map(job) for job in self.jobs(stage, own.dataset)]

    def receipts(self) -> list[str]:
        """Those of all jobs from reading to the export."""
        stages = (stage for stage, job in layout.JOBS.items() if "{dataset}" in job)
        return [file for stage in stages for file in self.files(stage, layout.RECEIPT[stage])]

    # What jobs wait for, where that depends on the study.

    def downloads_to_read(self, wildcards: Any) -> list[str]:
        entry = self.study.datasets[wildcards.dataset].catalog
        return [layout.RECEIPT["download"].format(entry=entry)] if entry else []

    def downloads_to_preprocess(self, wildcards: Any) -> list[str]:
        return self._downloads(self.study.datasets[wildcards.dataset].preprocessing or [])

    def downloads_to_augment(self, wildcards: Any) -> list[str]:
        augmenter = self.augmenters[wildcards.dataset][wildcards.augmenter]
        return self._downloads([augmenter] if augmenter else [])

    def augments_with_model(self, wildcards: Any) -> bool:
        augmenter = self.augmenters[wildcards.dataset][wildcards.augmenter]
        return bool(augmenter and augmenter.assets())

    def copies(self, wildcards: Any) -> list[str]:
        augmenter = self.augmenters[wildcards.dataset][wildcards.augmenter]
        makes_text = augmenter and augmenter.makes == "text"
        return [layout.AUGMENTED.format_map(wildcards)] if makes_text else []

    def before_encoding(self, wildcards: Any) -> list[str]:
        if wildcards.augmenter != NONE:
            return [layout.RECEIPT["encode"].format(dataset=wildcards.dataset, augmenter=NONE)]
        encoder = self.study.datasets[wildcards.dataset].encoder
        return self._models([Asset(encoder.model)] if encoder else [])

    def before_training(self, wildcards: Any) -> list[str]:
        model = self.classifiers[wildcards.dataset][wildcards.classifier]
        stages = ["encode"] * (model.reads == "vectors") + ["translate"] * bool(model.view)
        job = {"augmenter": NONE, "language": model.view, **wildcards}
        return [layout.RECEIPT[stage].format_map(job) for stage in stages] + self._downloads(
            [model]
        )

    def before_best_arm(self, wildcards: Any) -> list[str]:
        """It runs beside the plain fits, unless it may need them as scorers."""
        own, jobs = wildcards.dataset, guides(self.study, wildcards.dataset)
        files = [layout.OUTCOMES.format(dataset=own, classifier=c, augmenter=a) for c, a in jobs]
        scorers = [layout.SCORERS.format_map(wildcards)] * self.study.scores_by_baseline
        return files + scorers + self.before_training(wildcards)

    def tunes(self, wildcards: Any) -> bool:
        """Whether the job's classifier, or else any of its data set's, gains from threads."""
        models = self.classifiers[wildcards.dataset]
        names = [wildcards.classifier] if "classifier" in dict(wildcards.items()) else models
        return any(isinstance(models[name], Tuned) for name in names)

    def downloads_to_translate(self, wildcards: Any) -> list[str]:
        translator = self.views[wildcards.dataset][wildcards.language].translator
        return self._models([Asset(translator)] if translator else [])

    def _downloads(self, methods: Iterable[Method]) -> list[str]:
        entries = sorted({entry for method in methods for entry in method.resources})
        files = [layout.RECEIPT["download"].format(entry=entry) for entry in entries]
        return files + self._models(asset for method in methods for asset in method.assets())

    def _models(self, assets: Iterable[Asset]) -> list[str]:
        return [layout.RECEIPT["download_model"].format(model=model_key(a.name)) for a in assets]

    # The specs. `settings` are the stage's arguments, beside its wildcards.

    def _download(self, entry: str) -> Spec:
        return {"settings": {}, "files": catalog()[entry].files | supplied_checksums(entry)}

    def _download_model(self, model: str) -> Spec:
        asset = self.assets[model]
        return {"settings": asset._asdict(), "files": local_fingerprint(asset.name)}

    def _read(self, dataset: str) -> Spec:
        own = self.study.datasets[dataset]
        settings = {
            "origin": own.model_dump(include=set(Origin.model_fields)),
            "entry": own.catalog,
            "evaluation": self.study.design(dataset).model_dump(exclude={"leak_audit"}),
            "seed": self.study.seed,
        }
        files = [] if own.catalog else filter(None, (getattr(own, key) for key in FILES))
        return {"settings": settings, "files": [file_sha256(file) for file in files]}

    def _preprocess(self, dataset: str) -> Spec:
        steps = self.study.datasets[dataset].preprocessing or []
        return {"settings": {"steps": by_scope(steps)[0]}}

    def _augment(self, dataset: str, augmenter: str) -> Spec:
        method, design = self.augmenters[dataset][augmenter], self.study.design(dataset)
        steps = self.study.datasets[dataset].preprocessing or []
        settings = {
            "method": method,
            "copies": max(self.study.copies),
            "balance": self.study.balance,
            "steps": steps if method and method.scope == "fold" else by_scope(steps)[0],
            # With several folds, every test row is another fold's training row.
            "test_rows_too": design.leak_audit and design.splits_a_repeat == 1,
            "seed": self.study.seed,
            "device": self.study.device,
        }
        return {"settings": settings}

    def _encode(self, dataset: str, augmenter: str) -> Spec:
        return {"settings": {"recipe": Recipe.of(self.study, dataset, augmenter, vectors=True)}}

    def _translate(self, dataset: str, language: str, augmenter: str = NONE) -> Spec:
        recipe = Recipe.of(self.study, dataset, augmenter, False, self.views[dataset][language])
        if augmenter == NONE:
            recipe = Recipe(view=recipe.view, device=recipe.device)
        return {"settings": {"recipe": recipe}}

    def _audit(self, dataset: str, classifier: str, augmenter: str) -> Spec:
        model = self.classifiers[dataset][classifier]
        settings = {
            "recipe": Recipe.for_classifier(self.study, dataset, augmenter, model),
            "model": model,
            "arms": arms_of(self.study, classifier, augmenter),
            "curriculum": self.study.curriculum,
            "threshold": self.study.threshold,
        }
        return {"settings": settings}

    def _train(self, dataset: str, classifier: str, augmenter: str = NONE) -> Spec:
        # From the lists alone, so that adding an augmenter leaves the baseline's spec as it is.
        scored = self.study.scores_by_baseline
        settings = self._audit(dataset, classifier, augmenter)["settings"]
        # Word vectors were chosen for a language that only reading the data can confirm.
        source = self.study.language_of(dataset)
        chosen = isinstance(settings["model"], TextCnn) and self.study.languages
        return {"settings": settings | {"scorers": scored, "language": source if chosen else None}}

    def _train_best(self, dataset: str, classifier: str) -> Spec:
        unused = {"output", "useful_gain", "learning_curve", "paper", "missing", "datasets"}
        own = {"datasets": {dataset: self.study.datasets[dataset]}}
        return {"settings": {"study": self.study.model_dump(exclude=unused) | own}}

    def _whole_study(self, dataset: str | None = None) -> Spec:
        return {"settings": {"study": self.study.model_dump(exclude={"output"})}}

    _aggregate = _advise = _export = _report = _whole_study
