"""The fast TextCNN against a plain one, its word vectors, and tokenising."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from benchmarks.networks import PlainTextCnn

from augbench.classifiers.textcnn import TextCnn
from augbench.classifiers.training import seeded
from augbench.common.errors import UserError
from augbench.engines.settings import Vectors
from augbench.engines.word2vec import load_vectors
from augbench.text.segmenting import tokens
from tests import made
from tests.test_classifiers import NOTHING, TEST, TINY_CNN, fit_of, fitted, real_pool


@pytest.mark.parametrize("variant", ["rand", "static", "non-static", "multichannel"])
def test_it_takes_the_steps_of_a_plain_padded_network_with_dense_adadelta(variant, device):
    rng = np.random.default_rng(0)
    table = np.pad(rng.uniform(-1, 1, (60, 6)), ((1, 0), (0, 0))).astype(np.float32)
    model, channels = (
        TextCnn(variant=variant, filters=4, dropout=0),
        1 + (variant == "multichannel"),
    )
    with seeded():
        ours = model.convolutional(channels * table, 3, False).to(device)
        plain = PlainTextCnn(table, 3, variant, filters=4, dropout=0).to(device)
    with torch.no_grad():
        ours.bias.uniform_(-0.3, 0.3)
        ours.output.weight.mul_(8)
        plain.output.load_state_dict(ours.output.state_dict())
        for number, convolution in enumerate(plain.convolutions):
            own = range(4 * number, 4 * number + 4)
            convolution.weight.copy_(torch.stack([ours.filters[ours.owners == f].T for f in own]))
            convolution.bias.copy_(ours.bias[own.start : own.stop])

    update = ours.updater(30)
    for _ in range(30):
        texts = np.fromiter((rng.integers(0, 61, n).tolist() for n in (1, 7, 3, 2)), object)
        labels = torch.as_tensor(rng.integers(0, 3, 4), device=device)
        ours.zero_grad()
        ours.loss(texts, labels).backward()
        update()
        plain.step(plain.padded(texts, 12), labels)
    expected = plain(plain.padded(texts, 12)).softmax(1).detach().cpu()
    np.testing.assert_allclose(
        ours.probabilities(texts), expected, atol=2e-3 if device == "cuda" else 1e-5
    )
    trained = sum(embedding.weight for embedding in plain.channels)
    torch.testing.assert_close(ours.table, trained, atol=1e-3 if device == "cuda" else 1e-5, rtol=0)
    assert (ours.table.cpu().numpy() == channels * table).all() == (variant == "static")


@pytest.mark.usefixtures("gensim")
def test_a_word_that_no_training_row_has_keeps_its_vector_also_after_export(tmp_path):
    file = made.save_vectors(tmp_path / "v.txt", (*made.WORDS, "Shipment"))
    model, pool = TextCnn(**TINY_CNN, variant="static", vectors=str(file)), real_pool("text")
    pool.features[TEST[:2]] = ["shipment", "zzz"]
    result = fitted(model, pool, fit_of())
    assert "shipment" not in result.weights.vocabulary
    assert not np.allclose(*result.probabilities[:2], atol=1e-3)
    np.testing.assert_allclose(
        model.probabilities(result.weights, pool.features[TEST]), result.probabilities, atol=1e-6
    )
    alone, weights, *_ = model.portable(result.weights, tmp_path)
    file.unlink()
    np.testing.assert_allclose(
        alone.probabilities(weights, pool.features[TEST]), result.probabilities, atol=1e-6
    )


@pytest.mark.usefixtures("gensim")
def test_without_vectors_they_are_trained_on_the_training_rows_alone():
    model, pool = TextCnn(**TINY_CNN, variant="static"), real_pool("text")
    changed = replace(
        pool, features=np.concatenate([pool.features[:90], pool.features[90:][::-1] * 2])
    )
    first, second = (
        fitted(model, own, fit_of(validation=NOTHING, epochs=1)) for own in (pool, changed)
    )
    np.testing.assert_equal(first.weights.arrays["table"], second.weights.arrays["table"])
    random = fitted(TextCnn(**TINY_CNN), pool, fit_of(validation=NOTHING, epochs=1)).weights
    assert not np.allclose(first.weights.arrays["table"], random.arrays["table"], atol=0.05)
    assert model.notes(["de"]) == [
        "The word vectors for 'de' are trained on each fit's training rows."
    ]


@pytest.mark.usefixtures("gensim")
def test_vectors_from_a_corpus_put_a_topics_words_together(tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(made.tickets(6000)["text"]) + "\n我的银行卡" * 2)
    vectors = load_vectors(Vectors(corpus=str(tmp_path / "corpus.txt")))
    assert set(vectors.nearest(["invoice"], 3)["invoice"]) <= set(made.TOPICS["billing"].split())
    assert "银行卡" in vectors.index
    (tmp_path / "old.txt").write_bytes(b"fine\ncaf\xe9")
    with pytest.raises(UserError, match="line 2: not UTF-8"):
        load_vectors(Vectors(corpus=str(tmp_path / "old.txt")))


def test_training_stops_when_patience_runs_out_but_not_within_a_sequence(monkeypatch):
    from augbench.classifiers.convolution import Convolutional

    scored = []
    monkeypatch.setattr(
        Convolutional,
        "probabilities",
        lambda _, rows: scored.append(1) or np.full((len(rows), 3), 1 / 3),
    )
    model = TextCnn(**TINY_CNN | {"epochs": 10, "patience": 2})
    for may_stop, checkpoints in ((True, 3), (False, 10)):
        scored.clear()
        result = fitted(model, real_pool("text"), replace(fit_of(epochs=10), may_stop=may_stop))
        assert (result.chosen, len(scored) - 1) == (6, checkpoints)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It doesn’t fit, Bob's (big) box!", "It does n't fit , Bob 's ( big ) box !"),
        ("it does n't fit", "it does n't fit"),
        ("Größe ändern", "Größe ändern"),
        ("我的银行卡被拒绝了,iPhone坏了", "我 的 银行卡 被 拒绝 了 , iPhone 坏 了"),
    ],
)
def test_tokens_suit_the_language(text, expected):
    assert tokens(text) == expected.split()
