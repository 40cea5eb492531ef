"""The fine-tuned encoder: its recipe, calibration, place in a study and export."""

import shutil

import numpy as np
import pandas as pd
import pytest

import augbench
from augbench.classifiers.calibration import best_sharpness
from augbench.classifiers.heads import activated, linear_head
from augbench.classifiers.tuned import Tuned
from augbench.engines.encoder import Encoder
from augbench.study.grids import grids
from augbench.study.loading import read_settings
from augbench.study.schema import Study
from tests import made
from tests.test_classifiers import NOTHING, TEST, TRAIN, fit_of, fitted, real_pool

QUICK = {"name": "tuned", "learning_rate": 0.003, "least_updates": 60}


def test_untrained_it_is_the_cosine_to_each_classs_centred_mean(tiny_bert):
    model, pool = (
        Tuned(encoder={"model": tiny_bert, "precision": "float32"}, learning_rate=1e-12),
        real_pool("text"),
    )
    vectors = Encoder(model.encoder, "cpu").encode(pool.features.tolist())
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    means = np.stack([vectors[TRAIN[label::3]].mean(axis=0) for label in range(3)])
    means -= vectors[TRAIN].mean(axis=0)
    cosines = vectors[TEST] @ (means / np.linalg.norm(means, axis=1, keepdims=True)).T
    found = fitted(model, pool, fit_of(validation=NOTHING, epochs=1)).probabilities
    np.testing.assert_allclose(found, activated(5 * cosines, False), atol=1e-4)


@pytest.mark.parametrize("multi_label", [False, True])
def test_calibration_undoes_a_known_distortion(multi_label):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 4))
    chances = activated(logits, multi_label)
    targets = rng.random(logits.shape) < chances if multi_label else rng.multinomial(1, chances)
    assert best_sharpness(logits / 2, targets, multi_label) == pytest.approx(2, rel=0.08)
    assert best_sharpness(8 * np.eye(4) - 4, np.eye(4), multi_label) < 1


@pytest.mark.parametrize("frozen", [0, 0.5])
def test_packed_texts_get_the_gradients_of_transformers_own_padded_batch(tiny_bert, device, frozen):
    from augbench.classifiers.halves import Halves

    encoder = Tuned(encoder=tiny_bert)._encoder("cpu")
    ids = encoder.token_ids(made.tickets(70)["text"])
    halves = Halves(encoder.model, frozen).to(device).eval()
    weights, found = [own for own in halves.parameters() if own.requires_grad], []
    # The last pass reads the frozen layers' output from memory.
    for halves.packs in (False, True, True):
        halves.zero_grad()
        parts = halves(ids)
        sum(
            own[: len(ids[r]), 0].sum() for rows, h in parts for r, own in zip(rows, h, strict=True)
        ).backward()
        found.append(np.concatenate([own.grad.cpu().ravel() for own in weights]))
    assert len(weights) == 16 * len(halves.upper) and len(halves.lower) == (frozen > 0)
    np.testing.assert_allclose(found[1:], [found[0]] * 2, atol=1e-3 * abs(found[0]).max())


def test_it_is_scored_in_the_precision_that_it_is_exported_in(tiny_bert, tmp_path):
    model, pool = Tuned(**QUICK, encoder=tiny_bert), real_pool("text")
    result = fitted(model, pool, fit_of(epochs=5))
    _, head, settings, _ = model.portable(result.weights, tmp_path)
    vectors = Encoder(settings, "cpu").encode(pool.features[TEST].tolist())
    assert settings.precision == "int8"
    np.testing.assert_allclose(
        linear_head(head.arrays, vectors, False), result.probabilities, atol=1e-6
    )


@pytest.mark.parametrize("pooling", ["mean", "cls", "max", "lasttoken"])
def test_it_trains_and_exports_the_encoders_own_pooling_and_dense(tiny_bert, tmp_path, pooling):
    folder = made.with_modules(tiny_bert, tmp_path / "model", {"pooling_mode": pooling})
    model = Tuned(encoder={"model": str(folder), "precision": "float32"})
    encoder, texts = model._encoder("cpu"), ["parcel", "the big box is late again", "my card"]
    network = model._network(encoder, 3, False)
    trained = network.each(network.embedded, np.fromiter(encoder.token_ids(texts), object))
    exported = Encoder(model._saved(network, encoder, tmp_path), "cpu").encode(texts)
    assert trained.shape == (3, 8)
    np.testing.assert_allclose([trained, exported], [encoder.encode(texts)] * 2, atol=1e-5)


@pytest.mark.parametrize(
    ("classifiers", "expected"),
    [
        (["linear", "tuned"], ["none", "best_arm"]),
        (["linear", {"name": "tuned", "arms": "all"}], ["none", "duplicate", "rd"]),
        (["tuned"], ["none", "duplicate", "rd"]),
    ],
)
def test_which_arms_it_gets(classifiers, expected):
    study = Study(datasets={"a": {}}, augmenters=["rd", "mixup"], classifiers=classifiers)
    assert [own.job["augmenter"] for own in grids(study, "a") if own.classifier.costly] == expected


def test_a_files_study_has_it_unless_quick_and_says_what_it_will_take(tmp_path):
    made.tickets(60).to_csv(tmp_path / "a.csv", index=False)
    printed = made.augbench("run", "a.csv", "--out", "out", "--", "-n", cwd=tmp_path)
    assert "110 fits (100 of blend, 10 of tuned), about" in printed
    made.augbench("run", "a.csv", "--out", "out", "--quick", "--", "-n", cwd=tmp_path)
    assert read_settings(tmp_path / "out/study.yaml")["classifiers"] == ["blend"]


def test_a_study_fits_it_twice_a_fold_and_its_export_needs_nothing_else(
    tmp_path, tiny_bert, monkeypatch
):
    rows, encoder = made.tickets(120), shutil.copytree(tiny_bert, tmp_path / "encoder")
    rows.to_csv(tmp_path / "a.csv", index=False)
    file = made.write_study(
        tmp_path,
        datasets={"a": {"path": "a.csv"}},
        augmenters=["rd"],
        keep=[0.5],
        classifiers=[{"name": "mlp", "least_updates": 1, "epochs": 1}, QUICK],
        encoder="encoder",
        evaluation={"folds": 3, "repeats": 2},
    )
    assert "Model: tuned" in made.augbench("run", file, "--cores", 2)
    found = pd.concat(map(pd.read_parquet, (tmp_path / "results/predictions/a/tuned").iterdir()))
    assert found.groupby(["augmenter", "repeat"], observed=True).size().to_dict() == {
        ("best_arm", 0): 120,
        ("none", 0): 120,
    }
    shutil.rmtree(encoder)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    new = made.tickets(60, seed=1)
    model = augbench.load(tmp_path / "results/models/a")
    right = (model.predict(new["text"]) == new["label"]).mean()
    assert right > max(model.card.training["score_low"] - 0.1, 0.55)
