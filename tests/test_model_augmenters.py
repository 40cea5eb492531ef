"""What users of other tools have run into with model-based augmenters."""

import re

import pandas as pd
import pytest

from augbench.engines.backbone import Backbone
from augbench.engines.causal import CausalLM
from augbench.engines.masked import MaskedLM
from augbench.engines.translator import Hypothesis, Translator
from augbench.text.segmenting import sentences
from augbench.transforms.augmenters import AUGMENTERS
from augbench.transforms.augmenters.base import Rejected, Request
from augbench.transforms.augmenters.generation import augment_rows
from augbench.transforms.augmenters.model_based import checked
from tests import made

SIX = "I ordered a desk. It came today. One leg was bent. I called. Nobody answered. Refund me."


def run(name, texts, copies=3, **settings):
    rows = pd.DataFrame({"row_id": range(len(texts)), "text": texts, "label": "x"})
    return augment_rows(AUGMENTERS[name](**settings), rows, copies, 0, "cpu", stored=False)


def texts_of(*arguments, **settings):
    return run(*arguments, **settings).frame["text"].tolist()


@pytest.mark.parametrize(
    ("source", "output", "reason"),
    [
        ("Thanks", "  ", "empty"),
        ("Thanks", "Thanks [MASK]", "special token"),
        ("Thanks", "Thanks <unk> a ##lot", "special token"),
        ("URGENT\nBILLING\nACCOUNT\nURGENT\n09:15", "URGENT BILLING " * 4, "looping"),
        ("ha", "hahahahahahaha", "looping"),
        ("no no no no", "no no no no!", None),
        ("Type <unk> here", "Enter <unk> here", None),
    ],
)
def test_faulty_outputs_are_rejected_unless_the_source_has_the_fault(source, output, reason):
    assert checked(source, output) == (Rejected(reason) if reason else output)


def test_sentences_cover_all_words_and_stay_short():
    text = f"Dr. Lee paid 4.50 in the U.S. today!  Why?\nno idea {'word ' * 200}"
    pieces = [text[start:end] for start, end in sentences(text)]
    assert pieces[:2] == ["Dr. Lee paid 4.50 in the U.S. today!", "Why?"]
    assert " ".join(pieces).split() == text.split() and max(map(len, pieces)) <= 400


class TestMaskFilling:
    def test_a_slot_without_a_candidate_keeps_its_word_and_is_counted(self, tiny_bert):
        result = run(
            "bert_imf", ["Please reset the router"], model=tiny_bert, least_probability=0.99
        )
        assert result.counts()["unchanged"] == 3

    def test_only_words_are_written_and_marks_stay(self, tiny_bert):
        for copy in texts_of(
            "bert_imf", ["The spare  key (blue) was not here, ok?"], 50, model=tiny_bert, top_k=100
        ):
            assert re.fullmatch(
                r"[A-Z][a-z]* [a-z]+  [a-z]+ \([a-z]+\) [a-z]+ not [a-z]+, [a-z]+\?", copy
            )

    def test_words_that_the_model_cannot_spell_stay(self, tiny_bert):
        foreign = ["café", "Zürich", "我的卡", "привет", "ሰላም"]
        copies = texts_of("tiny_imf", [" box ".join(foreign)], 10, model=tiny_bert)
        assert {tuple(copy.split()[::2]) for copy in copies} == {tuple(foreign)}
        assert len(set(copies)) > 1

    def test_a_shortfall_of_different_copies_is_counted(self, tiny_bert):
        counts = run("bert_imf", ["Cancel"], model=tiny_bert, top_k=1).counts()
        assert (counts["new"], counts["repeated"]) == (1, 2)

    def test_each_word_is_filled_in_the_sentence_as_it_then_stands(self, tiny_bert, monkeypatch):
        asked, fill = [], MaskedLM.fill
        monkeypatch.setattr(
            MaskedLM,
            "fill",
            lambda self, gaps, *rest: asked.extend(gaps) or fill(self, gaps, *rest),
        )
        first, second, _ = texts_of(
            "bert_imf", ["one two three"], 1, model=tiny_bert, faithful=True
        )[0].split()
        assert asked == [("", " two three"), (f"{first} ", " three"), (f"{first} {second} ", "")]
        texts_of("bert_imf", ["box"], 1, model=tiny_bert)
        assert asked[-1] == ("", ".")

    def test_texts_share_forward_passes_of_bounded_size(self, tiny_bert, monkeypatch):
        sizes, hidden = [], Backbone.hidden
        monkeypatch.setattr(
            Backbone, "hidden", lambda self, ids: sizes.append(len(ids)) or hidden(self, ids)
        )
        texts_of("bert_imf", made.tickets(400)["text"], 1, model=tiny_bert, precision="float32")
        assert sum(sizes) == 400 * 7 and len(sizes) <= 25 and max(sizes) <= 160


