"""The model-based augmenters against the usual way to run the same model and decoding.

    python -m benchmarks.generation [AUGMENTER] ...

Models are loaded before the clock starts, and no stored row is used.
"""

import sys
from collections import Counter
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
import transformers

from augbench.engines.chat import LocalChat
from augbench.engines.masked import Gap
from augbench.engines.neighbours import WordVectors
from augbench.engines.prompts import Question
from augbench.engines.settings import ChatSettings
from augbench.transforms.augmenters import AUGMENTERS
from augbench.transforms.augmenters.generation import requests_for
from augbench.transforms.augmenters.llm import PROMPTS
from benchmarks.timing import cache_without_store, gensim_vectors, paragraphs, reviews, row, timed

FORWARD, BACKWARD = "google-t5/t5-small", "google/flan-t5-base"
# Times the longest input. With more, one looping beam keeps the peer's batch going for minutes.
PEER_TOKENS = 1.3
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def ours(augmenter, requests):
    def work(asked):
        with cache_without_store():
            batches = augmenter.generate(asked, "auto")
            found = {i: out for done, outs in batches for i, out in zip(done, outs, strict=True)}
        return [found[i] for i in range(len(asked))]

    work(requests_for(augmenter, ["The model is loaded first."], 1, 0))
    return timed(partial(work, requests))


class Measured(NamedTuple):
    count: int
    unit: str
    seconds: float
    peer_seconds: float
    quality: str


def chunks(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def gpt2(texts):
    """The peer gets the same prompts, sorted so that a batch wants about as many new tokens."""
    augmenter = AUGMENTERS["gpt2"](faithful=True)
    requests = requests_for(augmenter, texts, 3, 0)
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
    return Measured(len(requests), "copies", seconds, peer_seconds, quality)


def mask_filling(name, texts):
    """The peer is slow, so it gets an eighth of the texts. Rates are per word."""
    augmenter = AUGMENTERS[name](faithful=True)
    [engine] = augmenter.engines("auto")
    _, seconds = ours(augmenter, requests_for(augmenter, texts, 1, 0))
    pipeline = transformers.pipeline(
        "fill-mask", str(engine.model.files.folder), device=engine.device
    )
    pipeline("Warm up [MASK].")
    rng, gaps, best = np.random.default_rng(0), [], []

    def one_word_at_a_time():
        for words in map(str.split, texts[: len(texts) // 8]):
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
    return Measured(words, "words", seconds, peer_seconds * words / len(gaps), quality)


def back_translation(texts):
    """The peer pads all texts to the longest and translates batches of 32, as nlpaug does."""
    augmenter = AUGMENTERS["back_translation"](faithful=True, forward=FORWARD, backward=BACKWARD)
    count, engines = len(texts), augmenter.engines("auto")
    made, seconds = ours(augmenter, requests_for(augmenter, texts, 1, 0))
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
            limit = int(PEER_TOKENS * ids[0].shape[1])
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
    return Measured(count, "texts", seconds, peer_seconds, quality)


def llm(texts):
    """The peer gets the same questions in one batch. Rates are per token written."""
    settings = ChatSettings(model=CHAT_MODEL)
    chat = LocalChat(settings, "auto")
    questions = [
        Question(PROMPTS["paraphrase"].format(text=text), seed, 24 + len(text) // 2)
        for seed, text in enumerate(texts)
    ]
    list(chat.answer([Question("The model is loaded first.", 0, 2)]))
    made, seconds = timed(lambda: [r.text for _, found in chat.answer(questions) for r in found])
    engine = chat.engine
    tokenizer = engine.model.load_tokenizer()
    model = engine.model.load_torch("AutoModelForCausalLM", engine.device, "float32")
    inputs = tokenizer.apply_chat_template(
        [[{"role": "user", "content": question.prompt}] for question in questions],
        add_generation_prompt=True,
        padding=True,
        return_tensors="pt",
        tokenizer_kwargs={"padding_side": "left"},
    ).to(engine.device)
    drawn = {"do_sample": True, "top_k": 0, **settings.model_dump(include={"top_p", "temperature"})}
    limit = max(question.tokens for question in questions)
    output, peer_seconds = timed(partial(model.generate, **inputs, max_new_tokens=limit, **drawn))
    theirs = tokenizer.batch_decode(output[:, inputs["input_ids"].shape[1] :], True)
    own, peer = (sum(map(len, tokenizer(side)["input_ids"])) for side in (made, theirs))
    quality = f"{own / len(texts):.0f} tokens a reply; peer's {peer / len(texts):.0f}"
    return Measured(own, "tokens", seconds, peer_seconds * own / peer, quality)


def w2v(texts):
    """Both look up each distinct word of the texts once."""
    vectors = WordVectors("word2vec_sample")
    words = [w for w in Counter(" ".join(texts).split()) if w in vectors.index]
    peer = gensim_vectors(vectors.file)
    vectors.nearest(words[:5], 15), peer.most_similar(words[0])
    found, seconds = timed(partial(vectors.nearest, words, 15), repeats=2)
    theirs, peer_seconds = timed(
        lambda: [[w for w, _ in peer.most_similar(word, topn=15)] for word in words]
    )
    same = np.mean([found[word][:5] == near[:5] for word, near in zip(words, theirs, strict=True)])
    quality = f"the same five neighbours for {same:.1%}"
    return Measured(len(words), "words", seconds, peer_seconds, quality)


#: Each comparison, and how many sentences it gets: one a text, then three.
CASES = {
    "back_translation": (back_translation, 32),
    "gpt2": (gpt2, 48),
    "bert_imf": (partial(mask_filling, "bert_imf"), 96),
    "tiny_imf": (partial(mask_filling, "tiny_imf"), 480),
    "llm": (llm, 48),
    "w2v": (w2v, 1000),
}


def main() -> None:
    transformers.logging.set_verbosity_error()
    row("Method", "Texts", "augbench", "Peer", "Ratio", "Quality")
    for name in sys.argv[1:] or CASES:
        compare, count = CASES[name]
        for kind, each in {"sentences": 1, "paragraphs": 3}.items():
            texts = paragraphs(reviews(count), each)
            found = compare(texts)
            own, peer = found.count / found.seconds, found.count / found.peer_seconds
            rates = f"{own:,.1f} {found.unit}/s", f"{peer:,.2f}", f"{own / peer:.1f}"
            row(f"`{name}`", f"{len(texts):,} {kind}", *rates, found.quality)


if __name__ == "__main__":
    main()
