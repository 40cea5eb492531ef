import json
import subprocess
import sys

import numpy as np
import pytest
from benchmarks.timing import cosines

from augbench.engines.backbone import Backbone, on_host
from augbench.engines.batching import run_batches, spread, token_batches
from augbench.engines.encoder import Encoder
from augbench.engines.pooling import FLAGS
from augbench.engines.settings import EncoderSettings
from tests import made

TEXTS = [*made.tickets(20)["text"], "", "ok", "word " * 200]


def token_vectors(folder, text):
    """transformers in float32, one text at a time."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    inputs = AutoTokenizer.from_pretrained(folder)(text, truncation=True, return_tensors="pt")
    inputs.pop("token_type_ids", None)
    with torch.no_grad():
        return AutoModel.from_pretrained(folder)(**inputs).last_hidden_state[0].numpy()


@pytest.fixture(scope="module")
def reference(tiny_bert):
    return np.stack([token_vectors(tiny_bert, text).mean(axis=0) for text in TEXTS])


def test_float32_equals_transformers(tiny_bert, reference, device):
    encoder = Encoder(EncoderSettings(model=tiny_bert, precision="float32"), device)
    np.testing.assert_allclose(encoder.encode(TEXTS), reference, atol=1e-4)
    assert encoder.count_cut(TEXTS) == 1


def test_int8_is_close_to_transformers_and_ignores_its_batch(tiny_bert, reference):
    encoder = Encoder(EncoderSettings(model=tiny_bert), "cpu")
    vectors = encoder.encode(TEXTS)
    assert encoder.precision == "int8" and cosines(vectors, reference).min() > 0.99
    np.testing.assert_array_equal(
        vectors, np.concatenate([encoder.encode([text]) for text in TEXTS])
    )


def test_int8_leaves_torchs_threads_alone(tiny_bert):
    import torch

    torch.set_num_threads(2)
    Encoder(EncoderSettings(model=tiny_bert, precision="int8"), "cpu").encode(TEXTS)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    assert threads == 2


def test_a_model_that_int8_would_spoil_runs_in_float32(tiny_bert, monkeypatch):
    monkeypatch.setattr(Backbone, "tolerance", -1)
    assert Encoder(EncoderSettings(model=tiny_bert), "cpu").precision == "float32"


def test_an_architecture_without_a_fast_path(tmp_path):
    settings = {**made.TINY_BERT, "max_position_embeddings": 66}
    folder = made.save_tiny(
        tmp_path, "MPNetModel", "MPNetConfig", made.wordpiece_tokenizer(), **settings
    )
    expected = [token_vectors(folder, text).mean(axis=0) for text in TEXTS[-4:]]
    np.testing.assert_allclose(
        Encoder(EncoderSettings(model=folder, precision="float32")).encode(TEXTS[-4:]),
        expected,
        atol=1e-4,
    )


def sentence_transformer(folder):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder), device="cpu", model_kwargs={"use_kernels": False})


@pytest.mark.parametrize(
    ("pooling", "width", "activation", "dense"),
    [
        *(({"pooling_mode": mode}, 32, "Identity", {}) for mode in FLAGS.values()),
        ({"pooling_mode": ["mean", "cls"]}, 64, "GELU", {"use_residual": True}),
        ({f"pooling_mode_{flag}": True for flag in reversed(FLAGS)}, 192, "Tanh", {}),
        ({}, 32, "ReLU", {"out_features": 32, "use_residual": True}),
        ({}, 32, "Sigmoid", {"bias": False}),
    ],
)
def test_modules_give_sentence_transformers_vectors(
    tiny_bert, tmp_path, pooling, width, activation, dense, device
):
    import torch
    from sentence_transformers.sentence_transformer.modules import Dense

    model, function = sentence_transformer(tiny_bert), getattr(torch.nn, activation)()
    model.append(Dense(width, activation_function=function, **{"out_features": 8} | dense))
    model.save(str(tmp_path), create_model_card=False)
    settings = {"word_embedding_dimension": 32, **pooling}
    (tmp_path / "1_Pooling" / "config.json").write_text(json.dumps(settings))
    expected = sentence_transformer(tmp_path).encode(TEXTS)
    ours = Encoder(EncoderSettings(model=str(tmp_path), precision="float32"), device)
    np.testing.assert_allclose(ours.encode(TEXTS), expected, atol=1e-4)
    # In int8, the same modules get numpy's arrays.
    ids = ours.token_ids(TEXTS)
    hidden = on_host(ours.backbone.hidden(ids))
    np.testing.assert_allclose(ours.pooling(hidden, list(map(len, ids))), expected, atol=1e-4)


def test_a_sharded_t5_without_a_decoder_gives_sentence_transformers_vectors(tmp_path):
    from transformers import T5Config, T5EncoderModel

    tokenizer = made.wordpiece_tokenizer()
    config = T5Config(vocab_size=len(tokenizer), d_model=32, d_ff=32, num_layers=1, num_heads=2)
    T5EncoderModel(config).save_pretrained(tmp_path, max_shard_size="20KB")
    tokenizer.save_pretrained(tmp_path)
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    ours = Encoder(EncoderSettings(model=str(tmp_path), precision="float32"), "cpu").encode(TEXTS)
    np.testing.assert_allclose(ours, sentence_transformer(tmp_path).encode(TEXTS), atol=1e-4)


def test_stored_vectors_come_back_without_a_model_library(tiny_bert):
    encoder = Encoder(EncoderSettings(model=tiny_bert), "cpu")
    np.testing.assert_array_equal(encoder.stored(TEXTS), encoder.encode(TEXTS))
    script = f"""
