"""Augmenters in turn, and the mix of the four edits."""

import shutil
from collections import Counter

import pandas as pd
import pytest

import augbench
from augbench.storage import paths, store
from augbench.study.loading import load_study
from augbench.transforms.augmenters.generation import augment_rows
from augbench.workflow.plan import Plan
from tests import made
from tests.arms import arm

ROWS = made.tickets(12).assign(row_id=range(12))
TEXTS = ROWS["text"].tolist()


def method(given):
    return arm("a", given).augmenter


def test_each_link_edits_the_copies_of_the_one_before():
    first = augbench.augment(TEXTS, "rd", 1, rate=0.3)
    second = augbench.augment(first["text"], "aeda", 1)
    chained = augbench.augment(TEXTS, ["rd", "aeda"], 1, **{"rd.rate": 0.3})
    assert chained["text"].tolist() == second["text"].tolist() != first["text"].tolist()


def test_equal_copies_of_one_link_become_different_ones_of_the_next():
    chained = augbench.augment(TEXTS, ["duplicate", "aeda"], 3)
    pd.testing.assert_frame_equal(chained, augbench.augment(TEXTS, "aeda", 3))


def test_each_link_is_stored_once(empty_cache):
    def computed(given):
        return augment_rows(method(given), ROWS, 2, 0).computed

    assert computed("rs") == 24
    assert computed({"name": "chain", "of": ["rs", "aeda"]}) == 24
    assert computed({"name": "chain", "of": ["rs", "aeda"], "id": "other"}) == 0
    assert computed({"name": "chain", "of": ["rs", "aeda", "rd"]}) == 24
    assert sorted(own.name.split("-")[0] for own in store.root().iterdir()) == ["aeda", "rd", "rs"]


@pytest.mark.parametrize(
    ("methods", "settings", "message"),
    [
        (["rd", "mixup"], {}, "mixup cannot be in a chain"),
        (["negation", "rd"], {}, "negation cannot be in a chain"),
        (["rd", "rss"], {}, "rs"),
        (["rd", "rs"], {"rates": 1}, "rate"),
        (["rd", "rs"], {"sr.rate": 1}, "rs.rate"),
        (["chain"], {"of": "rd"}, "at least 2"),
        ([], {}, "at least one"),
    ],
)
def test_what_cannot_be_chained_is_refused(methods, settings, message):
    with pytest.raises(augbench.UserError, match=message):
        augbench.augment(TEXTS, methods, **settings)


def test_a_chain_needs_and_protects_what_its_links_do(tmp_path):
    chain = {"name": "chain", "of": ["sr", "rd_one", "gpt2"]}
    settings = {"datasets": {"mr": {}}, "augmenters": [chain], "protect": ["box"]}
    study = load_study(settings, tmp_path / "study.yaml")
    [own] = study.augmenters
    assert [link.protect for link in own.of] == [("box",)] * 3
    assert own.scope == "fold" and own.needs_english and own.costs_per_fold
    needed = " ".join(Plan(study).downloads())
    assert "wordnet" in needed and "gpt2" in needed


def test_eda_makes_each_copy_with_one_of_the_four_edits(wordnet):
    source = "quick courier lost big parcel late delivery problem"
    words, kinds = source.split(), Counter()
    for copy in augbench.augment([source], "eda", 100, rate=0.2, faithful=True)["text"]:
        new = copy.split()
        if set(new) - set(words):
            kinds["inserted" if set(words) < set(new) else "replaced"] += 1
        else:
            kinds["swapped" if len(new) == len(words) and new != words else "deleted"] += 1
    assert len(kinds) == 4 and 12 < min(kinds.values()) <= max(kinds.values()) < 40


def test_a_chain_with_a_plug_in_named_like_a_built_in_in_a_study_and_a_command(tmp_path):
    plugin = shutil.copy(paths.WORKFLOW / "examples" / "typos.py", tmp_path / "eda.py")
    made.tickets(45).to_csv(source := tmp_path / "a.csv", index=False)
    study = made.write_study(
        tmp_path,
        datasets={"a": {"path": "a.csv"}},
        augmenters=[{"name": "chain", "id": "both", "of": [{"name": "rd", "rate": 0.3}, "eda.py"]}],
        classifiers=["tfidf"],
        evaluation={"folds": 3, "repeats": 1},
        learning_curve=False,
    )
    made.augbench("run", study)
    assert "both" in set(pd.read_csv(tmp_path / "results/leaderboard.csv")["augmenter"])
    methods = ["--method", "rd", "--method", plugin, "--set", "rd.rate=0.3"]
    made.augbench("augment", source, *methods, "--out", tmp_path / "more.parquet")
    files = ("results/augmented/a/both.parquet", "more.parquet")
    pd.testing.assert_frame_equal(*(pd.read_parquet(tmp_path / file) for file in files))
