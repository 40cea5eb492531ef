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
from augbench.augmenters.base import Asset
from augbench.corpus.settings import Origin
from augbench.corpus.steps import by_scope
from augbench.downloads.catalog import catalog
from augbench.downloads.models import local_fingerprint
from augbench.hashing import digest, file_sha256, files_digest
from augbench.settings import Method
from augbench.study import layout
from augbench.study.arms import arms_of, trainings
from augbench.study.recipe import Recipe
from augbench.study.schema import NONE, Study

Spec = dict[str, Any]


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
        self.augmenters = study.augmenters_by_id()
        self.classifiers = study.classifiers_by_name()
        self.trainings = trainings(study)
        assets = [asset for augmenter in study.augmenters for asset in augmenter.assets()]
        assets += [Asset(own.encoder.model) for own in study.datasets.values() if own.encoder]
        self.assets = {model_key(asset.name): asset for asset in assets}

    def spec(self, stage: str) -> Callable[[Any], str]:
        """A function of a rule's wildcards that gives the job's spec as JSON."""

        def as_json(wildcards: Any) -> str:
            job = dict(wildcards.items())
            spec = {"stage": stage, "job": job, "code": _code_digest(stage == "report")}
            spec |= getattr(self, f"_{stage}")(**job)
            return json.dumps(to_jsonable_python(spec))

        return as_json

    # What jobs wait for, where that depends on the study.

    def downloads_to_read(self, wildcards: Any) -> list[str]:
        entry = self.study.datasets[wildcards.dataset].catalog
        return [layout.RECEIPT["download"].format(entry=entry)] if entry else []

    def downloads_to_preprocess(self, wildcards: Any) -> list[str]:
        return self._resources(self.study.datasets[wildcards.dataset].preprocessing or [])

    def downloads_to_augment(self, wildcards: Any) -> list[str]:
        augmenter = self.augmenters[wildcards.augmenter]
        assert augmenter is not None
        return self._resources([augmenter]) + self._models(a.name for a in augmenter.assets())

    def copies(self, wildcards: Any) -> list[str]:
        augmenter = self.augmenters[wildcards.augmenter]
        makes_text = augmenter and augmenter.makes == "text"
        return [layout.AUGMENTED.format_map(wildcards)] if makes_text else []

    def before_encoding(self, wildcards: Any) -> list[str]:
        if wildcards.augmenter != NONE:
            return [layout.RECEIPT["encode"].format(dataset=wildcards.dataset, augmenter=NONE)]
        encoder = self.study.datasets[wildcards.dataset].encoder
        return self._models([encoder.model] if encoder else [])

    def vectors(self, wildcards: Any) -> list[str]:
        if self.classifiers[wildcards.classifier].reads != "vectors":
            return []
        return [layout.RECEIPT["encode"].format_map({"augmenter": NONE, **wildcards})]

    def of_trainings(self, template: str) -> list[str]:
        """The template for each of a data set's training jobs."""
        return [
            template.format(dataset="{dataset}", classifier=classifier, augmenter=augmenter)
            for classifier, augmenter in self.trainings
        ]

    def of_datasets(self, templates: Iterable[str]) -> list[str]:
        return [t.format(dataset=name) for t in templates for name in self.study.datasets]

    def augmented(self, template: str = layout.AUGMENTED) -> list[str]:
        """The template for each of a data set's text augmenters."""
        makers = [a.id for a in self.augmenters.values() if a and a.makes == "text"]
        return [template.replace("{augmenter}", augmenter) for augmenter in makers]

    def receipts(self) -> list[str]:
        """Those of all jobs from reading to the export."""
        encoded = {a for c, a in self.trainings if self.classifiers[c].reads == "vectors"}
        return self.of_datasets(
            [
                *(layout.RECEIPT[stage] for stage in ("read", "preprocess")),
                *self.augmented(layout.RECEIPT["augment"]),
                *(layout.RECEIPT["encode"].replace("{augmenter}", a) for a in sorted(encoded)),
                *self.of_trainings(layout.RECEIPT["train"]),
                *(layout.RECEIPT[stage] for stage in ("aggregate", "export")),
            ]
        )

    def _resources(self, methods: Iterable[Method]) -> list[str]:
        entries = {entry for method in methods for entry in method.resources}
        return [layout.RECEIPT["download"].format(entry=entry) for entry in sorted(entries)]

    def _models(self, names: Iterable[str]) -> list[str]:
        return [layout.RECEIPT["download_model"].format(model=model_key(name)) for name in names]

    # The specs. `settings` are the stage's arguments, beside its wildcards.

    def _download(self, entry: str) -> Spec:
        return {"settings": {}, "files": catalog()[entry].files}

    def _download_model(self, model: str) -> Spec:
        asset = self.assets[model]
        return {"settings": asset._asdict(), "files": local_fingerprint(asset.name)}

    def _read(self, dataset: str) -> Spec:
        own = self.study.datasets[dataset]
        settings = {
            "origin": own.model_dump(include=set(Origin.model_fields)),
            "entry": own.catalog,
            "evaluation": own.evaluation,
            "seed": self.study.seed,
        }
        files = [] if own.catalog else [file for file in (own.path, own.test) if file]
        return {"settings": settings, "files": [file_sha256(file) for file in files]}

    def _preprocess(self, dataset: str) -> Spec:
        return {
            "settings": {"steps": by_scope(self.study.datasets[dataset].preprocessing or [])[0]}
        }

    def _augment(self, dataset: str, augmenter: str) -> Spec:
        settings = {
            "method": self.augmenters[augmenter],
            "copies": max(self.study.copies),
            "steps": self._preprocess(dataset)["settings"]["steps"],
            "seed": self.study.seed,
            "device": self.study.device,
        }
        return {"settings": settings}

    def _encode(self, dataset: str, augmenter: str) -> Spec:
        return {"settings": {"recipe": Recipe.of(self.study, dataset, augmenter, vectors=True)}}

    def _train(self, dataset: str, classifier: str, augmenter: str = NONE) -> Spec:
        model = self.classifiers[classifier]
        # From the lists alone, so that adding an augmenter leaves the baseline's spec as it is.
        scored = min(self.study.keep) < 1 or "mccl" in self.study.sequences
        settings = {
            "recipe": Recipe.of(self.study, dataset, augmenter, model.reads == "vectors"),
            "model": model,
            "arms": arms_of(self.study, classifier, augmenter),
            "curriculum": self.study.curriculum,
            "scorers": scored,
        }
        return {"settings": settings}

    def _whole_study(self, dataset: str | None = None) -> Spec:
        return {"settings": {"study": self.study.model_dump(exclude={"output"})}}

    _aggregate = _export = _report = _whole_study
