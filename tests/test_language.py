"""Files in one language and in several."""

from itertools import product

import pandas as pd
import pytest

import augbench
from augbench.cli.augment import augment_file
from augbench.corpus.settings import Reading
from augbench.text import steps
from augbench.text.language import detect_language, is_english
from tests import made


def combined(*choices):
    return ["".join(parts) for parts in product(*(own.split("|") for own in choices))]


ENGLISH = made.tickets(60)["text"].tolist()
CHINESE = combined(
    "我的订单123|我的银行卡|这个包裹", "还没有到|被拒绝了|有问题", "，请回复|，很着急"
)
GERMAN = combined(
    "Meine Bestellung |Die Rechnung |Unsere Karte ",
    "ist leider noch nicht angekommen|wurde schon wieder abgelehnt|war in der Post",
    ", was nun?|, bitte helfen Sie mir",
)
FRENCH = combined(
    "Ma commande |La facture |Notre carte ",
    "n'est toujours pas arrivée|a encore été refusée|était dans le courrier",
    ", que faire ?|, aidez-moi",
)
KEYWORDS = combined("pasta |piano |mini |radio ", "salsa|van|antenna|lamp")


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (ENGLISH, "en"),
        (GERMAN, "de"),
        (CHINESE, "zh"),
        (CHINESE[:1], "zh"),
        (KEYWORDS * 20, "en"),
        ([f"{text} {number}" for text in KEYWORDS for number in range(20)], "en"),
        (["12", "👍"], "en"),
        ([], "en"),
        (ENGLISH + GERMAN[:2], "en"),
        (ENGLISH + CHINESE, "mul"),
        (ENGLISH + GERMAN[:6], "mul"),
        (ENGLISH[:9] + GERMAN, "mul"),
        (GERMAN + FRENCH, "mul"),
        ([f"{text} {n}" for n in range(900) for text in (ENGLISH[n % 60], CHINESE[n % 18])], "mul"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_the_language_of_a_set(texts, language):
    assert detect_language(texts) == language


def test_the_language_of_a_row():
    assert all(map(is_english, [*ENGLISH, "12"]))
    assert not any(map(is_english, CHINESE + GERMAN + FRENCH))


@pytest.mark.parametrize(
    ("method", "settings"), [("sr", {}), ("negation", {"opposites": "x:y", "flipped": 1})]
)
def test_english_methods_edit_only_the_english_rows(wordnet, method, settings):
    texts = [f"{text} Problem" for text in GERMAN] + ENGLISH
    with pytest.warns(UserWarning, match="leaves the 18 of 78 rows in other languages"):
        mixed = augbench.augment(texts, method, 2, labels=["x"] * 78, **settings)
    alone = augbench.augment(ENGLISH, method, 2, labels=["x"] * 60, **settings)
    assert not mixed["changed"][:36].any() and set(mixed["label"][:36]) == {"x"}
    for column in ("text", "label"):
        assert mixed[column][36:].tolist() == alone[column].tolist()


def test_the_command_counts_them_and_refuses_a_mix_without_english(wordnet, tmp_path):
    def augment(texts):
        source = made.write_csv(tmp_path / "a.csv", [["text"], *([text] for text in texts)])
        return augment_file(source, tmp_path / f"{len(texts)}.csv", Reading(), "sr", 1, 0, None, {})

    *_, note, summary = augment(ENGLISH + CHINESE)
    assert "several languages" in note and "18 rejected (not English)" in summary
    with pytest.raises(augbench.UserError, match="sr needs English"):
        augment(GERMAN + FRENCH)


def test_english_steps_leave_other_rows_alone_only_in_a_mixed_set():
    texts, chain = [GERMAN[4], "It was in the post"], [steps.StopWords(), steps.Lower()]
    assert steps.run_steps(steps.for_language(chain, "mul"), texts)[0] == [texts[0].lower(), "post"]
    assert steps.for_language(chain, "en") == chain and " in " not in chain[0].apply(texts[0])


def test_a_study_of_a_mixed_file(wordnet, tmp_path):
    texts = ENGLISH + GERMAN
    pd.DataFrame({"text": texts, "label": ["x", "y"] * 39}).to_csv(tmp_path / "a.csv", index=False)
    study = made.write_study(
        tmp_path,
        datasets={"a": {"path": "a.csv"}},
        preprocessing=["stop_words"],
        augmenters=["sr"],
        copies=[1],
        classifiers=["tfidf"],
        evaluation={"folds": 2, "repeats": 1},
        learning_curve=False,
    )
    made.augbench("run", study, "--cores", 2, "--", "--until", "augment_locally")
    notes = str([own.get("notes") for _, own in made.receipts(tmp_path / "results").values()])
    assert "sr needs English. It leaves" in notes and "stop_words needs English" in notes
    copies = pd.read_parquet(tmp_path / "results/augmented/a/sr.parquet")
    assert copies["text"][60:].tolist() == GERMAN and copies["changed"][:60].mean() > 0.5
