import bz2
import hashlib
import http.server
import io
import random
import shutil
import tarfile
import threading
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import pytest

from augbench.common.errors import UserError
from augbench.corpus.rows import read_rows
from augbench.corpus.settings import Reading
from augbench.storage import pruning
from augbench.storage.downloads import fetch as fetching
from augbench.storage.downloads import unpinned
from augbench.storage.downloads.archives import members
from augbench.storage.downloads.assembly import table_of
from augbench.storage.downloads.catalog import Entry, catalog
from augbench.storage.downloads.models import find_model


@pytest.fixture
def served(tmp_path, empty_cache):
    """A folder served on loopback, its address, and the paths that were requested."""
    folder, requested = tmp_path / "served", []
    folder.mkdir()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requested.append(self.path)

        def copyfile(self, source, target):
            target.write(source.read(1 if "torn" in self.path else -1))

    with http.server.HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}", requested
        server.shutdown()


def use_catalog(monkeypatch, sources, names=("one",)):
    entries = {
        name: Entry(
            about="", credit="", licence="", sources=sources,
            files={f"{name}.txt": hashlib.sha256(name.encode()).hexdigest()},
        )
        for name in names
    }  # fmt: skip
    monkeypatch.setattr(fetching, "catalog", lambda: entries)


def test_sources_are_tried_in_order_until_the_checksum_is_right(served, monkeypatch):
    folder, url, requested = served
    for name, content in {"wrong": "other", "right": "one"}.items():
        (folder / name).mkdir()
        (folder / name / "one.txt").write_text(content)
    use_catalog(monkeypatch, [{"url": f"{url}/{n}/"} for n in ("gone", "wrong", "right", "unused")])
    assert (fetching.fetch("one") / "one.txt").read_text() == "one"
    fetching.fetch("one")
    assert requested == ["/gone/one.txt", "/wrong/one.txt", "/right/one.txt"]


def test_a_torn_download_is_not_kept_even_without_a_checksum(served, monkeypatch, empty_cache):
    folder, url, _ = served
    (folder / "torn").mkdir()
    (folder / "torn" / "one.txt").write_text("one")
    use_catalog(monkeypatch, [{"url": f"{url}/torn/"}])
    fetching.catalog()["one"].files["one.txt"] = None
    with pytest.raises(UserError, match="Could not get one"):
        fetching.fetch("one")
    assert not list(empty_cache.rglob("*one.txt"))


@pytest.mark.parametrize("kind", ["zip", "bztar"])
def test_one_archive_serves_all_its_entries(served, tmp_path, monkeypatch, kind):
    folder, url, requested = served
    (tmp_path / "lib").mkdir()
    for name in ("one", "two", "unwanted"):
        (tmp_path / "lib" / f"{name}.txt").write_text(name)
    archive = shutil.make_archive(folder / "all", kind, tmp_path, "lib").rpartition("/")[2]
    use_catalog(monkeypatch, [{"url": f"{url}/{archive}", "folder": "lib/"}], ("one", "two"))
    assert [file.name for n in ("one", "two") for file in fetching.fetch(n).iterdir()] == [
        "one.txt",
        "two.txt",
    ]
    assert len(requested) == 1


def test_shortcuts_reach_files_without_unpacking_what_lies_before(tmp_path):
    contents = {f"{n}.bin": random.Random(n).randbytes(150_000) for n in range(25)}
    with tarfile.open(archive := tmp_path / "all.tar.bz2", "w:bz2", compresslevel=1) as tar:
        for name, content in contents.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            tar.addfile(header, io.BytesIO(content))
    packed = archive.read_bytes()
    # One block in eight starts at a whole byte.
    start = packed.index(b"1AY&SY", 5)
    rest = bz2.BZ2Decompressor().decompress(b"BZh9" + packed[start:-20])
    shortcuts = [(start, rest.index(f"{n}.bin".encode())) for n in (21, 19, 20)]
    archive.write_bytes(bytes(start) + packed[start:])
    wanted = {name: contents[name] for name in ("19.bin", "21.bin")}
    assert {name: own.read() for name, own in members(archive, wanted, shortcuts)} == wanted


def test_each_file_from_the_conda_package_has_a_shortcut():
    sources = [(own, entry) for entry in catalog().values() for own in entry.sources if own.conda]
    files = {source.member(file) for source, entry in sources for file in entry.files}
    assert {len(set(source.conda.shortcuts)) for source, _ in sources} == {len(files)}


def test_a_local_folder_stands_in_and_is_checked_too(served, tmp_path, monkeypatch):
    _, url, _ = served
    use_catalog(monkeypatch, [{"url": f"{url}/gone/"}])
    monkeypatch.setenv("AUGBENCH_MIRROR", str(tmp_path))
    with pytest.raises(UserError, match=r"(?s)Could not get one.*404.*AUGBENCH_MIRROR"):
        fetching.fetch("one")
    (tmp_path / "one").mkdir()
    (tmp_path / "one" / "one.txt").write_text("other")
    with pytest.raises(UserError, match="checksum"):
        fetching.fetch("one")
    (tmp_path / "one" / "one.txt").write_text("one")
    assert (fetching.fetch("one") / "one.txt").read_text() == "one"


