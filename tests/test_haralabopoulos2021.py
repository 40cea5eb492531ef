"""The paper's augmenters, its BiLSTM, the leak audit and the presets."""

from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import augbench
from augbench.classifiers import CLASSIFIERS
from augbench.cli import launch
from augbench.common.errors import UserError
from augbench.experiment.audit import audited
from augbench.experiment.fits import Trainer
from augbench.papers import PAPERS
from augbench.study.loading import load_study, read_settings
from augbench.text.steps import MinLength, TfidfFilter
from augbench.transforms.augmenters.reversal import flip_labels
from tests import made
from tests.arms import arm, pools_of
from tests.test_experiment import folds_of

PAIRS = {"joy": "sadness", "fear": "anger", "trust": "disgust", "optimism": "pessimism"}


def reversed_by(method, text, label="joy", **settings):
    frame = augbench.augment([text], method, 1, labels=[label], opposites=PAIRS, **settings)
    return frame.loc[0, ["text", "label", "flipped"]].tolist()


@pytest.mark.parametrize("copies", [1, 4])
def test_permutation_multiplies_every_count_exactly_and_repeats_no_sentence(copies):
    rows = made.tickets(40)
    texts = [*rows["text"], "cold rain today", "rain cold today", "ha ha ha", "rain rain today"]
    labels = [*rows["label"], *"wxyz"]
    frame = augbench.augment(texts, "permutation", copies, labels=labels, faithful=True)
    assert Counter(" ".join(frame["text"]).split()) == Counter(" ".join(texts * copies).split())
    assert Counter(frame["label"]) == Counter(labels * copies)
    new = frame[frame["changed"]].drop_duplicates(["source_id", "text"])["text"]
    assert new.is_unique and not set(new) & set(texts)
    assert len(new) == 40 * copies + min(2 * copies, 4) + min(copies, 2)


def test_permutation_draws_uniformly():
    drawn = Counter(
        augbench.augment(["a b c"], "permutation", 1, seed=s)["text"][0] for s in range(200)
    )
    assert set(drawn) == {" ".join(order) for order in permutations("abc")} - {"a b c"}
    assert min(drawn.values()) > 22


def test_flipping_follows_the_worked_examples():
    sets = [["joy", "optimism"], ["anger", "disgust", "fear"], ["anger", "fear"], [], ["love"]]
    expected = [["pessimism", "sadness"], ["anger", "fear", "trust"], None, None, None]
    assert flip_labels(sets, tuple(PAIRS.items())) == expected
    assert flip_labels([1, 0, 2], (("0", "1"),)) == [0, 1, None]


@pytest.mark.usefixtures("wordnet")
def test_antonym_and_negation_follow_the_worked_examples():
    assert reversed_by("antonym", "we win final", faithful=True) == [
        "we lose final",
        "sadness",
        True,
    ]
    negated = reversed_by("negation", "really enjoy sunny morning", "anger", faithful=True)
    assert negated == ["really enjoy not sunny morning", "fear", True]
    assert reversed_by("antonym", "The courier was slow.")[0] == "The courier was fast."
    # An antonym would lose the tense, a second negator might not reverse, and love has no opposite.
    assert reversed_by("antonym", "She won the final")[1:] == ["joy", False]
    assert reversed_by("negation", "I don't like it")[1:] == ["joy", False]
    assert reversed_by("negation", "I like it", "love")[1:] == ["love", False]
    with pytest.raises(UserError, match="needs labels, and `opposites`"):
        augbench.augment(["I like it"], "negation")


@pytest.mark.parametrize(("share", "expected"), [(0, 0), (0.025, 3), (0.5, 60), (1, 80)])
def test_the_flipped_share_is_exact_and_the_rest_are_permutations(share, expected):
    rows = made.tickets(120)
    frame = augbench.augment(
        rows["text"], "negation", 2, labels=rows["label"], opposites="access:billing", flipped=share
    )
    sources = rows.loc[frame["source_id"]].reset_index()
    assert frame.groupby("copy")["flipped"].sum().tolist() == [expected] * 2
    assert frame["flipped"].equals(frame["label"] != sources["label"])
    assert frame["flipped"].equals(frame["text"].str.contains("not "))


def test_one_word_edits_skip_the_words_plural(tmp_path, wordnet):
    lines = ["storm 1 0", "storms 1 0.1", "storm2 1 0.2", "hurricane 1 0.3", "calm -1 0"]
    (tmp_path / "v.txt").write_text("\n".join(lines))

    def copies(method, **settings):
        return set(augbench.augment(["zzz storm"], method, 30, faithful=True, **settings)["text"])

    vectors = {"vectors": str(tmp_path / "v.txt")}
    assert copies("rd_one") == {"zzz", "storm"}
    assert copies("sr_one", **vectors) == {"zzz hurricane"}
    inserted = {"hurricane zzz storm", "zzz hurricane storm", "zzz storm hurricane"}
    assert copies("rsi", **vectors) == inserted


def test_a_fit_doubles_its_own_filtered_rows_and_keeps_the_negator():
    texts, labels = made.tickets(80)["text"].str.lower().tolist(), np.arange(80) % 2
    negation = {"name": "negation", "opposites": "a:b", "flipped": 0.25, "faithful": True}
    pools = pools_of(texts, labels, steps=(TfidfFilter(keep=0.5), MinLength()))
    splits = folds_of(labels, np.arange(80)).each()
    for shared in pools(arm("a", negation).transforms, splits):
        pool, rows = shared.pool, shared.fold(shared.splits[0]).visible
        real, copies = rows[pool.copy[rows] == 0], rows[pool.copy[rows] == 1]
        assert pool.sources[copies, 0].tolist() == real.tolist() != shared.splits[0].train.tolist()
        flipped = pool.labels(copies) != labels[real]
        assert flipped.sum() == round(len(real) / 4)
        for copy, row, flip in zip(copies, real, flipped, strict=True):
            assert sorted(pool.features[copy].split()) == sorted(
                pool.features[row].split() + ["not"] * int(flip)
            )


