"""The model-based augmenters against the usual way to run the same model and decoding.

    python -m benchmarks.generation [gpt2 | mask_filling | back_translation | w2v] ...

Models are loaded before the clock starts, and no stored row is used.
"""

import sys
from collections import Counter
from difflib import SequenceMatcher
from functools import partial

import numpy as np
import torch
import transformers

from augbench.augmenters import AUGMENTERS
from augbench.augmenters.generation import requests_for
from augbench.engines.masked import Gap
from augbench.engines.neighbours import WordVectors
from benchmarks.timing import cache_without_store, reviews, row, timed

FORWARD, BACKWARD = "google-t5/t5-small", "google/flan-t5-base"
# Enough for these texts. With more, one looping beam keeps the peer's batch going for minutes.
PEER_TOKENS = 80


def ours(augmenter, requests):
    def work(asked):
        with cache_without_store():
            batches = augmenter.generate(asked, "auto")
            found = {i: out for done, outs in batches for i, out in zip(done, outs, strict=True)}
        return [found[i] for i in range(len(asked))]

    work(requests_for(augmenter, ["The model is loaded first."], 1, 0))
    return timed(partial(work, requests))


def report(stage, count, seconds, peer_seconds, quality):
    rates = (f"{count / spent:,.2f}" for spent in (seconds, peer_seconds))
    row(stage, *rates, f"{peer_seconds / seconds:.1f}", quality)


