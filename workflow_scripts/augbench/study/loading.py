"""From a study file to a checked study whose data sets have all their settings filled in."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from augbench.augmenters.edits import CarefulAugmenter
from augbench.augmenters.supplied import Supplied
from augbench.corpus.settings import FILES, Evaluation
from augbench.downloads import catalog
from augbench.downloads.fetch import to_supply
from augbench.errors import UserError, unknown
from augbench.settings import explained
from augbench.study.schema import Dataset, Study


class _Loader(yaml.SafeLoader):
    """YAML lets the last of two equal keys win, which would drop a data set unseen."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        keys = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in keys[:place]:
                problem = f"the key {key.value!r} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def read_settings(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise UserError(f"{file}: no such file. Check the path.")
    try:
        settings = yaml.load(file.read_bytes(), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{file}, line {line}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    if not isinstance(settings, dict):
        raise UserError(f"{file} holds no study. The least is `datasets: {{trec: {{}}}}`.")
    return settings


def load_study(settings: Mapping[str, Any], file: Path) -> Study:
    """Paths in `settings` are relative to `file`."""
    folder = file.absolute().parent
    try:
        study = Study.model_validate(settings, context={"folder": folder})
    except ValidationError as error:
        raise explained(error, str(file)) from None
    datasets, missing = {}, []
    for name in study.datasets:
        try:
            own = _completed(study, name, folder)
        except UserError as error:
            raise UserError(f"{file}: datasets.{name}: {error}") from None
        if own.catalog and (remedy := to_supply(own.catalog)):
            missing.append(f"Left out {name}: {catalog.catalog()[own.catalog].about} {remedy}")
        else:
            datasets[name] = own
    for method in (method for method in study.augmenters if isinstance(method, Supplied)):
        if sum(method.id in study.augmenters_of(name) for name in datasets) > 1:
            raise UserError(
                f"{file}: the copies of {method.id} belong to one data set. Give the others a "
                "list of `augmenters` without it."
            )
    if not datasets:
        raise UserError(f"{file}: no data set is left. {' '.join(missing)}")
    augmenters = [
        augmenter.model_copy(update={"protect": (*augmenter.protect, *study.protect)})
        if isinstance(augmenter, CarefulAugmenter)
        else augmenter
        for augmenter in study.augmenters
    ]
    output = (folder / study.output.expanduser()).resolve()
    found = {"datasets": datasets, "augmenters": augmenters, "output": output, "missing": missing}
    return study.model_copy(update=found)


def _completed(study: Study, name: str, folder: Path) -> Dataset:
    own = study.datasets[name]
    given = {key: getattr(own, key) for key in own.model_fields_set}
    evaluation, ids = study.design(name), [method.id for method in study.augmenters]
    if strangers := [one for one in own.augmenters or () if one not in ids]:
        raise UserError(f"augmenters: {unknown('id', strangers[0], ids)}")
    if study.language_of(name) in study.views_of(name).keys() - own.translations.keys():
        raise UserError(
            f"a classifier's `view` is {study.language_of(name)!r}, the language that the texts "
            "are taken to be in. Choose another, or set the data set's `language`."
        )
    if own.path:
        if own.catalog:
            raise UserError("give either `path` or `catalog`.")
        given |= {key: _existing(folder, given[key]) for key in FILES if given.get(key)}
        base = Dataset()
    else:
        if (entry := own.catalog or name) not in catalog.datasets():
            raise UserError(f"no `path`, and {unknown('data set', entry, catalog.datasets())}")
        if own.test or own.dev:
            raise UserError("`test` and `dev` go with a `path` of your own.")
        base = Dataset(catalog=entry, **catalog.datasets()[entry].read or {})
    if own.dev and not own.test:
        raise UserError("`dev` goes with a `test` file.")
    if own.test and not evaluation.split:
        if own.evaluation or "evaluation" in study.model_fields_set:
            raise UserError("the `test` file would not be used. Set `evaluation: {split: given}`.")
        evaluation = Evaluation(split="given")
    if evaluation.split and not (own.test or base.test):
        raise UserError("`split: given` needs a `test` file.")
    shared = {
        "evaluation": evaluation,
        "encoder": own.encoder or study.encoder,
        "preprocessing": study.preprocessing if own.preprocessing is None else own.preprocessing,
    }
    return base.model_copy(update=given | shared)


def _existing(folder: Path, path: Path) -> Path:
    full = (folder / path.expanduser()).resolve()
    if not full.is_file():
        raise UserError(f"{full}: no such file. Paths are relative to the study file.")
    return full
