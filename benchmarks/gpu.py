"""Everything that runs on a GPU, against the library's usual way there. It downloads nothing.

    python -m benchmarks.gpu [CASE] ...

Models have the real ones' shapes and random weights, and texts are made-up words of a token each.
So it measures speed and memory, but not quality. Both sides have the same precision.
"""

import os
import sys
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import torch
import transformers

from augbench.classifiers import CLASSIFIERS
from augbench.common.errors import exit_with_message
from augbench.engines.causal import CausalLM
from augbench.engines.encoder import Encoder
from augbench.engines.hardware import choose_device
from augbench.engines.prompts import Prompt
from augbench.engines.settings import EncoderSettings
from augbench.engines.translator import Translator
from augbench.storage import paths
from benchmarks import mlp, networks
from benchmarks.timing import cosines, row, timed

WORDS, CLASSES = 20_000, 6
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
MINI_LM = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
OPUS_MT = {"vocab_size": 58_101, "d_model": 512, "max_position_embeddings": 512} | {
    f"{side}_{key}": size
    for side in ("encoder", "decoder")
    for key, size in (("layers", 6), ("attention_heads", 8), ("ffn_dim", 2048))
}
SHAPES = {
    "MiniLM": ("BertModel", "bert", MINI_LM),
    "BERT": ("BertModel", "bert", {}),
    "GPT-2": ("GPT2LMHeadModel", "gpt2", {}),
    "OPUS-MT": ("MarianMTModel", "marian", OPUS_MT | {"decoder_start_token_id": 0}),
}


def random_model(shape):
    folder = paths.cache("random") / shape
    if not folder.exists():
        kind, family, sizes = SHAPES[shape]
        ends = {"pad_token_id": 0, "eos_token_id": 3}
        config = transformers.AutoConfig.for_model(family, **sizes, **ends)
        torch.manual_seed(0)
        getattr(transformers, kind)(config).save_pretrained(folder)
        tokens = [*SPECIAL, *(f"w{number}" for number in range(WORDS))]
        vocabulary = {token: number for number, token in enumerate(tokens)}
        transformers.BertTokenizer(vocabulary, eos_token="[SEP]").save_pretrained(folder)
    return str(folder)


def made_up(count, words=20):
    """Texts with Zipf's frequencies and about so many words, of which the first tells the class."""
    rng = np.random.default_rng(0)
    labels, lengths = rng.integers(CLASSES, size=count), rng.gamma(5, words / 5, count).astype(int)
    rows = (
        [100 + label, *(WORDS ** rng.random(length)).astype(int)]
        for label, length in zip(labels, lengths, strict=True)
    )
    return np.array([" ".join(f"w{word}" for word in own) for own in rows], object), labels


def fastest(work, sizes):
    """The peer's result and seconds at its best batch size."""
    return min((timed(partial(work, size), repeats=2) for size in sizes), key=lambda run: run[1])


def encoding(shape, count, words):
    from sentence_transformers import SentenceTransformer

    texts, folder = made_up(count, words)[0].tolist(), random_model(shape)
    ours = Encoder(EncoderSettings(model=folder, precision="bfloat16"), "cuda")
    options = {"dtype": "bfloat16", "use_kernels": False}
    peer = SentenceTransformer(folder, device="cuda", model_kwargs=options)
    vectors, seconds = timed(partial(ours.encode, texts), repeats=2)
    theirs, peer_seconds = fastest(lambda size: peer.encode(texts, batch_size=size), (256, 1024))
    note = f"least cosine {cosines(vectors, theirs).min():.4f}"
    return f"{count:,} texts of {words} words, {shape}", seconds, peer_seconds, note


