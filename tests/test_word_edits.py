import random
import re
from collections import Counter
from itertools import permutations

import pytest

import augbench
from augbench.text import lexicon
from augbench.transforms.augmenters.permutation import new_orderings
from augbench.transforms.augmenters.words import Words

pytestmark = pytest.mark.usefixtures("wordnet")
TWENTY = " ".join(f"w{letter}" for letter in "abcdefghijklmnopqrst")


def copies(text, method, count=30, **settings):
    return augbench.augment([text], method, count, language="en", **settings)["text"].tolist()


def random_text(seed):
    rng = random.Random(seed)
    words = ["big", "car", "Quick", "I'm", "sign-in", "not", "(blue)", "v1.2", "é", "help,", "ok!"]
    gaps = [" ", " ", " ", "  ", "\n", "\t", " : ", "\u00a0"]
    return "".join(rng.choice(words) + rng.choice(gaps) for _ in range(rng.randint(1, 15)))


def is_subsequence(part, whole):
    remaining = iter(whole)
    return all(item in remaining for item in part)


@pytest.mark.parametrize("seed", range(30))
def test_all_but_the_edited_words_stays_byte_for_byte(seed):
    text = random_text(seed)
    split = Words.of(text)
    assert split.joined(split.words) == text

    def marks(copy):
        return re.sub(r"[\w'-]+( [\w'-]+)*", "w", copy)

    for method in ("rs", "permutation"):
        for copy in copies(text, method, 5):
            assert Counter(copy) == Counter(text) and marks(copy) == marks(text)
    assert all(marks(copy) == marks(text) for copy in copies(text, "sr", 5))
    for method in ("aeda", "ri"):
        for copy in copies(text, method, 5):
            assert is_subsequence(text, copy) and copy.count("(blue)") == text.count("(blue)")
    for copy in copies(text, "rd", 5, rate=0.4):
        assert is_subsequence(copy, text) and "()" not in copy
        assert re.sub(r"[\w' -]", "", copy) == re.sub(r"[\w' -]", "", text)


@pytest.mark.parametrize("method", ["aeda", "rd", "rs", "ri", "sr"])
def test_a_rate_of_zero_changes_nothing(method):
    text = "Bonjour !  Ma commande : toujours rien ? A big car"
    assert set(copies(text, method, 3, rate=0)) == {text}


def test_unedited_words_keep_apostrophes_hyphens_and_case():
    text = "I'm locked out and the sign-in page won't load"
    assert all(is_subsequence(copy.split(), text.split()) for copy in copies(text, "rd"))


def test_a_detached_clitic_is_no_word():
    assert Words.of("the world 's 'largest' 'dome'").words == ["the", "world", "largest", "dome"]


def test_copies_differ_from_their_source_and_each_other():
    text = "my card was declined at the shop today"
    for method in ("aeda", "rd", "rs"):
        assert len({text, *copies(text, method, 3)}) == 4


def test_the_papers_deletion_rate():
    lengths = [
        len(c.split())
        for seed in range(10)
        for c in copies(TWENTY, "rd", 100, faithful=True, seed=seed)
    ]
    assert sum(lengths) / 1000 == pytest.approx(18, abs=0.2)
    assert {len(copy.split()) for copy in copies(TWENTY, "rd", rate=1, faithful=True)} == {1}


def test_aeda_inserts_one_to_a_third_as_many_marks_before_distinct_words():
    made = copies(TWENTY, "aeda", 100, faithful=True)
    assert {len(copy.split()) - 20 for copy in made} == set(range(1, 8))
    assert all(re.fullmatch(r"(([.,!?;:] )?w\w ?){20}", copy) for copy in made)


def test_swaps_are_adjacent_unless_asked_otherwise():
    assert set(copies("a b c", "rs")) == {"b a c", "a c b"}
    assert set(copies("a b c", "rs", adjacent=False)) == {"b a c", "a c b", "c b a"}


@pytest.mark.parametrize(
    ("text", "count"), [("cold rain today", 5), ("rain rain today", 2), ("ha ha ha", 0)]
)
def test_permutation_uses_every_ordering_before_repeating(text, count):
    others = {" ".join(order) for order in permutations(text.split())} - {text}
    made = copies(text, "permutation", 8)
    assert new_orderings(text.split()) == count == len(set(made[:count]))
    assert set(made) == (others or {text})


def test_synonyms_keep_tense_number_case_articles_and_names():
    for copy in copies("She cancelled two orders and wants refunds", "sr"):
        assert all(word in copy for word in ("cancelled", "orders", "wants", "refunds"))
    made = copies("Big trouble with a car from Bill Gates", "sr", rate=1)
    assert all(copy[0].isupper() and copy.endswith("Bill Gates") for copy in made)
    assert not any(" a auto" in copy for copy in made) and len(set(made)) > 3


