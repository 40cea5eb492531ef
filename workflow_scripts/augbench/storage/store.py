"""The per-row store: expensive results, computed once and shared by all studies.

A store is a folder of Parquet shards, named by the digest of everything that decides its
rows. Shards are only ever added, and where two hold one key the older stands.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from augbench.common.errors import UserError
from augbench.common.progress import Progress, say
from augbench.storage import atomic, paths
from augbench.storage.hashing import digest

FORMAT = 1
# What a killed job can lose, and what a running one holds in memory.
SHARD_SECONDS = 5
SHARD_ROWS = 20_000

#: Takes positions in the keys, and yields them in any order and grouping with their results.
Compute = Callable[[list[int]], Iterable[tuple[Sequence[int], pa.Table]]]


def root() -> Path:
    return paths.cache(f"store-v{FORMAT}")


class Store:
    def __init__(self, name: str, identity: Mapping[str, object], quiet: bool = False) -> None:
        self.name, self.quiet = name, quiet
        self.identity = {"format": FORMAT, **identity}
        self.folder = root() / f"{name}-{digest(self.identity)}"
        #: How many rows this object has had to compute.
        self.computed = 0
        #: What the rows of the latest `fetch` took to compute, whenever that was.
        self.seconds = 0.0

    def fetch(self, keys: Sequence[str], compute: Compute) -> pa.Table:
        """A row per key, in order, computing only those not stored yet. Needs at least one key."""
        wanted = pa.array(keys, pa.string())
        found = list(self._read(wanted))
        stored = {key for part in found for key in part["key"].to_pylist()}
        missing = {key: place for place, key in enumerate(keys) if key not in stored}
        if missing:
            self._fill(keys, list(missing.values()), compute)
            # Read again: another job may have stored some of these first.
            found += self._read(pa.array(list(missing), pa.string()))
        # `take` would join the parts too, but while they are still held.
        table = _joined(found) if found else pa.table({"key": wanted[:0]})
        places = pc.index_in(wanted, table["key"].combine_chunks())
        if places.null_count:
            raise UserError(
                f"{self.folder} lost rows that were just written. Check the disk, do not prune "
                "the cache during a run, and run again."
            )
        paths.used(self.folder)
        self.seconds = pc.sum(table["seconds"]).as_py()
        table = table.drop_columns(["key", "seconds"]).take(places)
        pa.default_memory_pool().release_unused()
        return table

    def _read(self, wanted: pa.Array) -> Iterator[pa.Table]:
        shards = {
            shard: keys["key"]
            for shard in sorted(self.folder.glob("*.parquet"))
            if (keys := _read_shard(shard, ["key"])) is not None
        }
        if not shards:
            return
        every_key = pa.chunked_array([part for keys in shards.values() for part in keys.chunks])
        hits = pc.is_in(every_key, wanted).to_numpy()
        ends = np.cumsum([len(keys) for keys in shards.values()])
        for shard, hit in zip(shards, np.split(hits, ends[:-1]), strict=True):
            if hit.any() and (table := _read_shard(shard, None)) is not None:
                yield table.filter(hit)

    def _fill(self, keys: Sequence[str], places: list[int], compute: Compute) -> None:
        if not (self.folder / "identity.json").exists():
            atomic.write_json(self.folder / "identity.json", self.identity)
        progress = Progress(self.name, 0 if self.quiet else len(places))
        pending: list[pa.Table] = []
        written, waiting, done_places = time.monotonic(), 0, set[int]()
        try:
            for done, results in compute(places):
                pending.append(results.append_column("key", pa.array([keys[i] for i in done])))
                progress.update(len(done))
                done_places.update(done)
                self.computed += len(done)
                waiting += len(done)
                if waiting >= SHARD_ROWS or time.monotonic() - written >= SHARD_SECONDS:
                    self._write(pending, time.monotonic() - written)
                    pending, written, waiting = [], time.monotonic(), 0
            if len(done_places) < len(places):
                raise UserError(f"{self.name} gave no result for some of its rows.")
        finally:
            if pending:
                self._write(pending, time.monotonic() - written)

    def _write(self, parts: list[pa.Table], seconds: float) -> None:
        table = pa.concat_tables(parts)
        table = table.append_column("seconds", [np.full(len(table), seconds / len(table))])
        pq.write_table(table, file := BytesIO(), write_page_checksum=True, use_dictionary=False)
        name = f"{time.time_ns():020d}-{os.urandom(4).hex()}.{crc32(file.getbuffer())}.parquet"
        with atomic.replacing(self.folder / name) as draft:
            draft.write_bytes(file.getbuffer())


def _joined(parts: list[pa.Table]) -> pa.Table:
    """Empties the list, and hands its memory back."""
    table = pa.concat_tables(parts).combine_chunks()
    parts.clear()
    pa.default_memory_pool().release_unused()
    return table


def _read_shard(shard: Path, columns: list[str] | None) -> pa.Table | None:
    with shard.open("rb") as file:
        # Parquet's own checksums leave out its footer. Release 0.2 put none in the name.
        stated = shard.stem.partition(".")[2]
        if columns or not stated or stated == str(crc32(file.read())):
            with suppress(pa.ArrowException, OSError, KeyError, UnicodeDecodeError):
                table = pq.ParquetFile(file, page_checksum_verification=True).read(columns)
                if table["key"].type == pa.string():
                    return table
    say(f"{shard} is damaged; its rows will be computed again")
    return None
