"""Translated views, the consensus classifier and its controls, and the presets."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import augbench
from augbench.classifiers.consensus import ABLATIONS, Consensus
from augbench.classifiers.fusion import disagreement
from augbench.classifiers.training import seeded
from augbench.cli import launch
from augbench.common.errors import UserError
from augbench.engines.settings import View
from augbench.engines.translator import Translator
from augbench.engines.views import translated
from augbench.experiment.summary import summarise
from augbench.papers import PAPERS
from augbench.report.wording import on_augmentation
from augbench.study.arms import Arm
from augbench.study.loading import load_study, read_settings
from tests import made
from tests.arms import arm, pools_of
from tests.test_classifiers import NOTHING, TINY_CNN, fit_of, fitted, real_pool, small
from tests.test_experiment import folds_of, outcome_with

CONSENSUS = {"name": "consensus", "view": "nl", "hidden": 16, **TINY_CNN, "windows": [1, 2]}
ONCE = {"train": 60, "test": 30, "repeats": 2, "refit": False}


@pytest.fixture
def network():
    model, table = small("consensus"), np.random.default_rng(0).normal(size=(9, 16)).astype("f")
    with seeded():
        return model.assembled([model.convolutional(table, 3, False) for _ in range(2)])


INPUTS = np.column_stack([np.fromiter(texts, object) for texts in ([[1, 2], [3]], [[4], [5, 6]])])


def test_the_loss_on_the_worked_example(network, monkeypatch):
    fused, source = torch.tensor([[0.7, 0.2, 0.1]]), torch.tensor([[0.5, 0.3, 0.2]])
    monkeypatch.setattr(network, "forward", lambda _: [source.log(), fused.log(), fused.log()])
    entropy, _, _, term, least = map(float, network.terms(None, torch.tensor([[1.0, 0, 0]])))
    assert (term, entropy, entropy + term) == pytest.approx((0.5270, 0.6931, 1.2202), abs=1e-4)
    assert 0 < least == pytest.approx(disagreement(fused, fused)) and least < term
    np.testing.assert_allclose(network.chances(None), (source + 2 * fused) / 3, atol=1e-6)


@pytest.mark.parametrize(
    ("term", "updated"),
    [
        *(
            (term, {f"{term % 3} words", f"{term % 3} filters", f"{term % 3} output"})
            for term in (0, 1, 3, 4)
        ),
        (2, {"head", "0 words", "0 filters", "1 words", "1 filters"}),
    ],
)
def test_which_weights_each_term_updates(network, term, updated):
    with seeded():
        network.terms(INPUTS, torch.eye(3)[:2])[term].backward()
    parts = {"head": network.head[0].weight}
    for n, own in enumerate(network.branches):
        parts |= {
            f"{n} words": own.touched[1],
            f"{n} filters": own.filters,
            f"{n} output": own.output.weight,
        }
    assert {name for name, w in parts.items() if w.grad is not None and w.grad.any()} == updated


def test_the_controls_share_the_first_stage_and_change_nothing():
    model, pool, fit = small("consensus"), real_pool("pairs"), fit_of(epochs=10)
    result = fitted(model, pool, replace(fit, controls=True))
    found = result.controls
    assert list(found) == list(ABLATIONS)
    np.testing.assert_equal(result.probabilities, fitted(model, pool, fit).probabilities)
    alone = fitted(small("textcnn"), real_pool("text"), fit).probabilities
    np.testing.assert_allclose(found["source_only"], alone, atol=1e-6)
    np.testing.assert_allclose(2 * found["average"], alone + found["translation_only"], atol=1e-6)
    unguided = fitted(model.model_copy(update={"consensus": 0}), pool, fit).probabilities
    np.testing.assert_equal(found["no_consensus"], unguided)
    twins = replace(pool, features=pool.features[:, [0, 0]])
    np.testing.assert_equal(found["two_sources"], fitted(model, twins, fit).probabilities)
    cheap = fitted(model.model_copy(update={"controls": False}), pool, replace(fit, controls=True))
    np.testing.assert_equal(cheap.controls, {name: found[name] for name in list(ABLATIONS)[:3]})
    refit = fitted(model, pool, replace(fit, validation=NOTHING, fixed=result.chosen))
    np.testing.assert_allclose(refit.probabilities, result.probabilities, atol=1e-6)


@pytest.mark.parametrize(
    ("whole", "twins", "answer"),
    [
        (50, 140, "The translation helps"),
        (50, 50, "The ensemble helps"),
        (149, 150, "Neither"),
        (120, 50, "The translation hurts"),
    ],
)
def test_the_verdict_tells_the_translation_from_the_ensemble(whole, twins, answer):
    labels = np.arange(500) % 2
    splits = folds_of(labels, np.arange(500), repeats=3)
    errors = {None: whole} | dict.fromkeys(ABLATIONS, 150) | {"two_sources": twins}
    model = Consensus(id="c", view="nl")
    outcomes = {
        Arm(model, ablation=name): outcome_with(n, labels, splits) for name, n in errors.items()
    }
    summary = summarise(outcomes, labels, splits, "accuracy", 0.02)
    assert on_augmentation(summary, 0.02).answer.startswith(answer) and summary.choice == arm("c")
    assert summary.contrasts["c"]["translation"].gain == pytest.approx((twins - whole) / 500)


def test_a_view_has_every_row_and_each_copys_own_translation(tiny_marian, scripted_translator):
    view = View(source="en", target="nl", translator=tiny_marian, paired=True)
    assert translated(["the box. my card", "42"], view, "cpu") == (
        ["please box. please card", "42"],
        0,
    )
    texts, labels = made.tickets(20)["text"].tolist(), np.arange(20) % 2
    pools = pools_of(texts, labels, translations=translated(texts, view, "cpu")[0], view=view)
    [shared] = pools(arm("a", "rs", 2).transforms, folds_of(labels, np.arange(20)).each())
    sources, others = shared.pool.features.T
    assert len(sources) == 60 and others.tolist() == translated(sources, view, "cpu")[0]


def test_opus_is_told_the_language_only_if_it_knows_several(tiny_marian, tmp_path):
    folder = shutil.copytree(tiny_marian, tmp_path / "marian")
    assert Translator(str(folder), "float32").prefix("en", "zh") == ""
    vocabulary = json.loads((folder / "vocab.json").read_bytes()) | {">>cmn_Hans<<": 5}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    engine = Translator(str(folder), "float32")
    assert engine.tokenizer.tokenize(engine.prefix("en", "zh") + "box")[0] == ">>cmn_Hans<<"


def test_an_exported_model_translates_raw_text_itself(tmp_path, tiny_marian, tiny_vectors):
    rows, translator = made.tickets(90), shutil.copytree(tiny_marian, tmp_path / "marian")
    rows.to_csv(tmp_path / "a.csv", index=False)
    file = made.write_study(
        tmp_path,
        paper="wang2020",
        datasets={"trec": {"path": "a.csv"}},
        languages={"en": {"vectors": tiny_vectors}, "nl": {"translator": "marian", "beams": 1}},
        classifiers=[CONSENSUS | {"variant": "multichannel"}],
        augmenters=["rd"],
        copies=[1],
        evaluation=ONCE | {"repeats": 1},
    )
    printed, results = made.augbench("run", file, "--cores", 2), tmp_path / "results"
    assert "for 'en' are vectors.txt" in printed and "for 'nl' are trained on each fit's" in printed
    assert len(pd.read_parquet(results / "translations/trec/nl.parquet")) == 90
    board = pd.read_csv(results / "leaderboard.csv")
    assert set(board["augmenter"]) == {"none", "duplicate", "rd", *ABLATIONS}
    page = (results / "report.html").read_text()
    assert all(
        part in page for part in ("(95.6)", "(Figures 2 and 3)", "consensus term", "Into nl")
    )

    shutil.rmtree(translator)
    assert str(tmp_path.parent) not in (results / "models/trec/model.json").read_text()
    model = augbench.load(results / "models/trec")
    assert (model.predict(rows["text"]) == rows["label"]).mean() > 0.6
    stored = pd.read_parquet(results / "translations/trec/nl.parquet")["text"]
    np.testing.assert_allclose(
        model.predict_proba(rows["text"]), model.predict_proba(rows["text"], stored), atol=0.05
    )


def test_translations_can_come_from_a_column(tmp_path):
    rows = made.tickets(90)
    rows.assign(text=[f"ticket {n}" for n in range(90)], dutch=rows["text"]).to_csv(
        tmp_path / "a.csv", index=False
    )
    own = {"path": "a.csv", "translations": {"nl": "dutch"}, "language": "en"}
    model = {"name": "tfidf", "view": "nl"}
    file = made.write_study(
        tmp_path, datasets={"a": own}, classifiers=[model], augmenters=["rd"], evaluation=ONCE
    )
    assert "copies have no supplied translation" in made.augbench("run", file, "--cores", 2)
    made.augbench("predict", "results/models/a", "a.csv", "--out", "b.csv", cwd=tmp_path)
    assert (pd.read_csv(tmp_path / "b.csv")["prediction"] == rows["label"]).mean() > 0.9
    with pytest.raises(UserError, match="Give `translations`"):
        augbench.load(tmp_path / "results/models/a").predict(["ticket 1"])


@pytest.mark.parametrize(
    ("language", "cause"),
    [
        ({}, "Could not download the model Helsinki-NLP/opus-mt-en-nl.*name a folder"),
        ({"vectors": "./gone.bin"}, "gone.bin do not exist. Give `vectors` a file"),
        ({"vectors": {"corpus": "./gone.txt"}}, "gone.txt does not exist. Give `corpus`"),
    ],
    ids=["translator", "vectors", "corpus"],
)
def test_what_is_missing_is_named_before_any_training(
    tmp_path, monkeypatch, tiny_marian, language, cause
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    made.tickets(90).to_csv(tmp_path / "a.csv", index=False)
    file = made.write_study(
        tmp_path,
        datasets={name: {"path": "a.csv"} for name in "ab"},
        languages={"nl": language and language | {"translator": tiny_marian}},
        classifiers=["tfidf", CONSENSUS],
    )
    assert re.search(cause, made.augbench("run", file, "--cores", 4, fails=True))
    assert not list((tmp_path / "results" / "logs").glob("train/**/*.log"))


def test_the_preset_has_every_published_cell():
    file = launch.presets()["wang2020"]
    study = load_study(read_settings(file), file)
    ours = {(name, m.variant, m.view) for name in study.datasets for m in study.classifiers}
    stated = PAPERS["wang2020"].published("accuracy")
    assert ours == {(r["dataset"], r["variant"], r["language"]) for r in stated if r["language"]}
    assert study.classifiers_of("mr")["nl_static"].vectors.name == "word2vec-google-news-300"
    assert not study.classifiers_of("mr")["nl_rand"].assets()
