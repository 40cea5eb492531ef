"""Which rows are kept together as near-duplicates, and which are not."""

import random

import numpy as np
import pandas as pd
import pytest

import augbench
from augbench.corpus.dataset import prepare
from augbench.corpus.likeness import Corpus
from augbench.corpus.settings import Evaluation, Origin
from augbench.corpus.units import find_units, with_near_duplicates
from augbench.text.segmenting import normalised
from tests.test_leaks import prose
from tests.test_splits import prepared

SIGNATURES = [" ".join(prose(3, seed)) for seed in (11, 12, 13)]


def units_of(texts, strata=None):
    strata = np.arange(len(texts)) % 2 if strata is None else strata
    return with_near_duplicates(find_units(texts), texts, strata)


@pytest.mark.parametrize("method", ["aeda", "rd", "rs", "permutation"])
def test_copies_of_a_row_stay_together_without_their_source(method):
    copies = augbench.augment(prose(150, 1), method, 3)
    units = pd.Series(units_of(copies["text"].tolist()))
    assert (units.groupby(copies["source_id"]).nunique() == 1).mean() > 0.97
    assert units.nunique() > 145


@pytest.mark.parametrize(
    "form", ["RT @shop: {}", "{} - sent from my phone", f"{SIGNATURES[0]} {{}} {SIGNATURES[1]}"]
)
def test_a_text_stays_with_one_that_contains_it(form):
    texts = prose(200, 1)
    units = units_of([*texts, *map(form.format, texts[:100])])
    assert (units[200:] == units[:100]).all() and len(set(units)) > 190


@pytest.mark.parametrize("signatures", [1, 3])
@pytest.mark.parametrize("signed", [60, 300])
def test_long_boilerplate_alone_groups_hardly_any_rows(signatures, signed):
    texts = [
        f"{text} {SIGNATURES[row % signatures]}" if row < signed else text
        for row, text in enumerate(prose(300, 1))
    ]
    units = units_of([*texts, f"{texts[0]} indeed", SIGNATURES[0]])
    assert len(set(units[:300])) > 295 and units[300] == units[0]


@pytest.mark.parametrize("templates", [1, 4, 30])
def test_a_template_for_each_class_groups_no_rows(templates):
    frames, strata = prose(templates, 5), np.arange(600) % templates
    texts = [f"{frames[own]} item{row}" for row, own in enumerate(strata)]
    assert len(set(units_of(texts, strata))) == 600


@pytest.mark.parametrize("seed", range(5))
def test_containment_is_what_a_search_of_all_pairs_finds(seed):
    rng, texts = random.Random(seed), prose(80, seed)
    for text in texts[:40]:
        words = text.split()
        texts.append(" ".join(words[(start := rng.randrange(3)) : start + rng.randint(6, 8)]))
    expected = {
        (inner, outer)
        for inner, part in enumerate(texts)
        for outer, whole in enumerate(texts)
        if part != whole and f" {part} " in f" {whole} "
    }
    assert set(zip(*Corpus.of(texts).contained(), strict=True)) == expected


def test_rows_of_one_source_stay_together_only_beside_a_copy_column(tmp_path):
    rows = pd.DataFrame({"source_id": np.arange(60) // 3, "text": prose(60, 1)})
    rows["label"] = np.where(rows["source_id"] % 2, "a", "b")
    found = prepared(tmp_path, rows.assign(copy=np.arange(60) % 3 + 1))
    assert found.splits.units.tolist() == rows["source_id"].tolist()
    assert any("Grouped 60 rows" in note and "20 groups" in note for note in found.notes)
    assert len(set(prepared(tmp_path, rows, label="label").splits.units)) == 60


@pytest.mark.parametrize(("published", "training"), [(False, 35), (True, 40)])
def test_only_a_published_split_trains_on_its_test_rows_near_duplicates(
    tmp_path, published, training
):
    rows = pd.DataFrame({"text": prose(40, 1), "label": ["a", "b"] * 20})
    rows.to_csv(tmp_path / "a.csv", index=False)
    rows[:5].assign(text=rows["text"] + " indeed").to_csv(tmp_path / "b.csv", index=False)
    origin = Origin(path=tmp_path / "a.csv", test=tmp_path / "b.csv")
    found = prepare(origin, Evaluation(split="given", validation=0), 0, published)
    assert len(found.splits.each()[0].train) == training


def test_ascii_is_normalised_as_any_other_text():
    text = "".join(map(chr, range(128)))
    assert f"{normalised(text)}é" == normalised(f"{text}é")