class TestGpt2:
    def test_the_cut_falls_between_words_as_the_paper_says(self):
        gpt2, long = AUGMENTERS["gpt2"](faithful=True), "abcd " * 60
        assert {gpt2.kept(Request(long, copy, 0)) for copy in range(200)} == set(range(79, 120, 5))
        assert [gpt2.kept(Request(text, 1, 0)) for text in ("one two three four five", "Help")] == [
            7,
            4,
        ]

    def test_as_many_tokens_are_written_as_were_removed_and_at_least_ten(self, tiny_gpt2):
        gpt2, engine = AUGMENTERS["gpt2"](cut=(40, 40)), CausalLM(tiny_gpt2, "float32", "cpu")
        assert [gpt2.prompt(Request(" box" * n, 1, 0), engine)[1:3] for n in (40, 12)] == [
            (10, 30),
            (10, 10),
        ]

    def test_a_text_of_more_tokens_than_the_context_keeps_its_start(self, tiny_gpt2):
        text = " ".join(f"ZX{n}-Q{n}" for n in range(900))
        for faithful, start in ((True, text[:70]), (False, text)):
            result = run(
                "gpt2",
                [text],
                8,
                model=tiny_gpt2,
                faithful=faithful,
                temperature=0.3,
                least_tokens=2,
                most_tokens=3,
            )
            assert (
                result.frame["text"].str.startswith(start).all() and result.frame["changed"].any()
            )

    @pytest.mark.parametrize(
        ("written", "expected"),
        [
            (" and\nthen\tcall", "Send {customer} two\n<DATE> and then call\n"),
            (" for {customer}", None),
            (" and [EMAIL]", None),
            (" as ORDER_NO", None),
        ],
    )
    def test_a_continuation_adds_no_placeholder_or_line(self, written, expected):
        request = Request("Send {customer} two\n<DATE> today\n", 1, 0)
        copy = AUGMENTERS["gpt2"]()._joined(request, written)
        assert copy == (expected or Rejected("changed placeholders"))

    def test_running_out_of_memory_loses_no_rows(self, tiny_gpt2, monkeypatch):
        texts, settings = made.tickets(12)["text"], {"model": tiny_gpt2, "precision": "float32"}
        whole, proceed = texts_of("gpt2", texts, **settings), CausalLM._continue

        def cramped(self, prompts, *rest):
            if len(prompts) > 2:
                raise torch.OutOfMemoryError("CUDA out of memory")
            return proceed(self, prompts, *rest)

        import torch

        monkeypatch.setattr(CausalLM, "_continue", cramped)
        assert texts_of("gpt2", texts, **settings) == whole


