"""`augbench cache`, and damage to the store."""

import os
import time

import pytest

from augbench.common.errors import UserError
from augbench.storage import pruning as cache
from augbench.storage import store
from tests import made
from tests.test_store import fetch


def test_pruning_spares_what_was_used_lately(empty_cache):
    for version in (1, 2):
        fetch(["a"], [], {"version": version})
    (draft := next(store.root().iterdir()) / ".partial-x").mkdir()
    for folder in (draft, *store.root().iterdir()):
        os.utime(folder, (time.time() - 40 * cache.DAY,) * 2)
    fetch(["a"], [], {"version": 2})
    assert "MB  store-v1 test" in made.augbench("cache", "--prune", 30)
    asked = []
    fetch(["a"], asked, {"version": 2})
    assert not asked and len(cache.items()) == 1 and not draft.exists()
    cache.prune(0)
    assert not cache.items()


def test_rows_that_vanish_during_a_job_are_an_error(empty_cache, monkeypatch):
    fetch(["a"], [])
    monkeypatch.setattr(store.Store, "_write", lambda *_: None)
    with pytest.raises(UserError, match="lost rows"):
        fetch(["a", "b"], [])


def test_no_damaged_byte_of_a_shard_gives_a_wrong_row(empty_cache, monkeypatch):
    monkeypatch.setattr(store, "say", lambda _: None)
    fetch(["a", "b"], [])
    [shard] = empty_cache.rglob("*.parquet")
    whole = shard.read_bytes()
    for place in range(0, len(whole), 3):
        shard.write_bytes(
            whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :]
        )
        assert fetch(["a", "b"], []) == ["A", "B"], place
        for other in set(empty_cache.rglob("*.parquet")) - {shard}:
            other.unlink()
