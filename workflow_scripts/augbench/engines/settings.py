"""Engines' settings, apart from the engines so that reading a study stays quick."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from augbench.settings import Settings

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _located(name: str, info: ValidationInfo) -> str:
    """A local model's path is relative to the study file, which the context gives as `folder`."""
    local = Path((info.context or {}).get("folder", ".")) / Path(name).expanduser()
    return str(local.resolve()) if local.exists() or name.startswith((".", "~")) else name


Precision = Literal["auto", "int8", "bfloat16", "float16", "float32"]
#: A hub name, optionally with `@revision`, or a local path.
ModelName = Annotated[str, Field(min_length=1), AfterValidator(_located)]


class EncoderSettings(Settings):
    model: ModelName = DEFAULT_ENCODER
    #: `auto` is the hardware's fastest, if the model's vectors survive it.
    precision: Precision = "auto"
    #: Longer texts are cut. By default the model's own limit.
    max_tokens: int | None = Field(None, ge=8)

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"model": given} if isinstance(given, str) else given
