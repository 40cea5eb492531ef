import os
import re
import threading

import pytest
from platformdirs import user_cache_path

from augbench.engines.hardware import choose_device
from augbench.storage.downloads.fetch import fetch
from augbench.storage.downloads.gensim_environment import gensim_python
from tests import made

# Before any test module imports torch: threads that share cores spend their time waiting.
os.environ["OMP_NUM_THREADS"] = "1"
# Real downloads are kept here between runs. Everything else goes into a temporary cache.
LASTING_CACHE = os.environ.get("AUGBENCH_CACHE") or str(user_cache_path("augbench"))


def pytest_ignore_collect(collection_path, config):
    """A GPU's machine may lack the libraries that the other files import."""
    if config.option.markexpr == "gpu" and collection_path.match("test_*.py"):
        return not re.search(r"\bdevice\b|mark\.gpu", collection_path.read_text("utf-8")) or None


def pytest_collection_modifyitems(items):
    """Fetching WordNet can take minutes. One test begins it, and all others that need it wait."""
    needing = [item for item in items if "wordnet" in item.fixturenames]
    others = [item for item in items if "wordnet" not in item.fixturenames]
    items[:] = needing[:1] + others + needing[1:]


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUGBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("AUGBENCH_MIRROR", f"{LASTING_CACHE}/downloads")
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AUGBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def wordnet(session_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUGBENCH_CACHE", LASTING_CACHE)
        fetch("wordnet")
        fetch("tagger")


@pytest.fixture(scope="session")
def gensim(session_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUGBENCH_CACHE", LASTING_CACHE)
        gensim_python()


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny bert")
    return made.save_tiny(
        folder, "BertForMaskedLM", "BertConfig", made.wordpiece_tokenizer(), **made.TINY_BERT
    )


@pytest.fixture(scope="session")
def tiny_gpt2(tmp_path_factory):
    settings = {
        "n_embd": 32,
        "n_layer": 2,
        "n_head": 2,
        "n_positions": 128,
        "initializer_range": 0.3,
    }
    tokenizer, ends = made.byte_tokenizer("GPT2Tokenizer"), {"bos_token_id": 0, "eos_token_id": 0}
    folder = tmp_path_factory.mktemp("gpt2")
    return made.save_tiny(folder, "GPT2LMHeadModel", "GPT2Config", tokenizer, **settings, **ends)


@pytest.fixture(scope="session")
def tiny_marian(tmp_path_factory):
    return made.save_marian(tmp_path_factory.mktemp("marian"))


@pytest.fixture(scope="session")
def tiny_vectors(tmp_path_factory, gensim):
    return str(made.save_vectors(tmp_path_factory.mktemp("vectors") / "vectors.txt"))


@pytest.fixture
def scripted_translator(monkeypatch):
    """A random translator says nothing usable, so this one swaps a word in each of its beams."""
    from augbench.engines.translator import Hypothesis, Translator

    def stored(self, sentences, beams, quiet=True):
        def beam(sentence, number):
            return re.sub(
                r"\b(the|my|is|a|with|and|at)\b", made.FILLER.split()[5 + number], sentence, count=1
            )

        return [[Hypothesis(beam(s, n), -n / 10, True) for n in range(beams)] for s in sentences]

    monkeypatch.setattr(Translator, "stored", stored)


@pytest.fixture(scope="session")
def running_chat_server():
    with made.ChatServer() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def chat_server(running_chat_server, monkeypatch):
    monkeypatch.delenv("AUGBENCH_LLM_KEY", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    running_chat_server.asked, running_chat_server.script = [], []
    return running_chat_server


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    if request.param == "cuda" and choose_device("auto") != "cuda":
        pytest.skip("no GPU")
    return request.param
