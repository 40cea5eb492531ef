"""From a study file to a checked study whose data sets have all their settings filled in."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from augbench.common.errors import UserError, some, unknown
from augbench.common.settings import explained
from augbench.corpus.settings import FILES, Evaluation
from augbench.storage import atomic
from augbench.storage.downloads import catalog
from augbench.storage.downloads.fetch import to_supply
from augbench.study.arms import Export
from augbench.study.grids import grids
from augbench.study.schema import Dataset, Study
from augbench.transforms.augmenters.supplied import Supplied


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


def change_settings(file: Path, settings: dict[str, Any]) -> list[str]:
    """Rewrites only the values that differ, since all else is the user's. Returns their keys."""
    changed = []
    try:
        text = file.read_bytes().decode()
        for keys, value in _differences(read_settings(file), settings):
            text = _with_value(text, keys, value)
            changed.append(".".join(map(str, keys)))
        if yaml.load(text, _Loader) != settings:
            raise ValueError
    # Anchors, for one, can tie a value to others.
    except (ValueError, yaml.YAMLError):
        wanted = (
            f"{keys[-1]}: {_flow(own)}" for keys, own in _differences(read_settings(file), settings)
        )
        raise UserError(f"{file}: set `{some(wanted)}` there, and run it again.") from None
    with atomic.replacing(file) as draft:
        draft.write_bytes(text.encode())
    return changed


def _differences(old: dict, new: dict) -> Iterator[tuple[list[str], Any]]:
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict) and old[key]:
            yield from (([key, *keys], own) for keys, own in _differences(old[key], value))
        elif key not in old or repr(old[key]) != repr(value):
            yield [key], value


def _flow(value: Any) -> str:
    style = {"default_flow_style": True, "allow_unicode": True, "sort_keys": False}
    return yaml.safe_dump([value], width=math.inf, **style).strip()[1:-1]  # type: ignore[call-overload]


def _end(node: yaml.Node) -> int:
    """A block's own end lies past the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return node.end_mark.index


def _with_value(text: str, keys: list[str], value: Any) -> str:
    node: Any = yaml.compose(text, _Loader)
    key: Any = None
    newline = "\r\n" if "\r\n" in text else "\n"

    def line_end(place: int) -> int:
        return len(text) if (found := text.find(newline, place)) < 0 else found

    for name in keys:
        parent = node
        key, node = next((pair for pair in parent.value if pair[0].value == name), (None, None))
        if key is None:
            entry = f"{_flow(name)}: {_flow(value)}"
            if parent.flow_style:
                place, added = parent.value[0][0].start_mark.index, f"{entry}, "
            else:
                indent = " " * parent.value[0][0].start_mark.column
                place, added = line_end(_end(parent) - 1), f"{newline}{indent}{entry}"
            return text[:place] + added + text[place:]
    start, end = key.end_mark.index, _end(node)
    last = line_end(end)
    # A list may hold settings and comments that no option could give back.
    old = (
        text[key.start_mark.index : end].splitlines() if isinstance(node, yaml.SequenceNode) else []
    )
    kept = "".join(f"{newline}{' ' * key.start_mark.column}# {line}" for line in old)
    return f"{text[:start]}: {_flow(value)}{text[end:last]}{kept}{text[last:]}"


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
    augmenters = [augmenter.protecting(study.protect) for augmenter in study.augmenters]
    output = (folder / study.output.expanduser()).resolve()
    found = {"datasets": datasets, "augmenters": augmenters, "output": output, "missing": missing}
    study = study.model_copy(update=found)
    for name in datasets if study.export != Export() else ():
        arms = [(grid, arm) for grid in grids(study, name) for arm in grid.arms()]
        try:
            study.export.among(own for grid, arm in arms for own in (arm, grid.as_fitted(arm)))
        except UserError as error:
            raise UserError(f"{file}: {name}: {error}") from None
    return study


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
        if own.unlabelled:
            given["unlabelled"] = _existing(folder, own.unlabelled)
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
    if not full.is_file() and not full.is_dir():
        raise UserError(f"{full}: no such file. Paths are relative to the study file.")
    return full
