import stat

import pyarrow as pa
import pytest

from augbench.storage import store
from augbench.storage.store import Store


def fetch(keys, asked, identity=None, suffix="", fail_at=None):
    def compute(places):
        for place in reversed(places):
            if keys[place] == fail_at:
                raise KeyboardInterrupt
            asked.append(keys[place])
            yield [place], pa.table({"value": [keys[place].upper() * 50 + suffix]})

    values = Store("test", identity or {}).fetch(keys, compute)["value"].to_pylist()
    return [value[49:] for value in values]


def test_only_new_keys_are_computed_and_the_first_result_stands(empty_cache):
    asked = []
    assert fetch(["a", "b", "a"], asked) == ["A", "B", "A"]
    assert fetch(["c", "b"], asked, suffix="!") == ["C!", "B"]
    assert sorted(asked) == ["a", "b", "c"]
    assert fetch(["a"], asked, {"version": 2}, suffix="!") == ["A!"]


def test_a_row_stored_meanwhile_by_another_job_wins(empty_cache):
    def slow(places):
        fetch(["a"], [])
        yield places, pa.table({"value": ["late"]})

    assert Store("test", {}).fetch(["a"], slow)["value"].to_pylist() == ["A" * 50]


def test_shards_are_written_as_work_proceeds(empty_cache, monkeypatch):
    monkeypatch.setattr(store, "SHARD_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        fetch(["a", "b", "c"], [], fail_at="a")
    assert len(list(empty_cache.rglob("*.parquet"))) == 2
    asked = []
    assert fetch(["a", "b", "c"], asked) == ["A", "B", "C"] and asked == ["a"]


@pytest.mark.parametrize("damage", [lambda data: data[:40], lambda data: data.replace(b"A", b"Z")])
def test_a_damaged_shard_is_redone(empty_cache, damage):
    fetch(["a"], [])
    [shard] = empty_cache.rglob("*.parquet")
    shard.write_bytes(damage(shard.read_bytes()))
    assert fetch(["a"], []) == ["A"]


def test_only_the_owner_can_enter(empty_cache):
    fetch(["a"], [])
    assert {stat.S_IMODE(p.stat().st_mode) for p in (empty_cache, *empty_cache.iterdir())} == {
        0o700
    }


def test_a_shard_without_a_checksum_in_its_name_is_read(empty_cache):
    fetch(["a"], [])
    [shard] = empty_cache.rglob("*.parquet")
    shard.rename(shard.with_name(shard.name.partition(".")[0] + ".parquet"))
    assert fetch(["a"], [], suffix="!") == ["A"]
