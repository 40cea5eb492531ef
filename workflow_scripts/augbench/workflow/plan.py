"""A study's jobs, and the files that each waits for."""

import math
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from augbench.classifiers.base import Classifier
from augbench.classifiers.tuned_blend import averages
from augbench.common.settings import Asset, Method
from augbench.engines.settings import EncoderSettings
from augbench.storage.hashing import digest
from augbench.study.arms import NONE
from augbench.study.grids import Grid, grids, guides
from augbench.study.recipe import Recipe
from augbench.study.schema import Study
from augbench.transforms import AddRows, Augment
from augbench.transforms.add_rows import adding
from augbench.transforms.augmenters.base import Augmenter, TextAugmenter
from augbench.workflow import layout

#: A job's wildcards.
Job = dict[str, str]
# The plan is made before any file is read, so the number of rows is a guess.
BYTES_A_ROW, CATALOGUE_ROWS, MOST_SHARDS = 100, 10_000, 64


def model_key(name: str) -> str:
    """A model's name as a file name."""
    return re.sub(r"[^A-Za-z0-9.-]+", "_", Path(name).name)[:60] + "-" + digest(name)[:6]


def _reads_vectors(model: Classifier) -> bool:
    return model.reads in ("vectors", "both")


class Plan:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.augmenters = {name: study.augmenters_of(name) for name in study.datasets}
        self.classifiers = {name: study.classifiers_of(name) for name in study.datasets}
        self.grids = {
            name: {tuple(grid.job.values()): grid for grid in grids(study, name)}
            for name in study.datasets
        }
        assets = [asset for augmenter in study.augmenters for asset in augmenter.assets()]
        self.views = {name: study.views_of(name) for name in study.datasets}
        for name in study.datasets:
            assets += self._encoder_assets(name)
            assets += [
                asset for model in self.classifiers[name].values() for asset in model.assets()
            ]
            assets += [Asset(v.translator) for v in self.views[name].values() if v.translator]
        self.assets = {model_key(asset.name): asset for asset in assets}

    # The study's jobs.

    def jobs(self, stage: str, dataset: str) -> list[Job]:
        own, every = {"dataset": dataset}, self.grids[dataset].values()
        fixed = [grid for grid in every if not grid.first.follows_others]
        if stage == "augment":
            makers = [a for a in self.augmenters[dataset].values() if a.makes != "vectors"]
            return [own | {"augmenter": maker.id} for maker in makers]
        if stage == "encode":
            ids = {grid.job["augmenter"] for grid in fixed if _reads_vectors(grid.classifier)}
            ids |= {NONE} if self.frozen_encoders(dataset) else set()
            return [own | {"augmenter": augmenter} for augmenter in sorted(ids)]
        if stage == "translate":
            views = {(g.classifier.view, g.job["augmenter"]) for g in fixed if g.classifier.view}
            return [own | {"language": view, "augmenter": a} for view, a in sorted(views)]
        if stage == "audit":
            # What is a copy of no row cannot be split from it.
            copying = [grid for grid in fixed if not isinstance(grid.first.augment, AddRows)]
            return [own | grid.job for grid in copying if self.study.design(dataset).leak_audit]
        return [own | grid.job for grid in every] if stage == "train" else [own]

    def grid(self, job: Any) -> Grid:
        return self.grids[job["dataset"]][job["classifier"], job.get("augmenter", NONE)]

    def method(self, job: Any) -> Augmenter | None:
        return self.augmenters[job["dataset"]].get(job.get("augmenter"))

    def additions(self, job: Any) -> list[Augment]:
        """What makes all the rows that the arms with the job's augmenter draw on."""
        study, method = self.study, self.method(job)
        how = {"copies": max(study.copies), "balance": study.balance}
        return [adding(method, **how)] if method else []

    def frozen_encoders(self, dataset: str) -> tuple[EncoderSettings, ...]:
        """Those that its classifiers and teachers read beside the texts."""
        every: list[Augmenter | Classifier] = [*self.classifiers[dataset].values()]
        every += self.augmenters[dataset].values()
        return tuple(dict.fromkeys(own for one in every for own in one.frozen_encoders()))

    def encoding(self, dataset: str) -> Recipe:
        """With every encoder whose vectors are stored ahead of the fits."""
        vectors = any(model.reads == "vectors" for model in self.study.classifiers)
        recipe = Recipe.of(self.study, dataset, vectors)
        return recipe.model_copy(update={"encoders": self.frozen_encoders(dataset)})

    def _encoder_assets(self, dataset: str) -> list[Asset]:
        recipe = self.encoding(dataset)
        return [Asset(own.model) for own in (recipe.encoder, *recipe.encoders) if own]

    def files(self, stage: str, template: str) -> list[str]:
        """The template for each of a stage's jobs."""
        jobs = (job for dataset in self.study.datasets for job in self.jobs(stage, dataset))
        return [template.format_map(job) for job in jobs]

    def files_of_dataset(self, stage: str, template: str) -> Callable[[Any], list[str]]:
        return lambda own: [template.format_map(job) for job in self.jobs(stage, own.dataset)]

    def receipts(self) -> list[str]:
        """Those of all jobs from reading to the export."""
        stages = layout.STAGES_OF_A_DATASET
        found = [file for stage in stages for file in self.files(stage, layout.RECEIPT[stage])]
        jobs = (job for name in self.study.datasets for job in self.jobs("augment", name))
        return found + [file for job in jobs for file in self.shards(job)]

    def downloads(self) -> list[str]:
        """The receipts of all that the study's jobs need to have been downloaded."""
        found = []
        for name, own in self.study.datasets.items():
            models, views = self.classifiers[name].values(), self.views[name].values()
            methods = [*self.augmenters[name].values(), *models]
            found += self._downloads([*(own.preprocessing or []), *methods])
            found += self._models(Asset(view.translator) for view in views if view.translator)
            found += self._models(self._encoder_assets(name))
            found += self.downloads_to_read({"dataset": name})
        return list(dict.fromkeys(found))

    def local_augmenters(self) -> str:
        """A pattern for the ids of those that stay off a cluster's nodes.

        They take seconds, or need the network.
        """
        every = (method for own in self.augmenters.values() for method in own.values())
        ids = {
            own.id
            for own in every
            if not (own.assets() or own.frozen_encoders())
            and not any(file.suffix == ".py" for file in own.files())
        }
        return "|".join(map(re.escape, sorted(ids))) or NONE

    # What jobs wait for, where that depends on the study.

    def downloads_to_read(self, wildcards: Any) -> list[str]:
        entry = self.study.datasets[wildcards["dataset"]].catalog
        return [layout.RECEIPT["download"].format(entry=entry)] if entry else []

    def downloads_to_preprocess(self, wildcards: Any) -> list[str]:
        return self._downloads(self.study.datasets[wildcards.dataset].preprocessing or [])

    def before_augmenting(self, wildcards: Any) -> list[str]:
        methods = [own.method for own in self.additions(wildcards)]
        found, method = self._downloads(methods), self.method(wildcards)
        if method and method.frozen_encoders():
            # Its teacher reads vectors.
            jobs = self.jobs("encode", wildcards["dataset"])
            own = [job for job in jobs if job["augmenter"] in (NONE, method.id)]
            found += [layout.RECEIPT["encode"].format_map(job) for job in own]
        return found

    def shards(self, wildcards: Any) -> list[str]:
        """The receipts of the jobs that share a large generation, if it is one."""
        dataset, method = wildcards["dataset"], self.method(wildcards)
        whole = isinstance(method, TextAugmenter) and method.costs_per_fold
        if not method or not method.runs_model or whole:
            return []
        own, design = self.study.datasets[dataset], self.study.design(dataset)
        guess = own.path.stat().st_size / BYTES_A_ROW if own.path and not own.catalog else 0
        trained = (design.largest or math.inf) * (design.repeats if design.resample else 1)
        rows = min(own.sample or guess or CATALOGUE_ROWS, trained)
        count = min(math.ceil(rows * max(self.study.copies) / self.study.shard_size), MOST_SHARDS)
        shards = [f"{number + 1}of{count}" for number in range(count)] if count > 1 else []
        return [layout.RECEIPT["shard"].format(**wildcards, shard=shard) for shard in shards]

    def copies(self, job: Any) -> list[str]:
        method = self.method(job)
        templates = [layout.AUGMENTED, layout.RECEIPT["augment"]]
        found = [own.format_map(job) for own in templates if method and method.makes != "vectors"]
        encoded = layout.of_baseline(layout.RECEIPT["encode"]).format_map(job)
        return found + [encoded] * bool(method and method.frozen_encoders())

    def every_copy(self, job: Any) -> list[str]:
        return [file for own in self.jobs("augment", job["dataset"]) for file in self.copies(own)]

    def before_encoding(self, job: Any) -> list[str]:
        """New rows need no job of their own first. A teacher's job waits for their vectors."""
        if method := self.method(job):
            copies = [] if method.makes == "rows" else self.copies(job)
            return [*copies, layout.of_baseline(layout.RECEIPT["encode"]).format_map(job)]
        return self._models(self._encoder_assets(job["dataset"]))

    def before_training(self, job: Any) -> list[str]:
        """Its classifier's vectors and translations, or those of every classifier's baseline."""
        models, found = self.classifiers[job["dataset"]], []
        for model in [models[job["classifier"]]] if job.get("classifier") else models.values():
            encoded = [layout.RECEIPT["encode"], layout.of_baseline(layout.RECEIPT["encode"])]
            templates = encoded * _reads_vectors(model)
            templates += [layout.RECEIPT["translate"], layout.TRANSLATIONS] * bool(model.view)
            own = {"augmenter": NONE, "language": model.view, **job}
            found += [template.format_map(own) for template in templates] + self._downloads([model])
        if job.get("classifier") in averages(list(models.values())):
            found.append(layout.of_baseline(layout.RECEIPT["encode"]).format_map(job))
        return list(dict.fromkeys(found))

    def before_best_arm(self, job: Any) -> list[str]:
        """It runs beside the plain fits, unless it may need them as scorers."""
        found = guides(list(self.grids[job["dataset"]].values()))
        files = [layout.OUTCOMES.format(dataset=job["dataset"], **grid.job) for grid in found]
        scorers = [layout.SCORERS.format_map(job)] * self.study.scores_by_baseline
        return files + scorers + self.every_copy(job) + self.before_training(job)

    def before_report(self) -> list[str]:
        found = [self.files("read", template) for template in layout.PREPARED]
        found += [self.files("augment", layout.AUGMENTED)]
        found += [self.files("translate", layout.TRANSLATIONS), self.receipts(), self.downloads()]
        return list(dict.fromkeys(file for own in found for file in own))

    def downloads_to_translate(self, wildcards: Any) -> list[str]:
        translator = self.views[wildcards.dataset][wildcards.language].translator
        return self._models([Asset(translator)] if translator else [])

    def _downloads(self, methods: Iterable[Method]) -> list[str]:
        entries = sorted({entry for method in methods for entry in method.resources})
        files = [layout.RECEIPT["download"].format(entry=entry) for entry in entries]
        return files + self._models(asset for method in methods for asset in method.assets())

    def _models(self, assets: Iterable[Asset]) -> list[str]:
        return [layout.RECEIPT["download_model"].format(model=model_key(a.name)) for a in assets]
