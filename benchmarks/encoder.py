"""Encoding against sentence-transformers in float32, at its best batch size."""

import sys
from functools import partial

from sentence_transformers import SentenceTransformer

from augbench.engines.encoder import Encoder
from augbench.engines.settings import DEFAULT_ENCODER, EncoderSettings
from benchmarks.timing import cosines, paragraphs, questions, row, timed


def main(model: str = DEFAULT_ENCODER) -> None:
    ours = Encoder(EncoderSettings(model=model))
    peer = SentenceTransformer(str(ours.model.files.folder), device=ours.backbone.device)
    texts = questions(4000)
    ours.encode(texts[:64]), peer.encode(texts[:64])
    row("Texts", "augbench, texts/s", "Peer, texts/s", "Ratio", "Mean cosine", "Least cosine")
    for name, sample in {
        "2,000 questions": texts[:2000],
        "400 paragraphs": paragraphs(texts, 10),
    }.items():
        vectors, seconds = timed(partial(ours.encode, sample), repeats=2)
        runs = [timed(partial(peer.encode, sample, batch_size=size)) for size in (8, 32, 64)]
        exact, peer_seconds = min(runs, key=lambda run: run[1])
        similar = cosines(vectors, exact)
        rates = (f"{len(sample) / spent:.0f}" for spent in (seconds, peer_seconds))
        row(
            name,
            *rates,
            f"{peer_seconds / seconds:.2f}",
            f"{similar.mean():.4f}",
            f"{similar.min():.4f}",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
