"""The model-based augmenters against other ways to run the same model and decoding.

Models are loaded before the clock starts, and no stored row is used.
"""

from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
import transformers

from augbench.engines.chat import LocalChat
from augbench.engines.cpus import cores
from augbench.engines.masked import Gap
from augbench.engines.prompts import Question
from augbench.engines.settings import ChatSettings
from augbench.transforms.augmenters import AUGMENTERS
from augbench.transforms.augmenters.generation import requests_for
from augbench.transforms.augmenters.llm import PROMPTS
from benchmarks.timing import Stage, cache_without_store, halved_if_faster, in_turns, reviews, timed

FORWARD, BACKWARD = "google-t5/t5-small", "google/flan-t5-base"
# Times the longest input. With more, one looping beam keeps the peer's batch going for minutes.
PEER_TOKENS = 1.3
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def ours(augmenter, requests):
    """The work to time."""

    def work(asked):
        with cache_without_store():
            batches = augmenter.generate(asked, "auto")
            found = {i: out for done, outs in batches for i, out in zip(done, outs, strict=True)}
        return [found[i] for i in range(len(asked))]

    work(requests_for(augmenter, ["The model is loaded first."], 1, 0))
    return partial(work, requests)


class Measured(NamedTuple):
    seconds: float
    #: See `Stage.peers`.
    peers: dict[str, float]
    quality: str


