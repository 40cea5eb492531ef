"""Writes a model's folder, with its encoders ready to run."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from augbench.classifiers.saving import save_weights
from augbench.classifiers.weights import Weights
from augbench.common.errors import UserError
from augbench.engines.base import PROBES
from augbench.engines.encoder import Encoder, prefix_of
from augbench.engines.pooling import unit_length
from augbench.engines.ready import CONVERTED, READING, TOKENIZER, ReadyEncoder
from augbench.engines.settings import EncoderSettings
from augbench.export.card import TRANSLATOR, Card
from augbench.export.runtime import CARD, READY, WEIGHTS, encoders_in
from augbench.export.standalone import write_script
from augbench.storage import atomic
from augbench.storage.downloads.models import find_model


def save_model(card: Card, weights: Sequence[Weights], folder: Path, scratch: Path) -> None:
    """`weights` are the classifier's and the landmarks. A model in `scratch` is used only once."""
    with atomic.replacing(folder) as draft:
        card, ready = card.model_copy(), []

        def copied(name: str, subfolder: str) -> str:
            find_model(name).copy_to(draft / subfolder)
            # The trainer's folders are no business of whoever gets the model.
            return Path(name).name if Path(name).is_absolute() else name

        kept = []
        for name, own in encoders_in(dict(card)).items():
            kept.append({"model": copied(own.model, name), "prefix": prefix_of(own)})
            if _made_ready(own, draft / name, draft / READY / name, scratch):
                ready.append(name)
            elif own.precision == "auto":
                # Checking a lower precision at first use would write to the cache.
                kept[-1]["precision"] = "float32"
        card.encoder = card.encoder and card.encoder.model_copy(update=kept.pop(0))
        card.encoders = tuple(own.model_copy(update=kept.pop(0)) for own in card.encoders)
        card.ready = ready
        if card.view and (name := card.view.translator or ""):
            card.view = card.view.model_copy(update={"translator": copied(name, TRANSLATOR)})
        save_weights(weights, draft / WEIGHTS)
        write_script(draft, card.is_light, bool(ready))
        atomic.write_text(draft / CARD, card.model_dump_json(indent=1) + "\n")


def _made_ready(settings: EncoderSettings, original: Path, target: Path, scratch: Path) -> bool:
    """False if CTranslate2 cannot run it. Its tokenizer is saved either way."""
    encoder = Encoder(settings, "cpu")
    if Path(settings.model).is_relative_to(scratch):
        encoder.model.scratch = scratch
    reading = {"prefix": encoder.prefix, "skipped": encoder.pooling.skipped}
    atomic.write_json(target / READING, reading)
    encoder.tokenizer.save(str(target / TOKENIZER))
    if encoder.model.config.get("model_type") not in encoder.backbone.int8_types:
        return False
    try:
        converted = encoder.model.ctranslate2("int8" if encoder.precision == "int8" else "float32")
    except UserError:
        return False
    shutil.copytree(converted, target / CONVERTED)
    ours, plain = (own.encode(PROBES) for own in (ReadyEncoder(original, target), encoder))
    if encoder.backbone.deviation(unit_length(ours), unit_length(plain)) < 1e-3:
        return True
    shutil.rmtree(target / CONVERTED)
    return False
