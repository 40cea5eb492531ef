"""`blend` against scikit-learn, its encoders and their prefixes, and its mean with `tuned`."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import augbench
from augbench.classifiers import blend, kernel
from augbench.classifiers.blend import Blend
from augbench.classifiers.heads import activated, tuned_blend_head
from augbench.classifiers.tuned import Tuned
from augbench.corpus.pool import Encoded
from augbench.engines.encoder import Encoder, prefix_of
from augbench.engines.settings import (
    DEFAULT_ENCODER,
    MULTILINGUAL_ENCODER,
    STRONGER_ENCODER,
    EncoderSettings,
)
from augbench.study.schema import Study
from tests import made
from tests.test_classifiers import (
    NOTHING,
    TEST,
    TRAIN,
    fit_of,
    fitted,
    multi_label_pool,
    real_pool,
)


def plain_features(features):
    moved = [own - own[TRAIN].mean(axis=0) for own in features.vectors]
    dense = [own / np.sqrt(np.square(own[TRAIN]).sum(axis=1).mean()) for own in moved]
    kinds = [
        {"token_pattern": r"\w+|\S", "ngram_range": (1, 2)},
        {"analyzer": "char_wb", "ngram_range": (2, 5)},
    ]
    fitted = [TfidfVectorizer(sublinear_tf=True, **own).fit(features.texts[TRAIN]) for own in kinds]
    return sparse.hstack(
        [*dense, *(own.transform(features.texts) * 0.5**0.5 for own in fitted)]
    ).tocsr()


@pytest.mark.parametrize("rows_a_class", [1, 1000])
@pytest.mark.parametrize("multi_label", [False, True])
def test_it_equals_scikit_learns_pipeline(monkeypatch, multi_label, rows_a_class):
    monkeypatch.setattr(kernel, "ROWS_A_CLASS", rows_a_class)
    pool = (multi_label_pool if multi_label else real_pool)("both")
    features, labels = plain_features(pool.features), pool.labels(TRAIN)
    # The bias is the weight of a constant feature.
    features = sparse.hstack([features, np.ones((150, 1))]).tocsr()
    model = LogisticRegression(alpha=0.1, fit_intercept=False, tol=1e-8, max_iter=2000)
    model, labels = (OneVsRestClassifier(model), labels[:, :3]) if multi_label else (model, labels)
    expected = model.fit(features[TRAIN], labels).predict_proba(features[TEST])
    found = fitted(Blend(), pool, fit_of(validation=NOTHING)).probabilities
    np.testing.assert_allclose(found[:, :3], expected, atol=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_soft_label_counts_as_a_weighted_row_of_each_class(seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(60, 30)).astype(np.float32) * rng.uniform(0.1, 1)
    targets, shares = rng.dirichlet([0.3] * 4, 60).astype(np.float32), rng.uniform(0.1, 2, 60)
    [weight], bias = kernel.solve([features], targets, shares, 10, False)
    model = LogisticRegression(alpha=0.1, tol=1e-8, max_iter=2000)
    model.fit(features.repeat(4, 0), np.tile(range(4), 60), (targets * shares[:, None]).ravel())
    found = activated(features @ weight + bias, False)
    np.testing.assert_allclose(found, model.predict_proba(features), atol=0.02)


def test_it_keeps_the_commonest_ngrams_within_its_limit(monkeypatch):
    monkeypatch.setattr(blend, "MOST_WEIGHTS", 150)
    pool = real_pool("both")
    result = fitted(Blend(), pool, fit_of())
    assert [result.weights.arrays[f"weight{kind}"].shape for kind in (0, 1)] == [(50, 3)] * 2
    again = Blend().probabilities(result.weights, pool.features[TEST])
    np.testing.assert_allclose(again, result.probabilities, atol=1e-5)


def test_texts_that_preprocessing_emptied_leave_the_classes_shares():
    pool, rows = real_pool("both"), TRAIN[(TRAIN % 3 > 0) | (TRAIN < 45)]
    empty = Encoded(np.full(150, "", object), (np.ones((150, 4), np.float32),))
    found = fitted(Blend(), replace(pool, features=empty), fit_of(rows, NOTHING)).probabilities
    np.testing.assert_allclose(found, [[0.2, 0.4, 0.4]] * len(TEST), atol=0.01)


@pytest.mark.parametrize(
    ("settings", "language", "expected"),
    [
        ({}, None, [DEFAULT_ENCODER, STRONGER_ENCODER]),
        ({"encoder": STRONGER_ENCODER}, "en", [DEFAULT_ENCODER, STRONGER_ENCODER]),
        ({}, "de", [MULTILINGUAL_ENCODER]),
        ({"encoder": "my/own"}, None, ["my/own"]),
        ({"classifiers": [{"name": "blend", "encoders": ["a/b", "c/d"]}]}, "de", ["a/b", "c/d"]),
    ],
)
def test_which_encoders_it_and_the_teacher_read(settings, language, expected):
    lists = {"classifiers": ["blend"], "augmenters": ["self_training"]}
    study = Study(datasets={"a": {"language": language}}, **lists | settings)
    for reader in (study.classifiers_of("a")["blend"], study.augmenters_of("a")["self_training"]):
        assert [own.model for own in reader.frozen_encoders()] == expected


def prompted(model, folder, **pooling):
    made.with_modules(model, folder, {"pooling_mode": "mean", "embedding_dimension": 32} | pooling)
    modules = json.loads((folder / "modules.json").read_text())[:1]
    modules.insert(0, {"type": "sentence_transformers.models.Transformer", "path": ""})
    numbered = [own | {"idx": n, "name": str(n)} for n, own in enumerate(modules)]
    (folder / "modules.json").write_text(json.dumps(numbered))
    prompts = {"prompts": {"query": "help today: ", "document": "big "}}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    return str(folder)


@pytest.mark.parametrize("counts", [True, False])
def test_a_models_own_prompt_is_used_as_sentence_transformers_does(tiny_bert, tmp_path, counts):
    from sentence_transformers import SentenceTransformer

    folder, texts = prompted(tiny_bert, tmp_path / "m", include_prompt=counts), ["my card", "fee"]
    expected = SentenceTransformer(folder, device="cpu").encode(texts, prompt_name="query")
    own = EncoderSettings(model=folder, precision="float32")
    bare = Encoder(own.model_copy(update={"prefix": ""}), "cpu").stored(texts)
    np.testing.assert_allclose(Encoder(own, "cpu").stored(texts), expected, atol=1e-5)
    assert np.abs(bare - expected).max() > 0.01


def test_e5_gets_its_prefix_and_a_model_from_before_gets_none(tiny_bert, tmp_path, monkeypatch):
    shutil.copytree(tiny_bert, tmp_path / STRONGER_ENCODER)
    monkeypatch.setenv("AUGBENCH_MIRROR", str(tmp_path))
    assert prefix_of(EncoderSettings(model=STRONGER_ENCODER)) == "query: "

    old = shutil.copytree(made.FORMATS / "model-1-linear", tmp_path / "old")
    before = augbench.load(old).predict_proba(["my card"])
    prompts = json.dumps({"prompts": {"query": "help "}})
    (old / "encoder" / "config_sentence_transformers.json").write_text(prompts)
    np.testing.assert_allclose(augbench.load(old).predict_proba(["my card"]), before, atol=1e-6)


def test_beside_tuned_it_brings_their_mean_which_is_exported_whole(
    tiny_bert, tmp_path, monkeypatch
):
    tuned = {"name": "tuned", "learning_rate": 0.003, "least_updates": 20}
    made.tickets(90).to_csv(tmp_path / "a.csv", index=False)
    both = [
        str(shutil.copytree(tiny_bert, tmp_path / "one")),
        prompted(tiny_bert, tmp_path / "two"),
    ]
    file = made.write_study(
        tmp_path,
        datasets={"a": {"path": "a.csv"}},
        augmenters=["names"],
        classifiers=[{"name": "blend", "encoders": both}, tuned],
        encoder="two",
        export={"classifier": "tuned_blend", "augmenter": "best_arm"},
        evaluation={"folds": 2, "repeats": 1},
    )
    assert "Model: tuned_blend, names" in made.augbench("run", file, "--cores", 2)
    board = pd.read_csv(tmp_path / "results/leaderboard.csv")
    assert board.groupby("classifier")["augmenter"].agg(set).to_dict() == {
        "blend": {"none", "names"},
        "tuned": {"none", "best_arm"},
        "tuned_blend": {"none", "best_arm"},
    }
    assert "<h3>tuned_blend " in (tmp_path / "results/report.html").read_text()
    fits = [
        own["fits"]
        for job, (_, own) in made.receipts(file.parent / "results").items()
        if "/tuned" in job
    ]
    assert fits == [2, 2]

    for folder in both:
        shutil.rmtree(folder)
    monkeypatch.setenv("AUGBENCH_CACHE", str(tmp_path / "cache"))
    model, new = augbench.load(tmp_path / "results/models/a"), made.tickets(60, seed=1)
    assert [own.prefix for own in model.card.encoders] == ["", "help today: ", "help today: "]
    assert (model.predict(new["text"]) == new["label"]).mean() > 0.85
    assert not list((tmp_path / "cache").glob("store*/*"))
    assert str(tmp_path) not in (tmp_path / "results/models/a/model.json").read_text()


def test_the_mean_is_that_of_the_two_alone_also_once_exported(tiny_bert, tmp_path):
    from augbench.classifiers.tuned_blend import TunedBlend

    tuned, pool, fit = Tuned(encoder=tiny_bert), real_pool("both"), fit_of(epochs=1)
    mean = TunedBlend.of(tuned, Blend())
    result = fitted(mean, pool, fit)
    one = fitted(tuned, replace(pool, features=pool.features.texts), fit).probabilities
    other = fitted(Blend(), pool, fit).probabilities
    np.testing.assert_allclose(result.first_half.probabilities, one, atol=1e-6)
    np.testing.assert_allclose(result.probabilities, (one + other) / 2, atol=1e-6)

    _, weights, _, [encoder] = mean.portable(result.weights, tmp_path)
    new = pool.features[TEST]
    vectors = (*new.vectors, Encoder(encoder, "cpu").encode(new.texts.tolist()))
    found = tuned_blend_head(weights.arrays, new.texts, vectors, False)
    np.testing.assert_allclose(found, result.probabilities, atol=1e-5)
