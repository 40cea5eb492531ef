"""Encoding against sentence-transformers in each of its forms, and against CTranslate2 itself."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sentence_transformers import SentenceTransformer

from augbench.engines.cpus import cores
from augbench.engines.encoder import Encoder
from augbench.engines.settings import EncoderSettings
from benchmarks.backends import asked
from benchmarks.timing import Stage, cosines, in_turns, paragraphs, questions


def directly(encoder: Encoder, model, texts: list[str], tokens: int):
    """Sorted and padded batches, on a worker for each core. It is spared the pooling."""
    ids = sorted((own.ids for own in encoder.tokenizer.encode_batch(texts)), key=len)
    size = max(1, tokens // len(ids[len(ids) // 2]))
    batches = [ids[start : start + size] for start in range(0, len(ids), size)]
    with ThreadPoolExecutor(cores()) as threads:
        return list(threads.map(model.forward_batch, batches))


def stages():
    ours, texts = Encoder(EncoderSettings()), questions(1000)
    folder, direct = str(ours.model.files.folder), ours.backbone.int8_model("Encoder")
    peer = SentenceTransformer(folder, device="cpu")
    sets = {"1,000 questions": texts, "100 paragraphs": paragraphs(texts, 10)}
    others = asked("encoding", encoder=folder, sets=sets, threads=cores())
    ours.encode(texts[:64]), directly(ours, direct, texts[:64], 256)
    for name, sample in sets.items():
        peers = {f"sentence-transformers, {form}": own for form, own in others[name].items()}
        runs = (partial(directly, ours, direct, sample, tokens) for tokens in (256, 1024))
        (vectors, seconds), *direct_runs = in_turns(partial(ours.encode, sample), *runs)
        peers["CTranslate2 in int8"] = min(took for _, took in direct_runs)
        check = f"Mean cosine to float32 {cosines(vectors, peer.encode(sample)).mean():.3f}"
        yield Stage("Encoding", name, seconds, peers, check)
