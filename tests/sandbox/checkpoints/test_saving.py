"""Saving what a program may leave in a workspace, and keeping the store small and private."""

import os
import shutil
import socket
import stat
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.sandbox.checkpoints.disk import file, folder, link, read, write
from turnkeep.sandbox.checkpoints import EMPTY, CheckpointError, limits, saving


@pytest.fixture
def trusting_cache(monkeypatch):
    monkeypatch.setattr(saving, "is_settled", lambda stamp, now: True)


def before_reading(monkeypatch, action):
    """Plays a program that acts between the survey of a file and its opening."""
    original = saving.reading
    monkeypatch.setattr(saving, "reading", lambda *arguments: (action(), original(*arguments))[1])


def test_a_workspace_without_files_costs_nothing(store, save, tmp_path):
    assert save() == store.save(tmp_path / "missing", project=False, name="other") == EMPTY
    assert not (tmp_path / "store").exists()
    with pytest.raises(CheckpointError, match="is missing"):
        store.save(tmp_path / "missing", project=True, name="other")


def test_equal_content_is_stored_once_and_privately(save, tmp_path):
    save({"one/a": "same", "two/a": "same", "b": "same"})

    stored = read(tmp_path / "store")
    assert [content for _, _, content in stored.values()].count(b"same") == 1
    assert {(kind, mode) for kind, mode, _ in stored.values()} == {("folder", 0o700), ("file", 0o600)}


def test_a_nested_repository_is_saved_whole(store, save, root):
    before = save({"clone/.git/HEAD": "one", "clone/.git/refs": folder(), "clone/code": "one"})
    state = read(root)
    after = save({"clone/.git/HEAD": "two", "clone/code": "two"})

    store.restore(root, after, before, project=False)

    assert read(root) == state


def test_special_files_and_setuid_are_left_out(save, state_of, root, tmp_path, monkeypatch):
    outside = write(tmp_path / "outside", {"secret": "secret"})
    monkeypatch.chdir(root)
    os.mkfifo("pipe")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")

    tree = save({"out": link(outside), "tool": file("x", 0o6755)})

    assert state_of(tree) == {"out": link(outside), "tool": file("x", 0o755)}


def test_an_edit_that_keeps_size_and_mtime_is_seen(save, state_of, root):
    for number in range(30):
        write(root, {"a": f"{number:02}"})
        os.utime(root / "a", ns=(0, 0))
        assert state_of(save()) == {"a": file(f"{number:02}")}


def test_a_clock_that_stands_still_hides_no_edit(save, state_of, monkeypatch):
    now = 1_700_000_000 * 10**9
    monkeypatch.setattr(saving.time, "time_ns", lambda: now + 10**9)
    for module in ("saving", "surveying"):
        stamp = f"turnkeep.sandbox.checkpoints.{module}.stamp_of"
        monkeypatch.setattr(stamp, lambda status: (status.st_mode, status.st_size, now, now, status.st_ino))

    save({"a": "one"})

    assert state_of(save({"a": "two"})) == {"a": file("two")}


@pytest.mark.usefixtures("trusting_cache")
def test_only_changed_files_are_read(save, state_of, monkeypatch):
    save({"a": "a", "deep/er/b": "b", "deep/er/c": "c"})
    reads = []
    before_reading(monkeypatch, lambda: reads.append(1))

    assert state_of(save({"deep/er/b": "longer"}))["deep/er/b"] == file("longer")
    assert len(reads) == 1


@pytest.mark.usefixtures("trusting_cache")
def test_a_torn_cache_is_not_believed(save, tmp_path):
    tree = save({"a": "a"})
    [cache] = (tmp_path / "store/caches").iterdir()
    cache.write_bytes(cache.read_bytes().replace(tree.encode(), b"0" * 64))

    assert save() == tree


@pytest.mark.parametrize("replacement", ["link", "pipe", "nothing"])
def test_a_file_that_is_swapped_during_a_save(save, state_of, root, tmp_path, monkeypatch, replacement):
    secret = write(tmp_path / "outside", {"secret": "secret"}) / "secret"

    def swap():
        (root / "a").unlink()
        if replacement == "link":
            (root / "a").symlink_to(secret)
        if replacement == "pipe":
            os.mkfifo(root / "a")

    before_reading(monkeypatch, swap)

    assert state_of(save({"a": "a"})) == ({"a": link(secret)} if replacement == "link" else {})