def test_every_entry_has_credit_licence_and_a_source():
    assert all(entry.credit and entry.licence for entry in catalog().values())
    assert all(entry.sources or "yours to supply" in entry.about for entry in catalog().values())


def test_a_models_fingerprint_follows_its_contents(tiny_bert, tmp_path):
    copy = shutil.copytree(tiny_bert, tmp_path / "copy")
    assert find_model(str(copy)).fingerprint() == find_model(tiny_bert).fingerprint()
    (copy / "config.json").write_text((copy / "config.json").read_text() + " ")
    assert find_model(str(copy)).fingerprint() != find_model(tiny_bert).fingerprint()


def test_pickled_weights_in_a_folder_are_refused(tiny_bert, tmp_path):
    copy = shutil.copytree(tiny_bert, tmp_path / "copy")
    (copy / "model.safetensors").rename(copy / "pytorch_model.bin")
    with pytest.raises(UserError, match="Pickled weights are not loaded"):
        find_model(str(copy))


def test_a_hub_model_with_only_pickled_weights_is_converted_once(
    tiny_bert, empty_cache, monkeypatch
):
    import torch
    from safetensors.torch import load_file

    weights, calls = load_file(f"{tiny_bert}/model.safetensors"), []

    def snapshot_download(name, *, local_dir, allow_patterns, revision, **_):
        calls.append((name, revision))
        shutil.copytree(
            tiny_bert, local_dir, ignore=lambda *_: ["model.safetensors"], dirs_exist_ok=True
        )
        if "pytorch_model.bin" in allow_patterns:
            torch.save(weights, local_dir / "pytorch_model.bin")

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    folder = find_model("owner/old@v1").folder
    assert find_model("owner/old@v1").folder == folder and calls == [("owner/old", "v1")] * 2
    torch.testing.assert_close(load_file(folder / "model.safetensors"), weights)
    assert not list(folder.glob("*.bin"))


def test_without_the_hub_a_model_comes_from_the_users_own_hub_cache(
    tiny_bert, tmp_path, empty_cache, monkeypatch
):
    stored = tmp_path / "hub" / "models--owner--tiny"
    snapshot = shutil.copytree(tiny_bert, stored / "snapshots" / ("a" * 40))
    (stored / "refs").mkdir()
    (stored / "refs" / "main").write_text("a" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert find_model("owner/tiny").fingerprint() == find_model(tiny_bert).fingerprint()
    (snapshot / "model.safetensors").unlink()
    with pytest.raises(UserError, match="Could not download the model owner/tiny@main"):
        find_model("owner/tiny@main")


def test_a_gated_model_names_the_variable_for_a_token(empty_cache, monkeypatch):
    from huggingface_hub.errors import GatedRepoError

    def refuse(*_, **__):
        raise GatedRepoError("401", response=Mock(headers={}))

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    with pytest.raises(UserError, match=r"owner/closed is gated.*HF_TOKEN"):
        find_model("owner/closed")


def test_texts_and_labels_in_separate_files_are_joined(tmp_path, empty_cache, monkeypatch):
    (tmp_path / "two").mkdir()
    files = {"a": "one\x85 \ntwo\n", "labels": "0\n1\n", "b": "thr\x85ee\n"}
    for name, content in files.items():
        (tmp_path / "two" / name).write_text(content, encoding="utf-8")
    parts = [{"texts": "a", "labels": "labels"}, {"texts": "b", "label": "2"}]
    entry = Entry(
        about="", credit="", licence="", sources=[], files=dict.fromkeys(files), assemble=parts
    )
    monkeypatch.setitem(catalog(), "two", entry)
    monkeypatch.setenv("AUGBENCH_MIRROR", str(tmp_path))
    rows = read_rows(table_of("two", Path("all.jsonl")), Reading()).frame
    assert rows[["text", "label"]].to_numpy().tolist() == [
        ["one", "0"],
        ["two", "1"],
        ["thr\x85ee", "2"],
    ]


@pytest.mark.parametrize(
    ("reported", "warning"),
    [(None, "no known checksum"), (b"other", "others report"), (b"one", "")],
)
def test_an_unconfirmed_download_is_used_recorded_and_may_not_change(
    served, monkeypatch, capsys, reported, warning
):
    folder, url, _ = served
    (folder / "one.txt").write_text("one")
    reported = reported and hashlib.sha256(reported).hexdigest()
    use_catalog(monkeypatch, [{"url": f"{url}/", "reported_sha256": reported}])
    fetching.catalog()["one"].files["one.txt"] = None
    assert (kept := fetching.fetch("one") / "one.txt").read_text() == "one"
    assert [warning in note for note in unpinned.doubts("one")] == [True] * bool(warning)
    assert warning in "".join(capsys.readouterr())

    pruning.prune(0)
    assert not kept.exists() and fetching.fetch("one") and kept.exists()
    pruning.prune(0)
    (folder / "one.txt").write_text("other")
    with pytest.raises(UserError, match="differs from when it was first downloaded"):
        fetching.fetch("one")
    assert not kept.exists()