@pytest.mark.parametrize("part_words", [9, 100])
def test_the_bilstm_equals_torchs_lstm_on_each_text_alone(device, part_words, monkeypatch):
    import torch

    from augbench.classifiers import recurrent
    from augbench.classifiers.training import seeded

    monkeypatch.setitem(recurrent.PART_WORDS, device, part_words)
    with seeded():
        network = CLASSIFIERS["bilstm"](width=5, hidden=7, dropout=0).network(20, 3, True)
    lstm = torch.nn.LSTM(5, 7, 2, bidirectional=True)
    saved = network.arrays()
    lstm.load_state_dict({name: torch.tensor(saved[f"lstm.{name}"]) for name in lstm.state_dict()})
    rng = np.random.default_rng(0)
    texts = np.fromiter((rng.integers(0, 21, n).tolist() for n in (3, 1, 9, 3, 6, 1)), object)
    with torch.no_grad():
        states = [lstm(network.embedding(torch.tensor(text)))[0] for text in texts]
        expected = network.output(torch.stack([torch.cat([s.mean(0), s.amax(0)]) for s in states]))
    found = network.to(device)(texts).detach().cpu()
    np.testing.assert_allclose(found, expected, atol=1e-3 if device == "cuda" else 1e-6)


def test_the_audit_finds_a_gain_in_random_labels_where_the_honest_run_finds_none():
    texts, labels = (
        made.tickets(300)["text"].tolist(),
        np.random.default_rng(0).permutation(300) % 2,
    )
    splits, arms = folds_of(labels, np.arange(300)), [arm("tfidf"), arm("tfidf", "aeda", 2)]
    trainer = Trainer(pools_of(texts, labels))
    fits = trainer.train(arms, splits.each())
    honest = [(own.decided(own.test) == labels[own.split.test]).mean() for own in fits]
    baseline, leaky = audited(trainer, splits, arms)
    assert baseline.scores["accuracy"] == honest[:5] and baseline.twinned == 0
    assert np.mean(honest[5:]) < 0.6 and np.mean(leaky.scores["accuracy"]) > 0.8
    # Two siblings, each among the training rows with a chance of 68%.
    assert leaky.twinned == pytest.approx(1 - 0.2**2, abs=0.04)


def test_the_preset_names_what_its_user_must_supply_and_runs_without_it(
    tmp_path, monkeypatch, empty_cache
):
    file = launch.presets()["haralabopoulos2021"]
    study = load_study(read_settings(file), file)
    assert [reason.split()[2] for reason in study.missing] == ["mpst:", "robo:", "mpst_unfiltered:"]
    assert "Put robo.csv in a folder named robo" in study.missing[1]

    monkeypatch.setenv("AUGBENCH_MIRROR", str(tmp_path))
    for name in ("robo/robo.csv", "mpst/mpst_full_data.csv"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    study = load_study(read_settings(file), file)
    ours = {(name, id) for name in study.datasets for id in ("none", *study.augmenters_of(name))}
    assert {
        (r["dataset"], r["augmenter"]) for r in PAPERS[study.paper].published("accuracy")
    } <= ours


def test_a_study_with_an_audit_that_changes_no_result(tmp_path):
    made.tickets(90).to_csv(tmp_path / "a.csv", index=False)
    own = {"path": "a.csv", "multi_label": True, "preprocessing": ["lower"]}
    filtered = {"preprocessing": ["lower", {"name": "tfidf_filter", "keep": 0.6}, "min_length"]}
    settings = read_settings(launch.presets()["haralabopoulos2021-quick"]) | {
        "datasets": {
            "crowd": own | filtered | {"opposites": {"access": "billing"}},
            "crowd_unfiltered": own | {"augmenters": []},
        },
        "augmenters": [{"name": "negation", "flipped": [0.1]}],
        "classifiers": [{"name": "bilstm", "width": 8, "hidden": 8, "least_updates": 10}],
        "output": "results",
    }
    results, audit = tmp_path / "results", settings["evaluation"]
    file = made.write_study(tmp_path, **settings | {"evaluation": audit | {"leak_audit": False}})
    made.augbench("run", file, "--cores", 2)
    board, before = (results / "leaderboard.csv").read_text(), made.receipts(results)

    assert "Leak audit" in made.augbench(
        "run", made.write_study(tmp_path, **settings), "--cores", 2
    )
    rerun = {
        job.split("/")[0] for job, own in made.receipts(results).items() if before.get(job) != own
    }
    assert rerun == {"audit", "aggregate", "advise", "export", "report"}
    assert (results / "leaderboard.csv").read_text() == board
    table = pd.read_csv(results / "leak_audit.csv")
    assert table["augmenter"].tolist() == ["none", "duplicate", "negation_0.1", "none"]
    np.testing.assert_allclose(table["leakage"], table["leaky_gain"] - table["gain"], atol=1e-9)
    page = (results / "report.html").read_text()
    parts = (
        "(Table 3)",
        "(Tables 1 and 2)",
        "(Figures 3 and 4)",
        "92.29",
        "(11,377)",
        "Leak audit",
    )
    assert all(part in page for part in parts)
