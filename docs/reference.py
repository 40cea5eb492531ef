"""Writes reference.md from the settings' classes and their `#:` comments. `make format` runs it."""

import inspect
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import yaml
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from augbench.classifiers.sequences import Curriculum
from augbench.corpus.settings import Evaluation
from augbench.engines.settings import EncoderSettings, Language
from augbench.study.schema import Dataset, Study

PAGE = Path(__file__).with_suffix(".md")
HEAD = """# Study reference

Generated from the schema by `make format`. [The study file](study.md) explains arms and evaluation,
and [Methods](methods.md) has each method's own settings.
"""
SECTIONS = {
    "The study": Study,
    "A data set": Dataset,
    "`evaluation`": Evaluation,
    "`encoder`": EncoderSettings,
    "`curriculum`": Curriculum,
    "A language": Language,
}


def meanings(model: type[BaseModel]) -> dict[str, str]:
    own = [base for base in model.__mro__ if base.__module__.startswith("augbench")]
    source = "".join(map(inspect.getsource, own))
    found = re.findall(r"((?:^    #: .*\n)+)    (\w+):", source, re.MULTILINE)
    return {key: " ".join(comment.replace("#:", "").split()) for comment, key in found}


def choices(kind: object) -> list[str]:
    if get_origin(kind) is Literal:
        return [f"`{choice}`" for choice in get_args(kind)]
    return [choice for part in get_args(kind) for choice in choices(part)]


def table(model: type[BaseModel]) -> str:
    lines, meaning = ["| Key | Default | Meaning |", "|---|---|---|"], meanings(model)
    for key, field in model.model_fields.items():
        if key == "missing":
            continue
        default = None if field.is_required() or field.default_factory else field.default
        shown = yaml.safe_dump([to_jsonable_python(default)], default_flow_style=True)[1:-2]
        among = choices(field.annotation)
        words = meaning[key] + (f" One of {', '.join(among)}." if len(among) > 1 else "")
        lines.append(f"| `{key}` | {'' if default in (None, ()) else f'`{shown}`'} | {words} |")
    return "\n".join(lines)


def page() -> str:
    return HEAD + "".join(f"\n## {title}\n\n{table(model)}\n" for title, model in SECTIONS.items())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
