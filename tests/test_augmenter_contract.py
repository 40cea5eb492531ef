"""What every augmenter must do. A new one gets these checks as soon as it is registered."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from augbench.common.errors import UserError
from augbench.engines.encoder import Encoder
from augbench.engines.settings import EncoderSettings
from augbench.storage.downloads.catalog import catalog
from augbench.text import lexicon
from augbench.transforms.augmenters import AUGMENTERS, base, contract
from augbench.transforms.augmenters.base import BlendAugmenter, TextAugmenter, VectorAugmenter
from augbench.transforms.augmenters.contract import ODD
from augbench.transforms.augmenters.edits import CarefulAugmenter
from augbench.transforms.augmenters.generation import (
    augment_parts,
    augment_rows,
    augment_vectors,
    requests_for,
)
from tests.made import tickets

ROWS = tickets(10).assign(row_id=np.arange(10) * 7)
# `supplied` makes nothing itself.
MAKERS = {name: method for name, method in AUGMENTERS.items() if name != "supplied"}


def of_kind(kind):
    return [name for name, method in MAKERS.items() if issubclass(method, kind)]


@pytest.fixture
def make(
    wordnet, tiny_bert, tiny_gpt2, tiny_marian, tiny_vectors, scripted_translator, chat_server
):
    tiny = {
        "llm": {"model": "scripted", "url": chat_server.url},
        **{name: {"vectors": tiny_vectors} for name in ("w2v", "sr_one", "rsi")},
        **{name: {"opposites": "x:y"} for name in ("antonym", "negation")},
        "chain": {"of": [AUGMENTERS["rd"](), AUGMENTERS["aeda"]()]},
        "bert_imf": {"model": tiny_bert},
        "tiny_imf": {"model": tiny_bert},
        "gpt2": {"model": tiny_gpt2, "precision": "float32", "temperature": 0.5, "least_tokens": 4},
        "back_translation": {"forward": tiny_marian, "backward": tiny_marian, "sample": True},
    }
    return lambda name, **settings: AUGMENTERS[name](**tiny.get(name, {}), **settings)


def run(augmenter, rows=ROWS, copies=3, seed=0, stored=False):
    return augment_rows(augmenter, rows, copies, seed, "cpu", stored)


def rows_of(*texts):
    return pd.DataFrame({"row_id": range(len(texts)), "text": texts, "label": "x"})


@pytest.mark.parametrize("name", MAKERS)
def test_it_is_described_and_its_settings_survive_json(make, name):
    augmenter = make(name)
    assert augmenter.summary().endswith(".") and (
        augmenter.citation
        or name in ("duplicate", "llm", "chain", "names", "self_training", "typos")
    )
    assert not contract.survives_json(augmenter)


@pytest.mark.parametrize("name", of_kind(TextAugmenter))
class TestTextAugmenters:
    def test_every_row_gets_its_copies_with_its_id_and_label(self, make, name):
        before = ROWS.copy()
        made = run(make(name))
        frame, source = made.frame, ROWS.set_index("row_id").loc[made.frame["source_id"]]
        pd.testing.assert_frame_equal(ROWS, before)
        assert list(frame)[:5] == ["source_id", "copy", "text", "label", "changed"]
        assert frame["source_id"].tolist() == np.repeat(ROWS["row_id"], 3).tolist()
        assert frame["copy"].tolist() == [1, 2, 3] * 10
        assert frame["label"].tolist() == source["label"].tolist()
        assert (frame["changed"] == (frame["text"] != source["text"].to_numpy())).all()
        assert frame["changed"].any() == (name != "duplicate")
        seen, expected = set(), Counter(dict.fromkeys(("new", "repeated", "unchanged"), 0))
        for row, original, fault in zip(
            frame.itertuples(), source["text"], made.rejections, strict=True
        ):
            kind = "repeated" if (row.source_id, row.text) in seen else "new"
            expected[fault or ("unchanged" if row.text == original else kind)] += 1
            assert not fault or row.text == original
            seen.add((row.source_id, row.text))
        counts = made.counts()
        rejected = counts.pop("rejected")
        assert counts.pop("requested") == 30 and not counts.pop("flipped", 0)
        assert counts | rejected == expected

    @pytest.mark.parametrize("check", contract.CONTRACT)
    def test_it_keeps_the_contract(self, make, name, check):
        idle = name == "duplicate" and check == contract.changes_some_texts
        # Short of all, the rows that are flipped are a share of the whole set.
        settings = {"flipped": 1} if name in ("antonym", "negation") else {}
        assert bool(fault := check(make(name, **settings))) == idle, fault

    def test_another_seed_gives_other_copies(self, make, name):
        first, other = (run(make(name), seed=seed).frame["text"] for seed in (1, 2))
        assert first.equals(other) == (name == "duplicate")

    def test_the_store_returns_the_same_and_computes_only_what_is_new(self, make, name):
        links = len(getattr(make(name), "of", [name]))
        # A chain's links are stored as themselves, so it needs a seed of its own.
        seed = 4 + links
        assert run(make(name), ROWS[:8], copies=1, seed=seed, stored=True).computed == 8 * links
        grown = run(make(name, id="renamed"), seed=seed, stored=True)
        assert grown.computed == links * (22 if make(name).scope == "row" else 30)
        pd.testing.assert_frame_equal(grown.frame, run(make(name), seed=seed).frame)

    def test_parts_hold_the_same_rows_as_the_whole(self, make, name):
        rows = pd.concat([ROWS[:5], ROWS[:2].assign(row_id=[70, 71])]).assign(label="x")
        parts = list(augment_parts(make(name), rows, 3, 0, "cpu", False, "en", 1200))
        joined = pd.concat([part.frame for part in parts], ignore_index=True)
        assert len(parts) > 2
        pd.testing.assert_frame_equal(joined, run(make(name), rows).frame)

    def test_odd_texts_never_become_empty(self, make, name):
        frame = run(make(name), rows_of(*ODD)).frame
        assert len(frame) == 3 * len(ODD) and (frame["text"].str.strip() != "").all()
        assert not frame["changed"][:6].any()
        assert run(make(name), ROWS[:0]).frame.empty


@pytest.mark.parametrize("name", of_kind(CarefulAugmenter))
@pytest.mark.parametrize(
    ("text", "protect", "kept"),
    [
        ("Build 4.12.0 cannot reach 203.0.113.9, why?", [], ["4.12.0", "203.0.113.9,", "cannot"]),
        ("Voucher ZX-40(77)/B failed on a $12.50 basket", [], ["ZX-40(77)/B", "$12.50"]),
        ("Where is my refund? A big refund, please", ["refund"], ["refund?", "refund,"]),
        ("Details are at https://example.com/t?id=5 for you", [], ["https://example.com/t?id=5"]),
        ("Ask the big help desk for a quick answer", [r"help \w+"], ["help desk"]),
        ("She sent two big boxes and twenty-one of the cards", [], ["two ", "twenty-one"]),
        ("The agent was not helpful and won't call", [], ["not", "won't"]),
        (
            "Dear {first name}, mail a@b.co or @help 😀 about 5 million EUR",
            [],
            ["{first name}", "a@b.co", "@help", "😀", "5 million EUR"],
        ),
    ],
    ids=lambda value: str(value)[:12],
)
def test_protected_text_survives(make, name, text, protect, kept):
    for copy in run(make(name, protect=protect), rows_of(text), copies=20).frame["text"]:
        assert all(part in copy for part in kept), copy


@pytest.mark.parametrize("name", of_kind(CarefulAugmenter))
def test_tabs_line_breaks_and_placeholders_stay_without_costing_the_copies(make, name):
    made = run(make(name), rows_of(*contract.FORMED[:2]), copies=10)
    for source, copies in zip(contract.FORMED, made.frame.groupby("source_id"), strict=False):
        for copy in copies[1]["text"]:
            for kept in (r"[\t\r\n]", r"\[\w+\]|\{\w+\}|<\w+>"):
                assert re.findall(kept, copy) == re.findall(kept, source)
    # The scripted server answers with a text's first paragraph.
    assert name == "llm" or "changed tabs or line breaks" not in made.rejections


@pytest.mark.parametrize("name", ["bert_imf", "gpt2", "back_translation"])
def test_the_papers_costly_rows_keep_the_key_that_they_were_stored_under(make, name):
    settings = set(AUGMENTERS[name].model_fields)
    identity = make(name, faithful=True).identity("cpu")
    assert identity["version"] == 1 and identity.keys() - settings == {"version", "engines"}
    assert make(name).identity("cpu")["version"] > 1


@pytest.mark.parametrize("name", ["sr", "ri", "w2v", "back_translation"])
def test_other_stop_words_give_other_stored_rows(make, name, monkeypatch):
    before = make(name).identity("cpu")
    monkeypatch.setattr(lexicon, "_stop_words", lambda: frozenset({"box"}))
    assert make(name).identity("cpu") != before


def test_another_wordnet_or_word_splitter_gives_other_stored_rows(make, monkeypatch):
    before = {name: make(name).identity("cpu") for name in ("sr", "rd")}
    monkeypatch.setitem(catalog()["wordnet"].files, "data.noun", "0" * 64)
    assert make("sr").identity("cpu") != before["sr"] and make("rd").identity("cpu") == before["rd"]
    monkeypatch.setattr(base, "installed_version", lambda library: "0")
    assert make("rd").identity("cpu") != before["rd"]


@pytest.mark.parametrize("name", of_kind(VectorAugmenter))
def test_a_rows_vectors_are_its_own_and_lie_near_it(make, tiny_bert, name):
    import torch

    augmenter, encoder = make(name), Encoder(EncoderSettings(model=tiny_bert), "cpu")
    texts, state = ROWS["text"].tolist(), torch.random.get_rng_state()
    requests = requests_for(augmenter, texts, 3, seed=0)
    stored, _ = augment_vectors(augmenter, requests, encoder)
    backwards = np.stack(list(augmenter.vectors(requests[::-1], encoder)))
    np.testing.assert_allclose(stored, backwards[::-1], atol=1e-5)
    real = np.repeat(encoder.encode(texts), 3, axis=0)
    moved = np.linalg.norm(stored - real, axis=1) / np.linalg.norm(real, axis=1)
    assert len(np.unique(stored, axis=0)) == 30 and 0.02 < moved.min() <= moved.max() < 0.6
    assert torch.equal(torch.random.get_rng_state(), state)


@pytest.mark.parametrize("name", of_kind(BlendAugmenter))
def test_a_blend_starts_from_its_own_row_and_sums_to_one(make, name):
    blend = make(name).blend(50, np.random.default_rng(0))
    assert blend.sources[:, 0].tolist() == list(range(50)) and blend.sources.max() < 50
    assert (blend.sources[:, 1:] != blend.sources[:, :1]).all() and blend.shares.min() >= 0
    np.testing.assert_allclose(blend.shares.sum(axis=1), 1)


def test_each_copy_is_counted_as_what_it_is():
    class Scripted(TextAugmenter):
        name: str = "scripted"

        def generate(self, requests, device):
            yield range(7), ["b", "c", "b", "a", base.Rejected("too odd"), " ", "b"]

    counts = run(Scripted(), rows_of("a"), copies=7).counts()
    rejected = {"too odd": 1, "empty": 1}
    assert counts == {"requested": 7, "new": 2, "repeated": 2, "unchanged": 1, "rejected": rejected}


def test_a_bare_string_from_an_augmenter_is_refused():
    class Careless(TextAugmenter):
        name: str = "careless"

        def generate(self, requests, device):
            yield [0], "x"

    with pytest.raises(UserError, match="a list with a text per request"):
        run(Careless(), ROWS[:1], copies=1)