def chunks(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def gpt2(count=48):
    """The peer gets the same prompts, sorted so that a batch wants about as many new tokens."""
    augmenter = AUGMENTERS["gpt2"](faithful=True)
    requests = requests_for(augmenter, reviews(count), 3, 0)
    [engine] = augmenter.engines("auto")
    _, seconds = ours(augmenter, requests)
    prompts = sorted(
        (augmenter.prompt(r, engine) for r in requests), key=lambda p: (p.new, p.length)
    )
    model = engine.model.load_torch("AutoModelForCausalLM", engine.device, "float32")
    end = model.config.eos_token_id

    def generate(size):
        made = []
        for batch in chunks(prompts, size):
            width = max(prompt.length for prompt in batch)
            ids = [[end] * (width - p.length) + list(p.tokens[: p.length]) for p in batch]
            ids = torch.tensor(ids, device=engine.device)
            settings = {"do_sample": True, "top_p": 0.9, "top_k": 0, "pad_token_id": end}
            output = model.generate(
                ids, attention_mask=ids != end, max_new_tokens=batch[-1].new, **settings
            )
            made += [
                own[width : width + p.new] for own, p in zip(output.tolist(), batch, strict=True)
            ]
        return [own[: own.index(end)] if end in own else own for own in made]

    def loss(continuations):
        total = 0.0
        for prompt, new in zip(prompts, continuations, strict=True):
            ids = torch.tensor([[*prompt.tokens[: prompt.length], *new]], device=engine.device)
            logs = model(ids, logits_to_keep=len(new) + 1).logits[0, :-1].log_softmax(1)
            total -= logs[range(len(new)), new].sum().item()
        return total / sum(map(len, continuations))

    with torch.inference_mode():
        theirs, peer_seconds = min(
            (timed(partial(generate, n)) for n in (32, 64)), key=lambda run: run[1]
        )
        batches = engine.continuations(prompts, 0.9, 1)
        found = {i: new for rows, made in batches for i, new in zip(rows, made, strict=True)}
        own = loss([found[i] for i in sorted(found)])
        quality = f"float32 loss of the new tokens {own:.2f}; peer's {loss(theirs):.2f}"
    report("gpt2, 3 copies (copies/s)", len(requests), seconds, peer_seconds, quality)


def mask_filling(count=96, peer_count=12):
    """The peer is slow, so it gets the first texts only. Rates are per word."""
    augmenter, texts = AUGMENTERS["bert_imf"](faithful=True), reviews(count)
    [engine] = augmenter.engines("auto")
    _, seconds = ours(augmenter, requests_for(augmenter, texts, 1, 0))
    pipeline = transformers.pipeline(
        "fill-mask", str(engine.model.files.folder), device=engine.device
    )
    pipeline("Warm up [MASK].")
    rng, gaps, best = np.random.default_rng(0), [], []

    def one_word_at_a_time():
        for words in map(str.split, texts[:peer_count]):
            for place in range(len(words)):
                gaps.append(
                    Gap(" ".join([*words[:place], ""]), " ".join(["", *words[place + 1 :]]))
                )
                found = pipeline(f"{gaps[-1].before}[MASK]{gaps[-1].after}", top_k=5)
                chances = np.array([candidate["score"] for candidate in found])
                best.append(
                    dict(zip((c["token"] for c in found), chances / chances.sum(), strict=True))
                )
                words[place] = found[rng.choice(5, p=chances / chances.sum())]["token_str"]

    _, peer_seconds = timed(one_word_at_a_time)
    tokens, chances = engine.fill(gaps, np.ones(len(engine.words), bool), 5)
    shared = [
        sum(
            min(exact.get(token, 0), chance) for token, chance in zip(own, p / p.sum(), strict=True)
        )
        for own, p, exact in zip(tokens.tolist(), chances, best, strict=True)
    ]
    words = sum(len(text.split()) for text in texts)
    quality = f"{np.mean(shared):.0%} of the sampling probability shared with float32"
    report("bert_imf (words/s)", words, seconds, peer_seconds * words / len(gaps), quality)


def back_translation(count=32):
    """The peer pads all texts to the longest and translates batches of 32, as nlpaug does."""
    augmenter = AUGMENTERS["back_translation"](faithful=True, forward=FORWARD, backward=BACKWARD)
    texts = reviews(count)
    made, seconds = ours(augmenter, requests_for(augmenter, texts, 1, 0))
    engines = augmenter.engines("auto")
    models = [e.model.load_torch(e.auto_class, e.device, "float32") for e in engines]

    def there_and_back():
        current = texts
        for engine, model, way in zip(engines, models, (("en", "de"), ("de", "en")), strict=True):
            inputs = engine.tokenizer(
                [engine.prefix(*way) + t for t in current], padding=True, return_tensors="pt"
            )
            ids, mask = (
                inputs[key].to(engine.device).split(32) for key in ("input_ids", "attention_mask")
            )
            limit = min(2 * ids[0].shape[1] + 10, PEER_TOKENS)
            outputs = (
                model.generate(i, attention_mask=m, num_beams=4, max_new_tokens=limit)
                for i, m in zip(ids, mask, strict=True)
            )
            current = [
                t
                for output in outputs
                for t in engine.tokenizer.batch_decode(output, skip_special_tokens=True)
            ]
        return current

    with torch.inference_mode():
        theirs, peer_seconds = timed(there_and_back)
    kept = [i for i, text in enumerate(made) if isinstance(text, str)]

    def likeness(first, second):
        pairs = ((first[i].lower(), second[i].lower()) for i in kept)
        return np.mean([SequenceMatcher(None, a, b, autojunk=False).ratio() for a, b in pairs])

    quality = (
        f"likeness to the source {likeness(made, texts):.2f}; "
        f"peer's {likeness(theirs, texts):.2f}; "
        f"to each other {likeness(made, theirs):.2f}; {count - len(kept)} of {count} rejected"
    )
    report("back_translation (texts/s)", count, seconds, peer_seconds, quality)


def w2v(count=1000):
    """Both look up each distinct word of the texts once."""
    from gensim.models import KeyedVectors

    vectors = WordVectors("word2vec_sample")
    words = [w for w in Counter(" ".join(reviews(count)).split()) if w in vectors.index]
    peer = KeyedVectors.load_word2vec_format(str(vectors.file))
    vectors.nearest(words[:5], 15), peer.most_similar(words[0])
    found, seconds = timed(partial(vectors.nearest, words, 15), repeats=2)
    theirs, peer_seconds = timed(
        lambda: [[w for w, _ in peer.most_similar(word, topn=15)] for word in words]
    )
    same = np.mean([found[word][:5] == near[:5] for word, near in zip(words, theirs, strict=True)])
    report(
        "w2v (words/s)",
        len(words),
        seconds,
        peer_seconds,
        f"the same five neighbours for {same:.1%}",
    )


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    row("Stage", "augbench", "Peer", "Ratio", "Quality")
    for name in sys.argv[1:] or ("back_translation", "gpt2", "mask_filling", "w2v"):
        globals()[name]()
