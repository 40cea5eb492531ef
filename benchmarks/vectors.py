"""The vector augmenters, with three copies a text, against the plain way to draw them.

The plain ways share one random stream, so a row's copies depend on the rows beside it.
"""

from functools import partial

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device

from augbench.engines.encoder import Encoder
from augbench.engines.settings import EncoderSettings
from augbench.transforms.augmenters.generation import requests_for
from augbench.transforms.augmenters.vector_space import Dropout, Mixup, Noise
from benchmarks.timing import cache_without_store, paragraphs, reviews, row, timed

COPIES, BATCH = 3, 32


@torch.inference_mode()
def plain_dropout(model, texts):
    texts = sorted(texts * COPIES, key=len)
    batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
    inputs = (batch_to_device(model.preprocess(batch), model.device) for batch in batches)
    return torch.cat([model(own)["sentence_embedding"] for own in inputs]).cpu()


def plain_noise(vectors):
    copies = np.repeat(vectors, COPIES, axis=0)
    return copies + np.random.default_rng(0).normal(0, 0.3 * vectors.std(), copies.shape)


def plain_mixup(vectors):
    rng, copies = np.random.default_rng(0), np.repeat(vectors, COPIES, axis=0)
    shares = rng.beta(0.4, 0.4, (len(copies), 1)).astype(np.float32)
    return shares * copies + (1 - shares) * rng.permutation(copies)


def drawn(augmenter, encoder, texts):
    return list(augmenter.vectors(requests_for(augmenter, texts, COPIES, 0), encoder))


def mixed(vectors):
    blends = (Mixup().blend(len(vectors), np.random.default_rng(copy)) for copy in range(COPIES))
    return [blend.of(vectors) for blend in blends]


@cache_without_store()
def main() -> None:
    encoder, texts = Encoder(EncoderSettings()), reviews(300)
    model = SentenceTransformer(str(encoder.model.files.folder), device=encoder.backbone.device)
    drawn(Dropout(), encoder, texts[:8]), plain_dropout(model.train(), texts[:8])
    row("Method", "Texts", "augbench, copies/s", "Plain, copies/s", "Ratio")
    for name, sample in {"Sentences": texts, "Paragraphs": paragraphs(texts, 10)}.items():
        vectors = encoder.stored(sample)
        for method, sides in {
            "dropout": (
                partial(drawn, Dropout(), encoder, sample),
                partial(plain_dropout, model, sample),
            ),
            "noise": (partial(drawn, Noise(), encoder, sample), partial(plain_noise, vectors)),
            "mixup": (partial(mixed, vectors), partial(plain_mixup, vectors)),
        }.items():
            own, plain = (COPIES * len(sample) / timed(side)[1] for side in sides)
            row(f"`{method}`", name, f"{own:,.0f}", f"{plain:,.0f}", f"{own / plain:.2f}")


if __name__ == "__main__":
    main()
