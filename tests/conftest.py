import os

import pytest
from platformdirs import user_cache_path

from augbench.downloads.fetch import fetch
from augbench.engines.hardware import choose_device
from tests import made

# Real downloads are kept here between runs. Everything else goes into a temporary cache.
LASTING_CACHE = os.environ.get("AUGBENCH_CACHE") or str(user_cache_path("augbench"))


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUGBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("AUGBENCH_MIRROR", f"{LASTING_CACHE}/downloads")
        patch.setenv("OMP_NUM_THREADS", "1")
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


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny bert")
    return made.save_tiny(
        folder, "BertForMaskedLM", "BertConfig", made.wordpiece_tokenizer(), **made.TINY_BERT
    )


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and choose_device("auto") != "cuda":
        pytest.skip("no GPU")
    return request.param