class TestBackTranslation:
    @pytest.fixture
    def round_trip(self, tiny_marian, monkeypatch):
        """Runs with a way back that gives `back(sentence)` as its beams."""

        def go(texts, back, copies=3, complete=True, **settings):
            def stored(self, asked, beams):
                found = [back(s[3:]) if s.startswith("de:") else [f"de:{s}"] for s in asked]
                return [[Hypothesis(text, 0, complete) for text in own] for own in found]

            monkeypatch.setattr(Translator, "stored", stored)
            return run(
                "back_translation",
                texts,
                copies,
                forward=tiny_marian,
                backward=tiny_marian,
                **settings,
            )

        return go

    def test_opus_mt_is_the_default_for_any_pivot(self):
        names = [asset.name for asset in AUGMENTERS["back_translation"](pivot="nl").assets()]
        assert names == ["Helsinki-NLP/opus-mt-en-nl", "Helsinki-NLP/opus-mt-nl-en"]

    @pytest.mark.parametrize(
        "text",
        [
            SIX,
            "Item:\tthe lamp\r\nIt flickers\rPlease help\u2028me",
            "".join(f"Step {n} is done.\n" for n in range(120)) + "Please close my account.",
        ],
    )
    def test_every_sentence_is_translated_and_the_space_between_them_stays(self, round_trip, text):
        assert round_trip([text], lambda s: [s.upper()], 1).frame["text"][0] == text.upper()

    def test_copies_take_different_beams_unless_faithful(self, round_trip):
        beams = ["Thanks a lot.", "Many thanks.", "Thank you."]
        careful = round_trip(beams[:1], lambda _: beams, 5)
        assert careful.frame["text"].tolist()[:2] == beams[1:] and careful.counts()["repeated"] == 3
        assert (
            round_trip(beams[1:2], lambda _: beams, faithful=True).frame["text"].tolist()
            == beams[:1] * 3
        )

    def test_texts_without_letters_never_reach_the_model(self, round_trip):
        texts = ["...", " ", "👍"]
        assert round_trip(texts, lambda _: ["invented"], 1).frame["text"].tolist() == texts

    @pytest.mark.parametrize(
        ("back", "complete", "reason"),
        [
            ([""], True, "empty"),
            (["the lid " * 6], True, "looping"),
            (["The lid of"], False, "truncated"),
            (["Lid"], True, "too long or short"),
            (["The lid of order A17 is really cracked"], True, "lost protected text"),
            (["The lid of order A71 is not cracked"], True, "lost protected text"),
            (["de:The lid of order A17 is not cracked"], True, "not translated back"),
            ([], True, "too long for the model"),
        ],
    )
    def test_bad_round_trips_are_rejected_and_counted(self, round_trip, back, complete, reason):
        result = round_trip(
            ["The lid of order A17 is not cracked"], lambda _: back, complete=complete
        )
        assert result.counts()["rejected"] == {reason: 3} and not result.frame["changed"].any()

    @pytest.mark.parametrize(
        ("back", "reason"),
        [
            ("Ich habe zweimal angerufen, leider vergeblich.", "not translated back"),
            ("I called zweimal about my order of two desks.", "not translated back"),
            ("The two rooms were very clean and quiet.", "invented text"),
            ("I called twice about my desk. The food was great.", "invented text"),
            ("I called three times about my order of a desk.", "lost protected text"),
            ("I called twice about my [ITEM] order of a desk.", "lost protected text"),
            ("I called 2 times about a problem with my desk order.", None),
            ("I phoned twice. It was about my order of a desk.", None),
        ],
    )
    def test_german_and_invented_sentences_are_rejected(
        self, tiny_marian, monkeypatch, back, reason
    ):
        source = "I called twice about my order of a desk."
        pivot = "Ich habe zweimal wegen einem Problem mit meinem Tisch angerufen."
        monkeypatch.setattr(
            Translator,
            "stored",
            lambda _, asked, beams: [[Hypothesis(pivot if asked == [source] else back, 0, True)]],
        )
        made = run("back_translation", [source], 1, forward=tiny_marian, backward=tiny_marian)
        assert made.rejections == [reason or ""]
        assert made.frame["text"][0] == (source if reason else back)

    def test_a_random_marian_model_runs_from_end_to_end_and_its_babble_is_rejected(
        self, tiny_marian
    ):
        settings = {"forward": tiny_marian, "backward": tiny_marian, "precision": "int8"}
        counts = run("back_translation", made.tickets(8)["text"], **settings).counts()
        assert sum(counts["rejected"].values()) == counts["requested"] == 24


def test_w2v_draws_from_the_nearest_words_but_not_case_variants(tiny_vectors):
    ranked = made.gensims_neighbours(tiny_vectors, ["parcel"], 9)["parcel"]
    nearest = [word.replace("_", " ") for word in ranked if word != "Parcel"][:5]
    assert set(texts_of("w2v", ["the parcel"], 60, vectors=tiny_vectors, faithful=True)) == {
        f"the {w}" for w in nearest
    }