import sys
from augbench.engines.encoder import Encoder, EncoderSettings
encoder = Encoder(EncoderSettings(model={tiny_bert!r}), "cpu")
shape = encoder.stored({TEXTS[:3]!r}).shape
print(shape, {{"torch", "ctranslate2", "transformers"}} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert printed == "(3, 32) set()\n"


@pytest.mark.parametrize("workers", [1, 2])
def test_batches_keep_their_budget_and_halve_after_running_out_of_memory(workers):
    lengths = np.random.default_rng(0).integers(1, 40, size=10_000).tolist()
    batches = token_batches(lengths, 512)
    assert all(len(batch) * max(lengths[row] for row in batch) <= 512 for batch in batches)

    def run(batch):
        if len(batch) > 20:
            raise RuntimeError("CUDA out of memory")
        return batch

    assert sorted(row for _, done in run_batches(run, batches, workers) for row in done) == list(
        range(10_000)
    )


def test_dropout_in_batches_equals_transformers_text_by_text(tiny_bert, device):
    import torch
    from transformers import AutoModel

    encoder, seeds = Encoder(EncoderSettings(model=tiny_bert), device), range(len(TEXTS))
    model = AutoModel.from_pretrained(tiny_bert, attn_implementation="eager").train()
    found = encoder.with_dropout(TEXTS, seeds)
    alone = [encoder.with_dropout([text], [seed])[0] for seed, text in enumerate(TEXTS)]
    np.testing.assert_allclose(found, alone, atol=1e-4)
    # A GPU's fused dropout draws in another order.
    for seed, ids in enumerate(encoder.token_ids(TEXTS) if device == "cpu" else []):
        torch.manual_seed(seed)
        expected = model(torch.tensor([ids])).last_hidden_state[0].mean(0).detach()
        np.testing.assert_allclose(found[seed], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("family", "own"), [("MPNet", {}), ("T5", {}), ("DebertaV2", {"relative_attention": True})]
)
def test_dropout_runs_in_other_families(tmp_path, family, own):
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, **own}
    made.save_tiny(
        tmp_path, f"{family}Model", f"{family}Config", made.wordpiece_tokenizer(), **sizes
    )
    encoder = Encoder(EncoderSettings(model=str(tmp_path), precision="float32"), "cpu")
    first, second = encoder.with_dropout([TEXTS[0]] * 2, [1, 2])
    np.testing.assert_allclose(second, encoder.with_dropout(TEXTS[:1], [2])[0], atol=1e-4)
    assert not np.allclose(first, second, atol=1e-3)


def test_few_batches_are_cut_so_that_every_worker_has_one():
    assert spread([[0, 1, 2, 3, 4]], 2) == [[0, 2, 4], [1, 3]]
    assert spread([[0, 1], [2]], 8) == [[0], [1], [2]]
    assert spread([[0, 1], [2, 3]], 2) == [[0, 1], [2, 3]] and spread([], 2) == []