def chunks(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def gpt2(texts):
    """The peer gets the same prompts, sorted so that a batch wants about as many new tokens."""
    augmenter = AUGMENTERS["gpt2"](faithful=True)
    requests = requests_for(augmenter, texts, 3, 0)
    [engine] = augmenter.engines("auto")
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

    generator = engine.int8_model("Generator")

    def directly(size):
        """A call has one limit on length, so a batch gets its longest continuation's."""
        spelt, pending = engine.model.tokenizer.id_to_token, []
        how = {"sampling_topk": 0, "sampling_topp": 0.9, "include_prompt_in_result": False}
        for batch in chunks(prompts, size):
            starts = [list(map(spelt, p.tokens[: p.length])) for p in batch]
            pending += generator.generate_batch(
                starts, max_length=batch[-1].new, asynchronous=True, **how
            )
        return [
            own.result().sequences_ids[0][: p.new] for own, p in zip(pending, prompts, strict=True)
        ]

    def loss(continuations):
        total = 0.0
        for prompt, new in zip(prompts, continuations, strict=True):
            ids = torch.tensor([[*prompt.tokens[: prompt.length], *new]], device=engine.device)
            logs = model(ids, logits_to_keep=len(new) + 1).logits[0, :-1].log_softmax(1)
            total -= logs[range(len(new)), new].sum().item()
        return total / sum(map(len, continuations))

    with torch.inference_mode():
        with halved_if_faster():
            theirs, peer_seconds = timed(partial(generate, 32))
        sides = ours(augmenter, requests), partial(directly, 12)
        (_, seconds), (direct, direct_seconds) = in_turns(*sides, rounds=2)
        batches = engine.continuations(prompts, 0.9, 1)
        found = {i: new for rows, made in batches for i, new in zip(rows, made, strict=True)}
        own = loss([found[i] for i in sorted(found)])
        losses = f"{own:.2f}; transformers' {loss(theirs):.2f}, CTranslate2's {loss(direct):.2f}"
    peers = {"`generate`, sorted batches": peer_seconds, "CTranslate2 in int8": direct_seconds}
    return Measured(seconds, peers, f"Loss of the new tokens {losses}")


@torch.inference_mode()
def batched_filling(model, tokenizer, texts):
    """All texts of a batch take each step together, and only the masks get logits."""
    for batch in chunks(sorted(map(str.split, texts), key=len), 8):
        for place in range(len(batch[-1])):
            going = [words for words in batch if len(words) > place]
            for words in going:
                words[place] = tokenizer.mask_token
            inputs = tokenizer(list(map(" ".join, going)), padding=True, return_tensors="pt")
            hidden = model.bert(**inputs)[0][inputs["input_ids"] == tokenizer.mask_token_id]
            best = model.cls(hidden).float().topk(5)
            drawn = best.indices.gather(1, best.values.softmax(1).multinomial(1))[:, 0]
            for words, word in zip(
                going, tokenizer.convert_ids_to_tokens(drawn.tolist()), strict=True
            ):
                words[place] = word


def mask_filling(name, texts):
    """The pipeline is slow, so it gets an eighth of the texts, and its time is scaled by words."""
    augmenter = AUGMENTERS[name](faithful=True)
    [engine] = augmenter.engines("auto")
    work = ours(augmenter, requests_for(augmenter, texts, 1, 0))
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
    peers = {"fill-mask pipeline": peer_seconds * words / len(gaps)}
    small = torch.ao.quantization.quantize_dynamic(pipeline.model)
    runs = in_turns(work, partial(batched_filling, small, pipeline.tokenizer, texts), rounds=2)
    (_, seconds), (_, peers["transformers, batched, int8"]) = runs
    quality = f"{np.mean(shared):.0%} of the sampling probability is as in float32"
    return Measured(seconds, peers, quality)


def back_translation(texts):
    """The ordinary peer pads all texts to the longest, in batches of 32, as nlpaug does."""
    augmenter = AUGMENTERS["back_translation"](faithful=True, forward=FORWARD, backward=BACKWARD)
    engines = augmenter.engines("auto")
    work = ours(augmenter, requests_for(augmenter, texts, 1, 0))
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

    def directly(translators):
        current = texts
        for engine, translator, way in zip(
            engines, translators, (("en", "de"), ("de", "en")), strict=True
        ):
            tokenizer = engine.tokenizer
            ids = tokenizer([engine.prefix(*way) + text for text in current])["input_ids"]
            found = translator.translate_batch(
                list(map(tokenizer.convert_ids_to_tokens, ids)),
                beam_size=4,
                max_batch_size=max(1, min(16, len(ids) // cores())),
                max_decoding_length=int(PEER_TOKENS * max(map(len, ids))),
            )
            current = [tokenizer.convert_tokens_to_string(own.hypotheses[0]) for own in found]

    with torch.inference_mode():
        theirs, peer_seconds = timed(there_and_back)
    translators = [own.int8_model("Translator") for own in engines]
    (made, seconds), (_, direct) = in_turns(work, partial(directly, translators), rounds=2)
    kept = [i for i, text in enumerate(made) if isinstance(text, str)]

    def likeness(first, second):
        pairs = ((first[i].lower(), second[i].lower()) for i in kept)
        return np.mean([SequenceMatcher(None, a, b, autojunk=False).ratio() for a, b in pairs])

    alike = likeness(made, texts), likeness(theirs, texts)
    quality = "Likeness to the source {:.2f}; transformers' {:.2f}".format(*alike)
    return Measured(seconds, {"`generate`": peer_seconds, "CTranslate2 in int8": direct}, quality)


def llm(texts):
    """The peer gets the same questions in one batch. Its time is scaled by the tokens written."""
    settings = ChatSettings(model=CHAT_MODEL)
    chat = LocalChat(settings, "auto")
    questions = [
        Question(PROMPTS["paraphrase"].format(text=text), seed, 24 + len(text) // 2)
        for seed, text in enumerate(texts)
    ]
    list(chat.answer([Question("The model is loaded first.", 0, 2)]))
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
    with halved_if_faster():
        output, peer_seconds = timed(
            partial(model.generate, **inputs, max_new_tokens=limit, **drawn)
        )
    theirs = tokenizer.batch_decode(output[:, inputs["input_ids"].shape[1] :], True)
    pairs = zip(inputs["input_ids"], inputs["attention_mask"].bool(), strict=True)
    starts = [tokenizer.convert_ids_to_tokens(ids[real]) for ids, real in pairs]
    how = {f"sampling_{key.replace('_', '')}": drawn[key] for key in list(drawn)[1:]}
    how |= {"max_batch_size": -(-len(starts) // cores()), "include_prompt_in_result": False}
    generate = engine.int8_model("Generator").generate_batch
    (made, seconds), (found, direct) = in_turns(
        lambda: [reply.text for _, replies in chat.answer(questions) for reply in replies],
        partial(generate, starts, max_length=limit, **how),
        rounds=2,
    )
    own, peer = (sum(map(len, tokenizer(side)["input_ids"])) for side in (made, theirs))
    written = sum(len(one.sequences_ids[0]) for one in found)
    peers = {"`generate`": peer_seconds * own / peer, "CTranslate2 in int8": direct * own / written}
    lengths = (f"{total / len(texts):.0f}" for total in (own, peer, written))
    return Measured(
        seconds, peers, "{} tokens a reply; transformers' {}, CTranslate2's {}".format(*lengths)
    )


#: Each comparison, and how many sentences it gets.
CASES = {
    "back_translation": (back_translation, 12),
    "gpt2": (gpt2, 24),
    "bert_imf": (partial(mask_filling, "bert_imf"), 16),
    "llm": (llm, 16),
}


def stages():
    transformers.logging.set_verbosity_error()
    for name, (compare, count) in CASES.items():
        yield Stage(f"`{name}`", f"{count:,} sentences", *compare(reviews(count)))