def continuing():
    """Three copies of each text, which write its second half again."""
    engine, prompts = CausalLM(random_model("GPT-2"), "bfloat16", "cuda"), []
    for text in made_up(2000, 40)[0]:
        ids = tuple(engine.model.tokenizer.encode(text).ids)
        prompts += [Prompt(ids, len(ids) // 2, len(ids) // 2, len(prompts) + n) for n in range(3)]
    model, ranked = engine.torch_model, sorted(prompts, key=lambda prompt: prompt.new)

    def generate(size):
        for batch in (ranked[start : start + size] for start in range(0, len(ranked), size)):
            rows = [(0,) * (batch[-1].length - p.length) + p.tokens[: p.length] for p in batch]
            ids = torch.tensor(rows, device="cuda")
            drawn = {"do_sample": True, "top_p": 0.9, "top_k": 0, "max_new_tokens": batch[-1].new}
            model.generate(ids, attention_mask=ids > 0, **drawn).tolist()

    _, seconds = timed(lambda: list(engine.continuations(prompts, 0.9, 1)), repeats=2)
    return f"{len(prompts):,} copies, GPT-2", seconds, fastest(generate, (512, 2048))[1], ""


def translating(beams=4):
    """A random model never ends, so every translation runs to its limit."""
    engine = Translator(random_model("OPUS-MT"), "bfloat16", "cuda")
    texts, peaks = sorted(made_up(2000)[0], key=lambda text: len(text.split())), []

    def generate(size):
        for start in range(0, len(texts), size):
            inputs = engine.tokenizer(texts[start : start + size], padding=True)
            ids = torch.tensor(inputs["input_ids"], device="cuda")
            search = {"num_beams": beams, "num_return_sequences": beams, "output_scores": True}
            found = engine.torch_model.generate(
                ids,
                attention_mask=ids > 0,
                max_new_tokens=2 * ids.shape[1] + 10,
                return_dict_in_generate=True,
                **search,
            )
            engine.tokenizer.batch_decode(found.sequences)

    def watched(work):
        torch.cuda.reset_peak_memory_stats()
        seconds = timed(work, repeats=2)[1]
        peaks.append(torch.cuda.max_memory_allocated() / 1e9)
        return seconds

    seconds = watched(partial(engine.afresh, texts, beams)), watched(partial(generate, 512))
    note = "peak {:.1f} GB; peer's {:.1f}".format(*peaks)
    return f"{len(texts):,} sentences, OPUS-MT", *seconds, note


def stacking(train, width):
    data, count, few = mlp.clusters(train + mlp.TEST_ROWS, width, CLASSES), 2000, 3
    ours = partial(mlp.stacked, device="cuda")
    for side in (ours, mlp.torch_loop):
        side(*data, mlp.BATCH, seeds=[0])
    scores, seconds = timed(partial(ours, *data, train, range(count)))
    theirs, peer_seconds = timed(partial(mlp.torch_loop, *data, train, range(few)))
    note = f"accuracy {np.mean(scores):.1%}; peer's {np.mean(theirs):.1%}, timed on {few} fits"
    return f"{count:,} fits of {train:,} x {width}", seconds, peer_seconds * count / few, note


def training(name, epochs):
    own = {"consensus": {"view": "en"}, "tuned": {"encoder": random_model("MiniLM")}}
    model, train = CLASSIFIERS[name](epochs=epochs, **own.get(name, {})), 2000
    seconds, scores = networks.compare(model, *made_up(train + networks.TEST_ROWS), rounds=2)
    note = "accuracy {:.1f}%; peer's {:.1f}%".format(*scores)
    return f"{train:,} texts, {epochs} epochs", *seconds, note


CASES = {
    "encoder": [partial(encoding, "MiniLM", 50_000, 20), partial(encoding, "BERT", 10_000, 120)],
    "gpt2": [continuing],
    "translator": [translating],
    "mlp": [partial(stacking, 680, 384), partial(stacking, 2000, 768)],
    "bilstm": [partial(training, "bilstm", 10)],
    "textcnn": [partial(training, "textcnn", 10)],
    "consensus": [partial(training, "consensus", 4)],
    "tuned": [partial(training, "tuned", 5)],
}


@exit_with_message()
def main() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    choose_device("cuda")
    versions = f"torch {torch.__version__}, transformers {transformers.__version__}"
    print(f"{torch.cuda.get_device_name()}, {versions}")
    row("Case", "Work", "augbench, s", "Peer, s", "Ratio", "Note")
    with TemporaryDirectory() as cache:
        os.environ[paths.CACHE_VARIABLE] = cache
        for name in sys.argv[1:] or CASES:
            for case in CASES[name]:
                work, seconds, peer_seconds, note = case()
                shown = (
                    f"{value:.2f}" for value in (seconds, peer_seconds, peer_seconds / seconds)
                )
                row(f"`{name}`", work, *shown, note)


if __name__ == "__main__":
    main()