def test_a_growing_file_is_saved_and_a_churning_one_is_named(save, state_of, root, monkeypatch):
    original = saving.digest_of_file

    def write_after_reading(mode):
        def read_then_write(*arguments):
            digest = original(*arguments)
            with (root / "log").open(mode) as log:
                log.write(digest)
            return digest

        monkeypatch.setattr(saving, "digest_of_file", read_then_write)

    write_after_reading("a")
    assert state_of(save({"log": "start"})) == {"log": file("start")}
    write_after_reading("w")
    with pytest.raises(CheckpointError, match="'log' cannot be saved: a running program keeps changing it"):
        save()


def test_limits_fail_before_anything_is_read(save, root, tmp_path, monkeypatch):
    write(root, dict.fromkeys("abcde", ""))
    for name in "abcde":
        os.truncate(root / name, limits.FILE_BYTES)
    with pytest.raises(CheckpointError, match=r"'e' cannot be saved: with it the workspace has more than"):
        save()

    os.truncate(root / "a", 2**40)
    with pytest.raises(CheckpointError, match="'a' cannot be saved: it has more than"):
        save()

    shutil.rmtree(root)
    with pytest.raises(CheckpointError, match="folders deep"):
        save({"d/" * limits.DEPTH + "d": folder()})

    monkeypatch.setattr(limits, "ENTRIES", 5)
    with pytest.raises(CheckpointError, match="at most 5 files"):
        save()
    assert not (tmp_path / "store").exists()


def test_the_deepest_tree_comes_back(store, save, root, tmp_path):
    tree = save({"d/" * limits.DEPTH + "a": "a"})

    store.restore(tmp_path / "copy", None, store.combine(None, [(None, tree)]).tree, project=False)

    assert read(tmp_path / "copy") == read(root)


def test_a_large_sparse_file_takes_little_memory_or_disk(store, save, root, tmp_path):
    os.truncate(write(root, {"big": "start"}) / "big", 64 * 2**20)
    tracemalloc.start()
    try:
        store.restore(tmp_path / "copy", None, save(), project=False)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak < 8 * 2**20
    assert (tmp_path / "copy/big").stat().st_blocks * 512 < 32 * 2**20
    assert (tmp_path / "copy/big").read_bytes() == (root / "big").read_bytes()


def test_workspaces_share_a_store_at_once(store, state_of, tmp_path):
    state = {f"file{number}": file(str(number)) for number in range(50)}
    roots = [write(tmp_path / name, state) for name in "abcd"]

    with ThreadPoolExecutor(4) as threads:
        [tree] = set(threads.map(lambda root: store.save(root, project=False, name=root.name), roots))

    assert state_of(tree) == state


def test_finding_and_listing_under_a_folder(store, save):
    tree = save({"output/a/b": "text", "output2": "x", "link": link("output")})

    assert [change.path for change in store.changes(None, tree, under="output/a")] == [
        "output/a",
        "output/a/b",
    ]
    assert store.find(tree, "output/a/b").size == 4
    assert stat.S_IMODE(store.find(tree, "output").mode) == 0o755
    assert [store.find(tree, path) for path in ("link/a", "output/../output2", "output2/x", "")] == [None] * 4
    with pytest.raises(CheckpointError, match="not the digest"):
        store.open("../caches")


@pytest.mark.usefixtures("trusting_cache")
def test_a_sweep_erases_only_what_nothing_reaches(store, save, state_of, tmp_path):
    first = save({"a/kept": "kept"})
    second = save({"artifact": "artifact", "erased": "erased"})
    artifact = store.find(second, "artifact").digest
    write(tmp_path / "store", {"incoming/crashed/part": "litter"})

    store.sweep([first, EMPTY], [artifact])

    left = {content for _, _, content in read(tmp_path / "store").values()}
    assert left & {b"kept", b"artifact", b"erased", b"litter"} == {b"kept", b"artifact"}
    assert state_of(save())["erased"] == file("erased")

    store.sweep([], [])
    assert not (tmp_path / "store").exists()
