"""`dropout`, with three copies a text, against sentence-transformers in training mode.

The peer draws from one random stream, so a row's copies depend on the rows beside it.
"""

from functools import partial

import torch
from sentence_transformers import SentenceTransformer

from augbench.engines.encoder import Encoder
from augbench.engines.settings import EncoderSettings
from augbench.transforms.augmenters.generation import requests_for
from augbench.transforms.augmenters.vector_space import Dropout
from benchmarks.timing import Stage, halved_if_faster, in_turns, reviews

COPIES, BATCH = 3, 32


@torch.inference_mode()
def plain_dropout(model, texts):
    texts = sorted(texts * COPIES, key=len)
    batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
    with halved_if_faster():
        return torch.cat([model(model.preprocess(own))["sentence_embedding"] for own in batches])


def drawn(encoder, texts):
    return list(Dropout().vectors(requests_for(Dropout(), texts, COPIES, 0), encoder))


def stages():
    encoder, texts = Encoder(EncoderSettings(), "cpu"), reviews(200)
    model = SentenceTransformer(str(encoder.model.files.folder), device="cpu").train()
    sides = partial(drawn, encoder), partial(plain_dropout, model)
    for side in sides:
        side(texts[:8])
    own, plain = (took for _, took in in_turns(*(partial(side, texts) for side in sides), rounds=2))
    yield Stage("`dropout`", "200 sentences", own, {"sentence-transformers": plain})
