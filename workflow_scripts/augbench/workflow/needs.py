"""What each job asks of the machine or the cluster, as functions that rules call."""

import json
import math
from collections.abc import Callable
from typing import Any

from augbench.classifiers.base import Classifier
from augbench.study.arms import NONE
from augbench.workflow import layout, machine
from augbench.workflow.costs import Cost, Size, cost_of
from augbench.workflow.plan import Job, Plan

MODEL_THREADS = 8
# Until the data has been read, as in a dry run. Snakemake asks again before it starts a job.
UNKNOWN_SIZE = Size(1000, 100)
LEAST_MINUTES, SLACK, GPU_SPEED = 10, 3, 10
LEAST_MB, MODEL_MB, TRAINING_MB = 1000, 3000, 2000
BYTES_A_TEXT, BYTES_A_CHARACTER, COPIES_OF_WEIGHTS = 8000, 30, 6
FITTING = ("train", "train_best", "audit", "advise", "export")


class Needs:
    def __init__(self, plan: Plan, cores: int | None = None) -> None:
        """`cores` are those that all jobs share, unless they go to a cluster."""
        self.plan, self.study = plan, plan.study
        self.widest = min(MODEL_THREADS, cores or MODEL_THREADS)
        self.wide, self.most_minutes = self.widest, machine.most_minutes()
        generates = any(method.runs_model for method in self.study.augmenters)
        generates |= any(model.view for model in self.study.classifiers)
        in_pairs = len(self.study.augmenters) > 1 or any(m.costly for m in self.study.classifiers)
        if cores and in_pairs and not generates:
            # Two fits or encodings side by side end sooner than each in turn on twice the cores.
            self.wide = min(MODEL_THREADS, max(cores // 2, 1))

    def of(self, stage: str) -> dict[str, Callable]:
        """Memory and time double with each attempt."""

        def doubling(need: Callable[[str, Job], float], most: float) -> Callable[[Any, int], int]:
            return lambda wildcards, attempt: math.ceil(
                min(need(stage, dict(wildcards.items())) * 2 ** (attempt - 1), most)
            )

        return {
            "mem_mb": doubling(self._megabytes, math.inf),
            "runtime": doubling(self._minutes, self.most_minutes),
            "gpu": lambda wildcards: int(self._wants_gpu(stage, dict(wildcards.items()))),
        }

    def threads(self, stage: str) -> Callable[[Any], int]:
        """All jobs that gain from threads take equally many. A long narrow job would otherwise
        keep the wide ones waiting, and with them all that follows."""

        def threads(wildcards: Any) -> int:
            job = dict(wildcards.items())
            costly = any(model.costly for model in self._classifiers(stage, job))
            # With one data set, nothing else can run beside these two.
            is_first = (
                stage == "encode" and job["augmenter"] == NONE and len(self.study.datasets) == 1
            )
            wide = self.widest if stage == "export" or is_first else self.wide
            return wide if costly or self._runs_model(stage, job) else 1

        return threads

    def priority(self, wildcards: Any) -> int:
        """Long fits start first, unless they would take every core."""
        costly = self._classifiers("train", dict(wildcards.items()))[0].costly
        return costly * (1 if self.wide < self.widest else -1)

    def bundle(self, wildcards: Any) -> str | None:
        """On a cluster, a quick classifier's jobs on one data set are submitted as one."""
        job = dict(wildcards.items())
        [model] = self._classifiers("train", job)
        alone = model.gains_from_gpu or self._wants_gpu("train", job)
        return None if alone else f"train-{job['dataset']}-{job['classifier']}"

    def _classifiers(self, stage: str, job: Job) -> list[Classifier]:
        """Those that the job may fit."""
        if stage not in FITTING:
            return []
        models = self.plan.classifiers[job["dataset"]]
        every = [models[job["classifier"]]] if "classifier" in job else list(models.values())
        return [model for model in every if stage != "advise" or not model.costly] or every

    def _runs_model(self, stage: str, job: Job) -> bool:
        """Whether it generates, translates or encodes."""
        if stage == "translate":
            return bool(self.plan.views[job["dataset"]][job["language"]].translator)
        if stage == "export" and not self.study.design(job["dataset"]).folds:
            # Rows that no split trained on have no copies yet.
            return any(own.runs_model for own in self.plan.augmenters[job["dataset"]].values())
        method = stage == "augment" and self.plan.method(job)
        return stage == "encode" or bool(method and method.runs_model)

    def _wants_gpu(self, stage: str, job: Job) -> bool:
        if self.study.device == "cpu":
            return False
        models = self._classifiers(stage, job)
        if (runs := self._runs_model(stage, job)) or not models:
            return runs
        forced = self.study.device == "cuda"
        gains = any(m.gains_from_gpu or (forced and m.reads == "vectors") for m in models)
        return gains or self._looks_up_generated(stage, job, models)

    def _looks_up_generated(self, stage: str, job: Job, models: list[Classifier]) -> bool:
        """Stored texts are keyed on precision, so their reader needs their maker's hardware."""
        every = self.plan.augmenters[job["dataset"]].values()
        methods = every if stage in ("export", "train_best") else [self.plan.method(job)]
        translates = any(model.view for model in models)
        return any(
            method and (translates or (method.scope == "fold" and method.runs_model))
            for method in methods
        )

    def _costs(self, stage: str, job: Job) -> list[tuple[Cost, Size]]:
        """For each data set that the job handles."""
        names = [job["dataset"]] if "dataset" in job else self.study.datasets if not job else []
        sizes = {name: self._size(name) for name in names}
        return [
            (cost_of(self.plan, stage, job | {"dataset": name}, size), size)
            for name, size in sizes.items()
        ]

    def _minutes(self, stage: str, job: Job) -> float:
        seconds = sum(cost.seconds for cost, _ in self._costs(stage, job))
        seconds /= GPU_SPEED if self._wants_gpu(stage, job) else 1
        return LEAST_MINUTES + SLACK * seconds / 60

    def _megabytes(self, stage: str, job: Job) -> float:
        data = sum(
            cost.texts * (BYTES_A_TEXT + BYTES_A_CHARACTER * size.characters)
            for cost, size in self._costs(stage, job)
        )
        models = self._classifiers(stage, job)
        fixed = TRAINING_MB if any(model.gains_from_gpu for model in models) else LEAST_MB
        if self._runs_model(stage, job) or any(model.assets() for model in models):
            found = (self._receipt("download_model", model=key) for key in self.plan.assets)
            largest = max((receipt.get("megabytes", 0) for receipt in found), default=0)
            fixed = MODEL_MB + COPIES_OF_WEIGHTS * largest
        return fixed + data / 1e6

    def _size(self, dataset: str) -> Size:
        return Size(*self._receipt("read", dataset=dataset).get("size", UNKNOWN_SIZE))

    def _receipt(self, stage: str, **job: str) -> dict[str, Any]:
        file = self.study.output / layout.RECEIPT[stage].format_map(job)
        return json.loads(file.read_bytes()) if file.is_file() else {}
