"""Each job's spec: all that decides its output, and no more.

Snakemake reruns a job when its spec changes. It would miss edited code, and a changed file
with an older time stamp, so their digests are in the spec too.
"""

import json
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from augbench.classifiers.textcnn import TextCnn
from augbench.corpus.settings import FILES, Origin
from augbench.storage import paths
from augbench.storage.downloads.catalog import catalog
from augbench.storage.downloads.fetch import supplied_checksums
from augbench.storage.downloads.models import local_fingerprint
from augbench.storage.hashing import digest, file_sha256, files_digest
from augbench.study.recipe import Recipe
from augbench.text.steps import by_scope
from augbench.workflow.plan import Plan
from augbench.workflow.reviews import Lists

#: `settings` are the stage's arguments, beside its wildcards.
Spec = dict[str, Any]
#: Keys that change only what is said about the fits.
WORDING = {"useful_gain", "learning_curve", "paper", "missing", "export"}


@cache
def _code_digest(with_report: bool) -> str:
    """With the files under data/, such as the stop words and the catalogue."""
    suffixes = (".py", ".html", ".css", ".csv")
    used = [
        file
        for file in paths.PACKAGE.rglob("*.*")
        if file.suffix in suffixes
        and (with_report or file.relative_to(paths.PACKAGE).parts[0] not in ("report", "papers"))
    ]
    tables = (paths.WORKFLOW / "data").glob("*.*")
    return digest(files_digest(paths.PACKAGE, used), files_digest(paths.WORKFLOW, tables))


_sha256 = cache(file_sha256)


def _checksums(files: Iterable[Path]) -> dict[str, str]:
    return {str(file): _sha256(file) for file in files}


class Specs:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.study = plan, plan.study
        self._reviews = cache(lambda dataset: Lists(plan.study.output, dataset).reviews())

    def of(self, stage: str) -> Callable[[Any], str]:
        """A function of a rule's wildcards that gives the job's spec as JSON."""

        def as_json(wildcards: Any) -> str:
            job = dict(wildcards.items())
            spec = {"stage": stage, "job": job, "code": _code_digest(stage == "report")}
            spec |= getattr(self, f"_{stage}")(**job)
            return json.dumps(to_jsonable_python(spec))

        return as_json

    def digest(self) -> str:
        """Of the study's settings, its augmenters' files and the code."""
        files = _checksums(file for method in self.study.augmenters for file in method.files())
        return digest(to_jsonable_python(self._report()), files, _code_digest(True))

    def _download(self, entry: str) -> Spec:
        return {"settings": {}, "files": catalog()[entry].files | supplied_checksums(entry)}

    def _download_model(self, model: str) -> Spec:
        asset = self.plan.assets[model]
        return {"settings": asset._asdict(), "fingerprint": local_fingerprint(asset.name)}

    def _read(self, dataset: str) -> Spec:
        own = self.study.datasets[dataset]
        settings = {
            "origin": own.model_dump(include=set(Origin.model_fields)),
            "entry": own.catalog,
            "evaluation": self.study.design(dataset).model_dump(
                exclude={"leak_audit", "epoch_audit", "noisy"}
            ),
            "seed": self.study.seed,
        }
        files = [own.unlabelled] if own.catalog else [getattr(own, key) for key in FILES]
        mended = digest(sorted(own[:3] for own in self._reviews(dataset) if own.correction))
        return {"settings": settings, "files": _checksums(filter(None, files)), "reviews": mended}

    def _preprocess(self, dataset: str) -> Spec:
        steps = self.study.datasets[dataset].preprocessing or []
        return {
            "settings": {"steps": by_scope(steps)[0], "noisy": self.study.design(dataset).noisy}
        }

    def _augment(self, dataset: str, **job: str) -> Spec:
        [augment] = self.plan.additions({"dataset": dataset, **job})
        design, recipe = self.study.design(dataset), Recipe.of(self.study, dataset, vectors=False)
        row_steps = {"steps": tuple(by_scope(recipe.steps)[0])}
        settings = {
            "augment": augment,
            "recipe": recipe
            if augment.learns or augment.method.makes == "rows"
            else recipe.model_copy(update=row_steps),
            # With several folds, every test row is another fold's training row.
            "test_rows_too": design.leak_audit and design.splits_a_repeat == 1,
        }
        return {"settings": settings, "files": _checksums(augment.method.files())}

    def _encode(self, **job: str) -> Spec:
        recipe = self.plan.encoding(job["dataset"])
        return {"settings": {"transforms": self.plan.additions(job), "recipe": recipe}}

    def _translate(self, **job: str) -> Spec:
        view, added = self.plan.views[job["dataset"]][job["language"]], self.plan.additions(job)
        recipe = Recipe.of(self.study, job["dataset"], False, view)
        recipe = recipe if added else Recipe(view=view, device=recipe.device)
        return {"settings": {"transforms": added, "recipe": recipe}}

    def _audit(self, **job: str) -> Spec:
        grid = self.plan.grid(job)
        recipe = Recipe.for_classifier(self.study, job["dataset"], grid.classifier)
        aims = {"threshold": self.study.threshold, "metric": self.study.metric}
        return {"settings": {"grid": grid, "recipe": recipe, **aims}}

    def _train(self, **job: str) -> Spec:
        # From the lists alone, so that adding an augmenter leaves the baseline's spec as it is.
        settings = self._audit(**job)["settings"] | {"scorers": self.study.scores_by_baseline}
        settings["peeks"] = self.study.design(job["dataset"]).epoch_audit
        if average := settings["grid"].average:
            settings["recipe"] = Recipe.for_classifier(self.study, job["dataset"], average)
        # Word vectors were chosen for a language that only reading the data can confirm.
        chosen = isinstance(settings["grid"].classifier, TextCnn) and self.study.languages
        source = self.study.language_of(job["dataset"]) if chosen else None
        return {"settings": settings | {"language": source}}

    def _train_best(self, dataset: str, classifier: str) -> Spec:
        return self._study_of(dataset)

    def _export(self, dataset: str) -> Spec:
        return self._study_of(dataset, "export")

    def _aggregate(self, dataset: str) -> Spec:
        return self._study_of(dataset, "useful_gain", "export")

    def _advise(self, dataset: str) -> Spec:
        reviews = digest(sorted(own[:3] for own in self._reviews(dataset)))
        return self._study_of(dataset, "learning_curve") | {"reviews": reviews}

    def _report(self) -> Spec:
        return {"settings": {"study": self.study.model_dump(exclude={"output"})}}

    def _study_of(self, dataset: str, *wording: str) -> Spec:
        """The study less its other data sets."""
        unused = {"output", "shard_size", "datasets", *WORDING.difference(wording)}
        own = {"datasets": {dataset: self.study.datasets[dataset]}}
        return {"settings": {"study": self.study.model_dump(exclude=unused) | own}}
