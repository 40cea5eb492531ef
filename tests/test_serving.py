"""An exported model in a server: alone, offline, read-only, forked, and able to refuse."""

import ast
import json
import os
import pickle
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer

import augbench
from augbench.classifiers import ngrams
from augbench.classifiers.heads import activated, logits_of
from augbench.corpus.labels import Decision
from augbench.experiment.analysis.acceptance import levels_of
from augbench.export.runtime import level_for
from augbench.export.standalone import joined
from tests import made
from tests.test_api import FORMATS

TEXTS = [*made.tickets(40, seed=1)["text"], "a", "Größe  ändern!", "我的卡 丢了 🙂", "?"]
ABSENT = ("augbench", "torch", "transformers", "snakemake", "sklearn", "pandas", "pydantic")
ALONE = f"import sys, runpy; sys.modules.update(dict.fromkeys({ABSENT})); sys.argv.pop(0); "
ALONE += "runpy.run_path(sys.argv[0], run_name='__main__')"
FORKED = """
import multiprocessing, sys, augbench
models = [augbench.load(folder) for folder in sys.argv[1:]]
def answers(_):
    return [own.predict_proba(["my parcel", "a fee"] * 40).round(4).tolist() for own in models]
first = answers(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(answers, range(2)) == [first, first] == [answers(0)] * 2
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tiny_bert):
    root = tmp_path_factory.mktemp("served")
    made.tickets(150).to_csv(root / "a.csv", index=False)
    file = made.write_study(
        root,
        datasets={"a": {"path": "a.csv"}},
        preprocessing=["contractions", "lower"],
        augmenters=[],
        classifiers=["blend"],
        encoder=tiny_bert,
        evaluation={"folds": 3, "repeats": 1},
    )
    assert "At an accuracy of" in made.augbench("run", file, "--cores", 1)
    return root / "results/models/a"


def alone(folder, *arguments, given=b""):
    command = [sys.executable, "-c", ALONE, folder / "predict.py", *arguments]
    done = subprocess.run(command, input=given, capture_output=True)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr.decode()


def test_the_script_needs_no_augbench_and_gives_its_answers(folder):
    given = "\r\n".join([*TEXTS, " ", "my parcel"]).encode("utf-8-sig")
    lines, said = alone(folder, "--min-accuracy", "0.9", given=given)
    assert lines.pop(-2) == {"prediction": None, "probability": None, "accepted": False}
    ours = augbench.load(folder).answer([*TEXTS, "my parcel"], min_accuracy=0.9)
    pd.testing.assert_frame_equal(pd.DataFrame(lines), pd.DataFrame(ours._asdict()), atol=1e-5)
    assert "At an accuracy of 90%" in said
    assert "Line 2 is not UTF-8" in alone(folder, given=b"a\ncaf\xe9")[1]
    assert "torch" not in (folder / "requirements.txt").read_text()


def test_no_name_of_the_script_hides_another():
    tree = ast.parse(joined("augbench.export.script"))
    names = [node.name for node in tree.body if hasattr(node, "name")]
    assigned = (node for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign))
    targets = (own for node in assigned for own in getattr(node, "targets", None) or [node.target])
    names += [own.id for target in targets for own in ast.walk(target) if isinstance(own, ast.Name)]
    assert max(Counter(names).values()) == 1


def test_loading_runs_no_code_of_the_folder_and_writes_nothing(folder, tmp_path, empty_cache):
    copy = shutil.copytree(folder, tmp_path / "model")
    (copy / "predict.py").write_text("raise SystemExit")
    before = sorted(tmp_path.rglob("*"))
    model = augbench.load(copy)
    expected = model.predict_proba(TEXTS)
    assert sorted(tmp_path.rglob("*")) == before
    shutil.rmtree(copy)
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(pickle.loads(pickle.dumps(model)).predict_proba, [TEXTS] * 8))
    np.testing.assert_array_equal(found, [expected] * 8)


def test_forked_workers_predict_without_a_cache(folder, tmp_path):
    (tmp_path / "file").touch()
    own = {"AUGBENCH_CACHE": str(tmp_path / "file/cache"), "OMP_NUM_THREADS": "2"}
    older = [FORMATS / name for name in ("model-2-tuned", "model-2-textcnn")]
    command = [sys.executable, "-c", FORKED, folder, *older]
    subprocess.run(command, env=os.environ | own, check=True, timeout=200)


def test_it_refuses_what_is_unlike_its_rows_and_what_it_cannot_promise(folder, tmp_path):
    model, new = augbench.load(folder), made.tickets(200, seed=2)
    found = model.predict(new["text"], min_accuracy=0.95)
    taken = pd.notna(found)
    assert taken.mean() > 0.5 and (found[taken] == new["label"][taken]).mean() > 0.93
    with pytest.warns(match="cannot support an accuracy of 99.9%"):
        assert not model.answer(new["text"], min_accuracy=0.999).accepted.any()
    with pytest.raises(augbench.UserError, match="a share such as"):
        model.predict(["a"], min_accuracy=95)
    with pytest.raises(augbench.UserError, match="too old"):
        augbench.load(FORMATS / "model-1-tfidf").predict(["a"], min_accuracy=0.9)
    new.to_csv(tmp_path / "a.csv", index=False)
    made.augbench("predict", folder, "a.csv", "--out=b.csv", "--min-accuracy=0.95", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "b.csv")["accepted"].tolist() == taken.tolist()


def test_a_level_is_wilsons_bound_and_keeps_its_promise():
    rng, kept = np.random.default_rng(0), []
    for _ in range(100):
        sure = rng.uniform(0.6, 1, 500)
        levels = levels_of(sure, right := rng.random(500) < sure, 500)
        # Of the rows above a level, the share that is right is the mean of their sureness.
        kept += [(own.trust + 1) / 2 for own in [level_for(levels, 0.9)] if own]
    assert len(kept) > 95 and np.mean(np.array(kept) >= 0.88) >= 0.9
    wilson = binomtest(right.sum(), 500).proportion_ci(2 * norm.cdf(1) - 1, "wilson")
    assert levels[0].accuracy == pytest.approx(wilson.low)


@pytest.mark.parametrize("threshold", [None, 0.3])
def test_calibration_changes_no_answer(threshold):
    several, decision = bool(threshold), Decision(threshold, [1.0, 2.0, 5.0])
    raw = activated(np.random.default_rng(0).normal(size=(300, 3)), several)
    calibrated = activated(2.5 * logits_of(raw, several), several)
    np.testing.assert_array_equal(decision.sharpened(2.5)(calibrated), decision(raw))


def test_the_ngrams_are_scikit_learns():
    texts, words = [*TEXTS, ""], {"tokenizer": ngrams.TOKEN.findall, "token_pattern": None}
    how = {"n_features": ngrams.HASHED_COLUMNS, "alternate_sign": False, "norm": None}
    kinds = ({"ngram_range": (1, 2), **words}, {"ngram_range": (2, 5), "analyzer": "char_wb"})
    for ours, kind in zip(ngrams.ngram_counts(texts), kinds, strict=True):
        assert not (ours - HashingVectorizer(**how, **kind).transform(texts)).count_nonzero()
    theirs = TfidfVectorizer(ngram_range=(1, 3), sublinear_tf=True, **words).fit(texts[:20])
    ours = ngrams.weighted(ngrams.term_counts(texts, 3, theirs.vocabulary_), theirs.idf_)
    np.testing.assert_allclose(ours.toarray(), theirs.transform(texts).toarray(), atol=1e-6)
