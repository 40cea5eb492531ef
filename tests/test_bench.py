"""Sweeps, pooled results, typing errors, and the tables and figures for a paper."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy import stats

from augbench.corpus.settings import Evaluation
from augbench.corpus.splits import make_splits
from augbench.experiment.overall import head_to_head, overall
from augbench.experiment.summary import summarise
from augbench.report.latex import escaped
from augbench.report.page import _with_code
from augbench.report.robustness import with_typing_errors
from augbench.text.misspelling import misspelt
from tests import made
from tests.arms import arm
from tests.test_experiment import folds_of, outcome_with

PLAIN, EDITED = [0.6, 0.7, 0.8, 0.9], [0.66, 0.72, 0.79, 0.93]


def board(margin=0.0):
    same = {"classifier": "a", "copies": 1, "keep": 1.0, "sequence": "vanilla", "train": np.nan}
    table = pd.DataFrame(
        same | {"dataset": number, "augmenter": name, "score": score, "gain": score - PLAIN[number]}
        for name, scores in (("none", PLAIN), ("rd", EDITED))
        for number, score in enumerate(scores)
    )
    return table.assign(gain_low=table["gain"] - margin, gain_high=table["gain"] + margin)


def test_data_sets_are_pooled_as_a_sample():
    interval = stats.ttest_rel(EDITED, PLAIN).confidence_interval()
    best, [pair] = overall(board()).iloc[0], head_to_head(board()).itertuples()
    assert (best.augmenter, best["rank"], best.wins, best.losses) == ("rd", 1.25, 3, 1)
    assert (best.gain_low, best.gain_high) == pytest.approx(interval)
    assert (pair.arm, pair.other, pair.wins, pair.losses) == ("a + rd", "a", 3, 1)
    assert (pair.lead_low, pair.lead_high) == pytest.approx(interval, abs=1e-6)
    assert overall(board(0.2)).iloc[0].gain_low < interval.low - 0.05


def test_a_sweeps_samples_are_nested_and_share_their_test_rows():
    labels, units = np.arange(600) % 3, np.arange(600) // 2
    splits, alone = (
        make_splits(labels, units, units < 0, Evaluation(train=sizes, test=100, twice_real=True), 0)
        for sizes in ([200, 20, 60], 200)
    )
    assert (splits.roles == alone.roles).all()
    for each in zip(*(own.each() for own in splits.by_size().values()), strict=True):
        large, middle, small = (set(split.train) for split in each)
        assert small < middle < large and len({tuple(split.test) for split in each}) == 1
        assert [(len(s.train), len(s.reserve)) for s in each] == [(n, n) for n in (200, 60, 20)]


@pytest.mark.parametrize("text", [*made.tickets(5)["text"], "Größe ändern", "счёт не пришёл"])
def test_a_text_always_gets_the_same_few_typing_errors(text):
    assert text != misspelt(text) == misspelt(text)
    assert len(set(text.split()) - set(misspelt(text).split())) <= 2 * max(len(text.split()) / 4, 1)


@pytest.mark.parametrize(("clean_errors", "is_free"), [(50, True), (70, False)])
def test_robustness_is_praised_only_where_it_costs_nothing(clean_errors, is_free):
    labels = np.arange(500) % 2
    splits, outcomes = folds_of(labels, np.arange(500)), {}
    for own, clean, noisy in ((arm("a"), 50, 150), (arm("a", "typos"), clean_errors, 80)):
        outcomes[own] = outcome_with(clean, labels, splits)
        outcomes[own].noisy = outcome_with(noisy, labels, splits).test
    words = with_typing_errors(summarise(outcomes, labels, splits, "accuracy", 0.02), 0.02)
    assert "is 70.0%, against 90.0%" in words
    assert ("export: {classifier: a, augmenter: typos}" in words) == is_free


def test_the_page_marks_code_and_escapes_all_else():
    assert _with_code("<b> `<i>`") == "&lt;b&gt; <code>&lt;i&gt;</code>"


def test_users_names_stay_text_in_latex():
    assert escaped("[a_b] & 5% \\input{x}") == r"{[}a\_b] \& 5\% \textbackslash{}input\{x\}"


def test_a_sweep_over_two_data_sets(tmp_path):
    for seed, name in enumerate(("a_1", "b")):
        made.tickets(150, seed).to_csv(tmp_path / f"{name}.csv", index=False)
    file = made.write_study(
        tmp_path,
        datasets={name: {"path": f"{name}.csv"} for name in ("a_1", "b")},
        augmenters=["typos"],
        classifiers=["tfidf"],
        evaluation={"train": [12, 60], "test": 60, "repeats": 2},
        export={"augmenter": "typos"},
    )
    assert made.augbench("run", file, "--cores", 1).count("Model: tfidf, typos") == 2
    results = tmp_path / "results"
    scores, pooled = (pd.read_csv(results / f"{name}.csv") for name in ("leaderboard", "overall"))
    keys = ["train", "augmenter"]
    gains = pooled.set_index(keys)["gain"].sort_index()
    pd.testing.assert_series_equal(gains, scores.groupby(keys)["gain"].mean())
    assert len(gains) == 6 and scores["noisy_score"].mean() < scores["score"].mean()

    table = pq.read_table(results / "predictions/b/tfidf/typos.parquet")
    classes, rows = json.loads(table.schema.metadata[b"classes"]), table.to_pandas()
    assert [classes[own.argmax()] for own in rows["probabilities"]] == rows["prediction"].tolist()
    listed = scores.query("dataset == 'b' and augmenter == 'typos'").set_index("train")["score"]
    right = (rows["prediction"] == rows["label"]).groupby(rows["train"]).mean()
    assert right.to_dict() == pytest.approx(listed.to_dict())

    for name in ("gains", "overall", "sweep"):
        assert (results / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    assert r"a\_1 & 60 & tfidf" in (results / "tables/leaderboard.tex").read_text()
    if shutil.which("pdflatex"):
        paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        paper += r"\input{tables/leaderboard}\input{tables/overall}\end{document}"
        subprocess.run(["pdflatex", "-halt-on-error", paper], cwd=results, check=True)
