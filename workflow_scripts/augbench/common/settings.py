"""The base of every typed setting, and of methods that a study chooses by name."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import regex
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from augbench.common.errors import UserError, unknown


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return given


class Asset(NamedTuple):
    """Something pretrained, a text file to train word vectors on, or the program that does so."""

    name: str
    kind: Literal["model", "vectors", "corpus", "program"] = "model"


class Method(Settings):
    """An augmenter, classifier or preprocessing step, with its settings.

    The first line of a subclass's docstring is what `augbench list` and the report show.
    """

    name: str

    #: Raise it when the same settings begin to give other output.
    version: ClassVar[int] = 1
    #: Entries of the catalogue that must be downloaded first.
    resources: ClassVar[tuple[str, ...]] = ()
    needs_english: ClassVar[bool] = False

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or "").strip().partition("\n")[0]

    def assets(self) -> list[Asset]:
        """What must be downloaded first."""
        return []

    def files(self) -> list[Path]:
        """The user's files that it reads, apart from models."""
        return []


def by_name[AnyMethod: Method](*methods: type[AnyMethod]) -> dict[str, type[AnyMethod]]:
    return {method.model_fields["name"].default: method for method in methods}


def chosen_from[AnyMethod: Method](
    methods: Mapping[str, type[AnyMethod]], kind: str
) -> Callable[[Any, ValidationInfo], AnyMethod]:
    """A validator that takes `aeda` or `{name: aeda, ...}` and returns that method."""

    def choose(given: Any, info: ValidationInfo) -> Any:
        if isinstance(given, Method):
            return given
        fields = given if isinstance(given, Mapping) else {"name": given}
        if "name" not in fields:
            raise ValueError(f"write settings beside a name, as in {{name: {next(iter(methods))}}}")
        if str(fields["name"]) not in methods:
            raise ValueError(unknown(kind, fields["name"], methods))
        return methods[fields["name"]].model_validate(fields, context=info.context)

    return choose


def _compiles(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return pattern


def _fits_a_path(name: str) -> str:
    if not regex.fullmatch(r"\w[\w.-]{0,79}", name):
        raise ValueError(f"{name!r} becomes a file name: use letters, digits, '_', '-' and '.'")
    return name


def located(path: str | Path, info: ValidationInfo) -> Path:
    """Paths are relative to the study file, whose folder the context gives."""
    return (Path((info.context or {}).get("folder", ".")) / Path(path).expanduser()).resolve()


def _existing(path: Path, info: ValidationInfo) -> Path:
    if not (full := located(path, info)).is_file():
        raise ValueError(f"{full}: no such file. Paths are relative to the study file.")
    return full


def checked[AnySettings: Settings](
    model: type[AnySettings], where: str, **given: Any
) -> AnySettings:
    """Settings from options, of which those left at None keep their defaults."""
    try:
        return model(**{key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        raise explained(error, where) from None


ExistingFile = Annotated[Path, AfterValidator(_existing)]
Pattern = Annotated[str, AfterValidator(_compiles)]
Name = Annotated[str, AfterValidator(_fits_a_path)]
LanguageCode = Annotated[str, Field(pattern="^[a-z]{2,3}$")]
#: YAML reads the class 1 as a number.
ClassName = Annotated[str, Field(coerce_numbers_to_str=True)]


class Contender(Method):
    """An augmenter or classifier. A study may list one several times, with other settings."""

    #: What paths and tables show. By default the name.
    id: Name = "unnamed"

    #: Above 0 if it gains on most data sets. The highest is exported unless it is clearly beaten.
    standing: ClassVar[int] = 0

    @model_validator(mode="before")
    @classmethod
    def _id_is_the_name(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {"id": cls.model_fields["name"].default, **given}
        return given


def explained(error: ValidationError, where: str) -> UserError:
    """Pydantic's findings as one short line each, naming the key."""
    lines = {}
    for found in error.errors():
        key = ".".join(str(part) for part in found["loc"] if "[" not in str(part))
        problem = found["msg"].removeprefix("Value error, ")
        if found["type"] not in ("value_error", "missing"):
            problem += f", not {found['input']!r}"
        lines[key] = ": ".join(part for part in (where, key, problem) if part)
    return UserError("\n".join(lines.values()))
