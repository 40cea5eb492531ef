"""The causal, masked and translation engines and word vectors, against their libraries."""

import numpy as np
import pytest
import torch
import transformers

from augbench.common.errors import UserError
from augbench.engines.causal import CausalLM, Prompt
from augbench.engines.decoding import sample
from augbench.engines.masked import Gap, MaskedLM
from augbench.engines.neighbours import WordVectors
from augbench.engines.translator import Translator
from tests import made

TEXTS = ["Help", *made.tickets(5)["text"]]


def in_order(batches):
    found = {
        row: result for rows, results in batches for row, result in zip(rows, results, strict=True)
    }
    return [found[row] for row in range(len(found))]


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_greedy_continuations_of_shared_prompts_equal_generate_one_by_one(
    tiny_gpt2, tmp_path, family, device
):
    folder = tiny_gpt2
    if family == "llama":
        settings = {
            **made.TINY_BERT,
            "num_key_value_heads": 1,
            "eos_token_id": 0,
            "initializer_range": 0.3,
        }
        folder = made.save_tiny(
            tmp_path,
            "LlamaForCausalLM",
            "LlamaConfig",
            made.byte_tokenizer("GPT2Tokenizer"),
            **settings,
        )
    engine, prompts = CausalLM(folder, "float32", device), []
    for text in TEXTS:
        ids = tuple(engine.model.tokenizer.encode(text).ids)
        prompts += [
            Prompt(ids, length, 14 - length, 0) for length in {1, min(3, len(ids)), len(ids)}
        ]
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    for prompt, ours in zip(prompts, in_order(engine.continuations(prompts, 1, 0)), strict=True):
        start = torch.tensor([prompt.tokens[: prompt.length]])
        expected = model.generate(start, max_new_tokens=prompt.new, do_sample=False)[
            0, prompt.length :
        ]
        assert ours == [token for token in expected.tolist() if token != 0]


def test_a_row_ends_at_the_end_token_and_others_go_on(tiny_gpt2):
    engine = CausalLM(tiny_gpt2, "float32", "cpu")
    prompts = [
        Prompt(tuple(engine.model.tokenizer.encode(t).ids), 2, 9, n) for n, t in enumerate(TEXTS)
    ]
    whole = in_order(engine.continuations(prompts, 0.9, 1))
    engine._ends = {end := whole[2][3]}
    expected = [own[: own.index(end)] if end in own else own for own in whole]
    assert in_order(engine.continuations(prompts, 0.9, 1)) == expected


@pytest.mark.parametrize(("top_p", "temperature"), [(0.9, 1), (0.5, 1.5), (0.01, 1), (1, 0.7)])
def test_sampling_follows_transformers_nucleus(top_p, temperature):
    logits = torch.randn(1, 12, generator=torch.Generator().manual_seed(0)) * 1.5
    expected = (
        transformers.TopPLogitsWarper(top_p)(None, logits / temperature).softmax(1)[0].numpy()
    )
    drawn = sample(
        logits.repeat(20_000, 1), [np.random.default_rng(0)] * 20_000, top_p, temperature
    )
    shares = np.bincount(drawn, minlength=12) / 20_000
    np.testing.assert_allclose(shares, expected, atol=0.012)
    assert not shares[expected == 0].any()


@pytest.fixture(scope="module", params=["bert", "roberta"])
def masked_model(request, tiny_bert, tmp_path_factory):
    if request.param == "bert":
        return tiny_bert
    tokenizer, folder = made.byte_tokenizer("RobertaTokenizer"), tmp_path_factory.mktemp("roberta")
    return made.save_tiny(
        folder, "RobertaForMaskedLM", "RobertaConfig", tokenizer, **made.TINY_BERT
    )


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("int8", 0.02)])
def test_mask_filling_equals_the_pipeline(masked_model, precision, tolerance):
    engine = MaskedLM(masked_model, precision, "cpu")
    pipeline = transformers.pipeline("fill-mask", masked_model, device="cpu", top_k=50)
    gaps = [Gap("", " is late"), Gap("my card is ", "."), Gap("the ", " with my new phone again")]
    tokens, chances = engine.fill(gaps, np.ones(len(engine.words), bool), 5)
    for gap, own, ours in zip(gaps, tokens, chances, strict=True):
        found = pipeline(gap.before + pipeline.tokenizer.mask_token + gap.after)
        scores = {candidate["token"]: candidate["score"] for candidate in found}
        np.testing.assert_allclose(ours, [scores[token] for token in own], rtol=tolerance)
        np.testing.assert_allclose(ours, list(scores.values())[:5], rtol=tolerance)


