"""The llm augmenter, against a server on loopback and a tiny local model."""

import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import augbench
from augbench import UserError
from augbench.engines import server
from augbench.engines.chat import replies
from augbench.engines.prompts import Question
from augbench.engines.settings import ChatSettings
from augbench.storage.hashing import digest
from augbench.storage.store import Store
from tests import made
from tests.arms import arm, pools_of
from tests.test_experiment import folds_of

KEY = "sk-made-up-for-this-test"
pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture
def ask(chat_server, monkeypatch):
    monkeypatch.setattr(server, "FIRST_WAIT", 0.001)

    def call(*texts, **settings):
        settings = {"model": "m", "url": chat_server.url, "parallel": 1, **settings}
        return augbench.augment(texts, "llm", 1, **settings)["text"].tolist()

    return call


def test_it_sends_what_the_api_documents_and_stores_every_reply(ask, chat_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    first = ask("my {label} is lost")
    [asked] = chat_server.asked
    assert (asked["path"], asked["model"], asked["key"]) == ("/v1/chat/completions", "m", None)
    assert asked["messages"][0]["content"].endswith("Text: my {label} is lost")
    monkeypatch.setenv("AUGBENCH_LLM_KEY", KEY)
    assert ask("my {label} is lost", "new text")[:1] == first
    assert [one["key"] for one in chat_server.asked] == [None, f"Bearer {KEY}"]


def test_passing_faults_are_retried_and_the_servers_wait_is_kept(ask, chat_server):
    chat_server.script += [
        (429, {"Retry-After": "1"}, {}),
        (503, {}, {}),
        made.completion("ok then"),
    ]
    started = time.monotonic()
    assert ask("fine") == ["ok then"] and time.monotonic() - started >= 1


@pytest.mark.parametrize(
    ("fault", "attempts"),
    [
        ((401, {}, {"error": {"message": f"Incorrect API key provided: {KEY}"}}), 1),
        ((429, {}, {"error": {"type": "insufficient_quota"}}), 1),
        ((307, {"Location": "/elsewhere"}, {}), 1),
        ((200, {}, {"detail": "hello"}), 1),
        ((400, {}, {"error": {"message": "temperature must be at most 0.5"}}), 1),
        ((500, {}, {}), server.ATTEMPTS),
        (made.completion(None), server.ATTEMPTS),
        (made.completion("<think>Well", "length"), server.ATTEMPTS),
    ],
)
def test_a_lasting_fault_stops_with_its_cause_and_loses_nothing(
    ask, chat_server, monkeypatch, fault, attempts
):
    monkeypatch.setenv("AUGBENCH_LLM_KEY", KEY)
    chat_server.script += [None, *[fault] * attempts]
    with pytest.raises(UserError, match="answered") as error:
        ask("one", "two", "three")
    assert KEY not in str(error.value) and len(chat_server.asked) == 1 + attempts
    ask("one", "two", "three")
    assert len(chat_server.asked) == 3 + attempts


def test_parameters_that_a_model_refuses_are_left_out_from_then_on(ask, chat_server, capsys):
    messages = (
        "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "`temperature` and `top_p` cannot both be specified.",
        "Unsupported value: 'temperature' does not support 0.7.",
        'Unknown name "seed".',
    )
    chat_server.script += [(400, {}, {"error": {"message": message}}) for message in messages]
    assert all(copy.startswith("my box ") for copy in ask("my box", "my box again"))
    sent = [set(one) - {"model", "messages", "path", "key"} for one in chat_server.asked]
    assert sent[2] == {"max_completion_tokens", "temperature", "seed"}
    assert sent[4:] == [{"max_completion_tokens"}] * 2
    assert "takes no `temperature`" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("message", "usage"),
    [
        ({"content": None}, None),
        ({"content": "<think>The user wants"}, None),
        ({"content": "My", "reasoning_content": "The user wants"}, None),
        ({"content": "My"}, {"completion_tokens_details": {"reasoning_tokens": 26}}),
    ],
)
def test_a_model_that_spends_its_tokens_on_reasoning_gets_more(ask, chat_server, message, usage):
    cut = {"choices": [{"message": message, "finish_reason": "length"}], "usage": usage}
    chat_server.script.append((200, {}, cut))
    assert all(copy.startswith("my box ") for copy in ask("my box", "my box again"))
    assert [one["max_tokens"] > 1000 for one in chat_server.asked] == [False, True, True]


def test_a_filtered_prompt_is_rejected_for_good_and_stops_nothing(ask, chat_server):
    chat_server.script.append((400, {}, {"error": {"code": "content_filter"}}))
    first = ask("rude words", "my box")
    assert first[0] == "rude words" and first[1] != "my box"
    assert ask("rude words", "my box") == first and len(chat_server.asked) == 2


def test_an_empty_reply_that_an_earlier_release_stored_is_asked_for_once_more(chat_server):
    settings, question = ChatSettings(model="m", url=chat_server.url), Question("a\n\nbox", 0, 9)
    identity = {"version": 1, "temperature": 0.7, "top_p": 0.9, "url": settings.url, "model": "m"}
    rows = pa.table({"text": ["", "kept"], "complete": [True, True]})
    questions = [question, question._replace(seed=1)]
    Store("replies", identity).fetch([digest(*one) for one in questions], lambda p: [(p, rows)])
    for _ in range(2):
        mended, kept = replies(questions, settings, "cpu")
        assert mended.text.startswith("box ") and (kept.text, len(chat_server.asked)) == ("kept", 1)