@pytest.mark.parametrize(
    "text", ["Big Trouble With The Car", "Big Trouble for Quick Car Buyers", "BIG TROUBLE WITH CAR"]
)
@pytest.mark.parametrize("method", ["sr", "ri"])
def test_where_every_word_has_a_capital_it_marks_no_name(text, method):
    for copy in copies(text, method, 10):
        new = set(copy.split()) - set(text.split())
        assert new and all(w.isupper() if text.isupper() else w[0].isupper() for w in new), copy


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Who is Bill Gates", "Bill"),
        ("Ask Mark not Bill", "Bill"),
        ("the Bank of America", "Bank"),
        ("Big Trouble At CAR", "CAR"),
    ],
)
def test_other_capitals_still_mark_a_name(text, name):
    assert all(name in copy for copy in copies(text, "sr", 10, rate=1))


@pytest.mark.parametrize(
    ("text", "part"), [("it won't {}", "v"), ("we will just {}", "v"), ("with the {}", "n")]
)
@pytest.mark.parametrize("word", ["load", "help", "charge", "call"])
def test_a_synonym_has_the_part_of_speech_of_its_place(text, part, word):
    synsets = lexicon.wordnet().synsets(word, part)
    fitting = {name.replace("_", " ") for own in synsets for name in own.lemma_names()}
    made = set(copies(text.format(word), "sr", 10))
    assert made <= {text.format(other) for other in fitting - {f"{word}ing"}}
    assert word != "load" or text.format(word) not in made


@pytest.mark.parametrize("text", ["it was set", "they put it", "she has come", "two of the five"])
def test_participles_pasts_and_numbers_get_no_synonym_of_another_form(text):
    verbs = {"determine", "place", "come up", "arrive", "get", "lay", "ii", "v", "cinque"}
    for copy in copies(text, "sr", 10):
        assert not any(f" {verb} " in f" {copy} " for verb in verbs), copy


@pytest.mark.parametrize(
    "arguments", [{"texts": ["ok", "cut \ud83d"]}, {"texts": ["a", "b"], "labels": ["x", "\ud83d"]}]
)
def test_a_lone_surrogate_is_named(arguments):
    with pytest.raises(augbench.UserError, match="1 has a lone surrogate"):
        augbench.augment(**arguments)


def test_the_papers_replacement_takes_any_sense_and_every_occurrence():
    made = copies("the cars and the cars", "sr", 100, faithful=True)
    assert {"the auto and the auto", "the gondola and the gondola"} <= set(made)


def test_insertions_are_synonyms_of_words_that_are_not_stop_words():
    expected = {word for phrase in lexicon.all_synonyms("box") for word in phrase.split()}
    added = {w for copy in copies("it is in the box", "ri", faithful=True) for w in copy.split()}
    assert set() < added - {"it", "is", "in", "the", "box"} <= expected


@pytest.mark.parametrize("method", ["rd", "rs", "aeda"])
def test_chinese_is_edited_by_the_word(method):
    text = "我的银行卡昨天没有到，请退款100元。详情见https://example.com/订单，谢谢你们的帮助"
    copies = augbench.augment([text], method, 20)["text"]
    assert copies.nunique() > 5 and not copies.str.contains(" ").any()
    for copy in copies:
        assert all(part in copy for part in ("没有", "100元", "https://example.com/订单")), copy
        assert ("昨" in copy) == ("昨天" in copy) and len(copy) > len(text) * 0.7


def test_japanese_and_thai_are_left_alone():
    texts = ["カードが届きません。 返金して ください", "บัตรของฉัน ถูกปฏิเสธ เมื่อวาน"]
    assert not any(augbench.augment(texts, name)["changed"].any() for name in ("rd", "rs", "aeda"))


def test_nltks_private_method_still_gives_every_base_form():
    asked = [("glasses", "n"), ("saw", "v"), ("geese", "n"), ("xyzzy", "n")]
    expected = [["glasses", "glass"], ["saw", "see"], ["goose"], []]
    assert [lexicon.base_forms(*pair) for pair in asked] == expected


def test_a_typo_is_one_slip_within_a_plain_word():
    from nltk import edit_distance

    text = "Please note that Anna never paid the €30 for ORDER_7 at www.shop.com, thanks"
    copies = augbench.augment([text], "typos", 100, rate=0.3)["text"]
    pairs = {
        p for copy in copies for p in zip(text.split(), copy.split(), strict=True) if p[0] != p[1]
    }
    assert {word for word, _ in pairs} == {"Please", "note", "that", "paid", "thanks"}
    assert {edit_distance(*pair, transpositions=True) for pair in pairs} == {1}
    slips = {slip for word, slip in pairs if word == "note"}
    assert {"ntoe", "nte", "noote"} <= slips and "not" not in slips
    assert {slip[1] for slip in slips if len(slip) == 4 and slip.endswith("te")} <= set("ipkl")