def test_only_whole_words_are_candidates_even_in_a_text_that_is_too_long(masked_model, device):
    engine = MaskedLM(masked_model, device=device)
    assert set(made.WORDS) <= set(engine.words)
    assert not any(mark in word for word in engine.words for mark in ("##", "Ġ", "MASK", "<mask"))
    gaps = [Gap("ZX-40(77)/B " * 50, " [MASK] <mask> x9" * 50)]
    tokens, _ = engine.fill(gaps, engine.allowing(str.isalpha), 20)
    assert all(engine.words[token].isalpha() for token in tokens[0])


@pytest.fixture(scope="module", params=["marian", "t5"])
def translation_model(request, tiny_marian, tmp_path_factory):
    if request.param == "marian":
        return tiny_marian
    pieces = ["<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in made.WORDS)]
    tokenizer = transformers.T5Tokenizer([(piece, -1.0) for piece in pieces], extra_ids=0)
    settings = {
        "d_model": 32,
        "d_kv": 16,
        "d_ff": 32,
        "num_layers": 1,
        "num_heads": 2,
        "n_positions": 64,
    }
    folder = tmp_path_factory.mktemp("t5")
    return made.save_tiny(
        folder,
        "T5ForConditionalGeneration",
        "T5Config",
        tokenizer,
        decoder_start_token_id=0,
        **settings,
    )


def test_batched_translation_equals_generate_one_by_one(translation_model, device):
    engine = Translator(translation_model, "float32", device)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(translation_model)
    for text, [ours] in zip(TEXTS, in_order(engine.translate(TEXTS, beams=1)), strict=True):
        inputs = engine.tokenizer(text, return_tensors="pt")
        limit = min(2 * inputs["input_ids"].shape[1] + 10, 63)
        tokens = model.generate(**inputs, max_new_tokens=limit, forced_eos_token_id=None)[
            0, 1:
        ].tolist()
        assert ours.complete == (tokens[-1] == engine.tokenizer.eos_token_id)
        assert ours.text == engine.tokenizer.decode(tokens[: len(tokens) - ours.complete]).strip()


def test_int8_translation_scores_as_float32_and_skips_only_what_is_too_long(translation_model):
    fast, exact = (
        Translator(translation_model, precision, "cpu") for precision in ("int8", "float32")
    )
    assert fast.deviation(fast.probe(), exact.probe()) < fast.tolerance
    found = fast.stored([*TEXTS, "parcel " * 700], beams=3)
    assert [len(own) for own in found] == [3] * len(TEXTS) + [0]
    assert all(own[0].score >= own[1].score >= own[2].score for own in found[:-1])


def test_a_model_without_the_layers_for_its_task_is_refused(tmp_path):
    folder = made.save_tiny(
        tmp_path, "BertModel", "BertConfig", made.wordpiece_tokenizer(), **made.TINY_BERT
    )
    with pytest.raises(UserError, match="would be random"):
        MaskedLM(folder, device="cpu").fill([Gap("the ", "")], np.ones(5, bool), 1)


def test_bfloat16_is_checked_against_float32(tiny_gpt2, empty_cache, monkeypatch):
    monkeypatch.setattr("augbench.engines.base.fast_precision", lambda *_: "bfloat16")
    monkeypatch.setattr(CausalLM, "tolerance", 1.0)
    assert CausalLM(tiny_gpt2, device="cpu").precision == "bfloat16"
    monkeypatch.setattr(CausalLM, "tolerance", 1e-6)
    assert CausalLM(tiny_gpt2, device="cpu").precision == "float32"


@pytest.mark.parametrize(
    ("name", "count", "options"),
    [
        ("a.txt", 7, {}),
        ("a.bin.gz", 17_000, {"binary": True}),
        ("glove.txt", 900, {"write_header": False}),
    ],
)
@pytest.mark.usefixtures("gensim")
def test_neighbours_equal_gensims(tmp_path, name, count, options):
    words = [f"w{number}" for number in range(count)]
    file, asked = made.save_vectors(tmp_path / name, words, **options), words[:: count // 40 + 1]
    reading = {"binary": "binary" in options, "no_header": "write_header" in options}
    expected = made.gensims_neighbours(file, asked, 10, **reading)
    assert WordVectors(str(file)).nearest([*asked, "unknown"], 10) == expected


@pytest.mark.usefixtures("gensim")
def test_a_file_that_holds_no_vectors_is_named(tmp_path):
    (tmp_path / "a.txt").write_text("some words here\nand more of them")
    with pytest.raises(UserError, match=r"a\.txt is not in word2vec's or GloVe's format \(Value"):
        WordVectors(str(tmp_path / "a.txt")).nearest(["some"], 1)


def test_pickled_vectors_are_refused(tmp_path):
    (tmp_path / "a.kv").touch()
    with pytest.raises(UserError, match="is a pickle"):
        WordVectors(str(tmp_path / "a.kv"))