@pytest.mark.parametrize(
    ("url", "cause"),
    [("localhost:8000", "starts with http"), ("http://me:secret@127.0.0.1/v1", "AUGBENCH_LLM_KEY")],
)
def test_bad_addresses_are_refused(ask, url, cause):
    with pytest.raises(UserError, match=cause) as error:
        ask("text", url=url)
    assert "secret" not in str(error.value)


def test_a_key_goes_only_over_https_or_loopback():
    addresses = ("https://a.example", "http://localhost", "http://[::1]:80", "http://a.example")
    assert list(map(server._is_private, addresses)) == [True, True, True, False]


@pytest.mark.parametrize(
    ("reply", "reason", "expected"),
    [
        (
            'Here is the text:\n\n"Order 77 is missing."\n\nI changed a word.',
            "stop",
            "Order 77 is missing.",
        ),
        ("Order 77 is missing.\nOr: order 77 has", "length", "Order 77 is missing."),
        ("Order 77 is mis", "length", None),
        ("My order is missing.", "stop", None),
        ("Order 77 is not lost.", "stop", None),
        (None, "content_filter", None),
        ("Order 77 is", "content_filter", None),
        (
            "<think>Order 77 is gone?</think>\n\nOrder 77 is missing.",
            "stop",
            "Order 77 is missing.",
        ),
        ("Order 77 is gone?\n</think>Order 77 is missing.", "stop", "Order 77 is missing."),
    ],
)
def test_replies_are_trimmed_or_rejected(ask, chat_server, reply, reason, expected):
    chat_server.script.append(made.completion(reply, reason))
    assert ask("Order 77 is lost") == [expected or "Order 77 is lost"]


def test_a_paraphrase_gets_its_sources_breaks_or_is_rejected(ask, chat_server):
    source = "Hello,\r\n\r\nItem:\tlamp\n"
    chat_server.script.append(made.completion("Hi,\nProduct:\t lamp"))
    assert ask(source) == ["Hi,\r\n\r\nProduct:\tlamp\n"]
    chat_server.script.append(made.completion("Hi, the product is a light."))
    assert ask(source.replace("lamp", "light")) == [source.replace("lamp", "light")]


def test_a_prompts_examples_are_training_rows_and_count_as_sources(chat_server):
    texts, labels = made.tickets(40)["text"].tolist(), np.arange(40) % 2
    method = {"name": "llm", "task": "examples", "model": "m", "url": chat_server.url}
    splits = folds_of(labels, np.arange(40)).each()
    for shared in pools_of(texts, labels)(arm("a", method).transforms, splits):
        [split], pool = shared.splits, shared.pool
        prompts = " ".join(one["messages"][0]["content"] for one in chat_server.asked)
        assert not any(texts[row] in prompts for row in split.held_out)
        sources = pool.sources[40:]
        assert sources.shape == (len(split.train), 3) and np.ptp(labels[sources], axis=1).max() == 0
        assert 40 not in pool.visible(np.setdiff1d(split.train, sources[0, 2]))
        chat_server.asked.clear()


def test_a_study_asks_only_while_augmenting_and_writes_the_key_nowhere(
    tmp_path, chat_server, monkeypatch
):
    monkeypatch.setenv("AUGBENCH_LLM_KEY", KEY)
    made.tickets(36).to_csv(tmp_path / "a.csv", index=False)
    method = {"name": "llm", "task": "examples", "model": "m", "url": chat_server.url}
    settings = {"augmenters": [method], "classifiers": ["tfidf"], "copies": [1]}
    file = made.write_study(
        tmp_path,
        datasets={"a": {"path": "a.csv"}},
        evaluation={"folds": 3, "repeats": 1},
        **settings,
    )
    made.augbench("run", file, "--", "augmented/a/llm.parquet")
    asked = len(chat_server.asked)
    assert KEY not in made.augbench("run", file) and len(chat_server.asked) == asked
    assert not any(KEY.encode() in own.read_bytes() for own in tmp_path.rglob("*") if own.is_file())
    assert set(
        pd.read_parquet(tmp_path / "results/augmented/a/llm.parquet")["example_ids"].map(len)
    ) == {2}


def test_a_local_model_replies_as_transformers_does(tiny_gpt2, tmp_path):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = Path(shutil.copytree(tiny_gpt2, tmp_path / "chat"))
    settings = ChatSettings(model=str(folder), temperature=0, precision="float32")
    questions = [Question("my parcel is late", 0, 8), Question("box " * 200, 0, 8)]
    with pytest.raises(UserError, match="no chat template"):
        replies(questions, settings, "cpu")
    (folder / "chat_template.jinja").write_text(
        "Q: {{ messages[0].content }} A:{% if enable_thinking is not false %}<think>{% endif %}"
    )
    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids = tokenizer("Q: my parcel is late A:", return_tensors="pt").input_ids
    written = AutoModelForCausalLM.from_pretrained(folder).generate(ids, max_new_tokens=8)
    expected = tokenizer.decode(written[0, ids.shape[1] :], skip_special_tokens=True)
    assert [reply.text for reply in replies(questions, settings, "cpu")] == [expected, ""]
