"""The masked and translation engines and word vectors, against their libraries."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers

from augbench.common.errors import UserError
from augbench.engines.masked import Gap, MaskedLM
from augbench.engines.neighbours import WordVectors
from augbench.engines.translator import Translator
from augbench.transforms.augmenters import AUGMENTERS
from tests import made

TEXTS = ["Help", *made.tickets(5)["text"]]


def in_order(batches):
    found = {
        row: result for rows, results in batches for row, result in zip(rows, results, strict=True)
    }
    return [found[row] for row in range(len(found))]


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


def test_beams_have_generates_scores_though_it_keeps_no_logits(
    translation_model, device, monkeypatch
):
    engine = Translator(translation_model, "float32", device)
    sources, generate = engine.tokenizer(TEXTS)["input_ids"], engine.torch_model.generate
    # Some hypotheses then end early, and the padding after them must not count.
    head = engine.torch_model.get_output_embeddings()
    ending = 3.0 * (torch.arange(head.out_features) == engine.tokenizer.eos_token_id)
    head.register_forward_hook(lambda _, inputs, logits: logits + ending.to(device))
    expected = []

    def watched(*given, **options):
        assert not options.get("output_scores")
        scored = {"output_scores": True, "return_dict_in_generate": True}
        expected.extend(generate(*given, **options | scored).sequences_scores.tolist())
        return generate(*given, **options)

    monkeypatch.setattr(engine.torch_model, "generate", watched)
    monkeypatch.setattr("augbench.engines.translator.LOGITS_AT_ONCE", 5000)
    found = [one for own in engine._search_torch(sources, 3, 8) for one in own]
    np.testing.assert_allclose([score for _, score in found], expected, atol=1e-4)
    assert any(engine.tokenizer.eos_token_id in tokens[:-1] for tokens, _ in found)


@pytest.mark.parametrize(("target", "token"), [("ar", "ara"), ("vi", "vie"), ("pt", "por")])
def test_a_model_for_several_languages_is_told_its_target(tiny_marian, tmp_path, target, token):
    file = shutil.copytree(tiny_marian, tmp_path / "marian") / "vocab.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {f">>{token}<<": 5}))
    engine = Translator(str(file.parent), "float32", "cpu")
    assert engine.prefix("en", target) == f">>{token}<< "
    # Only what release 0.3 made without the token gets new keys.
    assert (set(engine.identity) == {"model", "precision"}) == (target == "pt")


def test_portuguese_has_opus_models_of_other_names():
    names = [asset.name for asset in AUGMENTERS["back_translation"](pivot="pt").assets()]
    assert names == ["Helsinki-NLP/opus-mt-tc-big-en-pt", "Helsinki-NLP/opus-mt-ROMANCE-en"]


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
