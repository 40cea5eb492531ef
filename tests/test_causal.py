"""The causal engine against transformers' `generate`."""

import numpy as np
import pytest
import torch
import transformers

from augbench.engines.causal import PLAIN_TYPES, CausalLM
from augbench.engines.prompts import Prompt
from augbench.engines.sampling import sample
from tests import made
from tests.test_language_models import TEXTS, in_order

SIZES = made.TINY_BERT | {"num_key_value_heads": 2, "initializer_range": 0.3}
TOKENS = {"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
LINEAR_HEADS = {
    f"linear_{key}": size
    for side in ("key", "value")
    for key, size in ((f"{side}_head_dim", 8), (f"num_{side}_heads", 2))
}
FAMILIES = {kind: {} for kind in PLAIN_TYPES} | {
    "llama": {"num_key_value_heads": 1},
    "mistral": {"sliding_window": None},
    "mistral, sliding": {"sliding_window": 3},
    "gemma2": {"sliding_window": 3, "final_logit_softcapping": 2.0, "head_dim": 16},
    "granite": {"logits_scaling": 8.0},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "qwen3_5_text": {"layer_types": ["linear_attention", "full_attention"], **LINEAR_HEADS},
}


def tiny_model(folder, family):
    tokenizer = made.byte_tokenizer("GPT2Tokenizer")
    settings = {"vocab_size": len(tokenizer), **SIZES, **TOKENS, **FAMILIES[family]}
    config = transformers.AutoConfig.for_model(family.partition(",")[0], **settings)
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model


def shared_prompts(engine, total=14):
    texts = (tuple(engine.model.tokenizer.encode(text).ids)[:12] for text in TEXTS[:3])
    cuts = [(ids, length) for ids in texts for length in sorted({1, min(3, len(ids)), len(ids)})]
    return [Prompt(ids, length, total - length, seed) for seed, (ids, length) in enumerate(cuts)]


@pytest.mark.parametrize("family", FAMILIES)
def test_sampled_continuations_of_shared_prompts_equal_generate_one_by_one(
    tmp_path, family, device
):
    """Sampled, as scaling or capping the logits leaves the likeliest token as it is."""
    model, engine = tiny_model(tmp_path, family), CausalLM(str(tmp_path), "float32", device)
    prompts = shared_prompts(engine)
    for prompt, ours in zip(prompts, in_order(engine.continuations(prompts, 0.9, 1)), strict=True):
        stream = np.random.default_rng(prompt.seed)

        def choose(_, logits, stream=stream):
            return torch.eye(logits.shape[1])[sample(logits, [stream], 0.9, 1)]

        start = torch.tensor([prompt.tokens[: prompt.length]])
        expected = model.generate(start, max_new_tokens=prompt.new, logits_processor=[choose])
        assert ours == [token for token in expected[0, prompt.length :].tolist() if token != 0]


def test_both_loops_write_the_same_up_to_the_models_last_position(tiny_gpt2, monkeypatch):
    engine = CausalLM(tiny_gpt2, "float32", "cpu")
    prompts = shared_prompts(engine, engine.model.max_tokens)[-3:]
    own, identity = in_order(engine.continuations(prompts, 1, 0)), engine.identity
    monkeypatch.setattr(CausalLM, "is_plain", False)
    assert in_order(engine.continuations(prompts, 1, 0)) == own
    assert set(identity) == {"model", "precision"} < set(engine.identity)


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


def test_bfloat16_is_checked_against_float32(tiny_gpt2, empty_cache, monkeypatch):
    monkeypatch.setattr("augbench.engines.base.fast_precision", lambda *_: "bfloat16")
    monkeypatch.setattr(CausalLM, "tolerance", 1.0)
    assert CausalLM(tiny_gpt2, device="cpu").precision == "bfloat16"
    monkeypatch.setattr(CausalLM, "tolerance", 1e-6)
    assert CausalLM(tiny_gpt2, device="cpu").precision == "float32"
