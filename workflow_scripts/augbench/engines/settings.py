"""Engines' settings, apart from the engines so that reading a study stays quick."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import numpy as np
from pydantic import (
    AfterValidator,
    Field,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from augbench.common.settings import Asset, LanguageCode, Settings, located

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
STRONGER_ENCODER = "intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _located(name: str, info: ValidationInfo) -> str:
    local = located(name, info)
    return str(local) if local.exists() or name.startswith((".", "~")) else name


Precision = Literal["auto", "int8", "bfloat16", "float16", "float32"]
#: A hub name, optionally with `@revision`, or a local path.
ModelName = Annotated[str, Field(min_length=1), AfterValidator(_located)]


class Vectors(Settings):
    """Word vectors: pretrained ones, or a corpus to train them on."""

    #: A name of gensim's downloader or of the catalogue, or a word2vec or GloVe file.
    name: ModelName | None = None
    #: A UTF-8 file with a text per line, which may be compressed.
    corpus: ModelName | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_or_corpus(cls, given: Any) -> Any:
        given = {"name": given} if isinstance(given, str) else given
        if isinstance(given, dict) and bool(given.get("name")) == bool(given.get("corpus")):
            raise ValueError("give a name or file of word vectors, or {corpus: FILE}")
        return given

    @property
    def asset(self) -> Asset:
        return Asset(self.name, "vectors") if self.name else Asset(str(self.corpus), "corpus")


def opus_model(source: str, target: str) -> str:
    """OPUS-MT's model for a pair. Its first series has none between English and Portuguese."""
    pair = f"{source}-{target}"
    others = {"en-pt": "tc-big-en-pt", "pt-en": "ROMANCE-en"}
    return f"Helsinki-NLP/opus-mt-{others.get(pair, pair)}"


class Translation(Settings):
    #: An OPUS-MT or T5-style model. By default OPUS-MT's for the two languages.
    translator: ModelName | None = None
    #: Put before each sentence. By default T5's task, or OPUS-MT's token for the language.
    prefix: str | None = None
    #: Of the beam search.
    beams: PositiveInt = 4
    #: `auto` is the hardware's fastest, if the model's output survives it.
    precision: Precision = "auto"


class Language(Translation):
    """How texts are translated into a language, and its word vectors."""

    #: A name or file of word vectors, or `{corpus: FILE}` to train them.
    vectors: Vectors | None = None


class View(Translation):
    """What a classifier reads. Without a translator, the data supplies the translations."""

    source: LanguageCode
    target: LanguageCode
    #: Whether the source text is read too.
    paired: bool = False

    def features(self, sources: np.ndarray, translations: np.ndarray) -> np.ndarray:
        return np.column_stack([sources, translations]) if self.paired else translations


class ChatSettings(Settings):
    #: An instruction model's hub name or folder or, with `url`, the server's name for it.
    model: ModelName
    #: An OpenAI-compatible server, as in http://localhost:8000/v1. Your texts are sent to it.
    url: str | None = None
    temperature: float = Field(0.7, ge=0)
    top_p: float = Field(0.9, gt=0, le=1)
    #: Requests to the server at a time.
    parallel: int = Field(4, ge=1, le=64)
    precision: Precision = "auto"

    @field_validator("url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if url is not None and (parts.scheme not in ("http", "https") or not parts.hostname):
            raise ValueError("give an address that starts with http:// or https://")
        if "@" in parts.netloc or parts.query:
            raise ValueError("the address is logged, so put any key in AUGBENCH_LLM_KEY instead")
        return url


class EncoderSettings(Settings):
    #: A hub name, `name@revision` or a folder.
    model: ModelName = DEFAULT_ENCODER
    #: `auto` is the hardware's fastest, if the model's vectors survive it.
    precision: Precision = "auto"
    #: Longer texts are cut. By default the model's own limit.
    max_tokens: int | None = Field(None, ge=8)
    #: Put before each text. By default the prompt in the model's files, or "query: " for E5.
    prefix: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"model": given} if isinstance(given, str) else given


def partners_of(encoder: EncoderSettings, language: str) -> tuple[EncoderSettings, ...]:
    """What `blend` reads. A user's own encoder stays alone, as it may be all that is at hand."""
    usual = [DEFAULT_ENCODER, STRONGER_ENCODER]
    if encoder.model not in usual:
        return (encoder,)
    shared = encoder.model_dump(include={"precision", "max_tokens"})
    return tuple(
        encoder if name == encoder.model else EncoderSettings(model=name, **shared)
        for name in (usual if language == "en" else [MULTILINGUAL_ENCODER])
    )
