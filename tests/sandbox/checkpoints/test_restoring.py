"""Restores that are killed, refused, raced by the user, or made without root."""

import itertools
import os
import shutil
import signal
from types import SimpleNamespace

import pytest

from tests.sandbox.checkpoints.disk import file, folder, in_child, link, read, with_parents, write
from turnkeep.sandbox.checkpoints import CheckpointError, Checkpoints

OLD = {
    "edited": "one",
    "gone/file": "x",
    "to-folder": "x",
    "to-file/inner": "x",
    "sealed": folder(0o555),
    "sealed/file": file("one", 0o444),
    "hidden": folder(0),
    "hidden/file": file("one", 0),
}
NEW = {
    "edited": "two",
    "link": link("edited"),
    "to-folder": folder(0o500),
    "to-folder/inner": "y",
    "to-file": "y",
    "sealed": folder(0o555),
    "sealed/file": file("two", 0o444),
    "hidden": folder(0o100),
    "hidden/file": file("two", 0),
}


def die_at(last):
    """Has this process killed just before its nth change to the disk."""
    calls = itertools.count()

    def deadly(original):
        def call(*arguments, **options):
            if next(calls) == last:
                os.kill(os.getpid(), signal.SIGKILL)
            return original(*arguments, **options)

        return call

    for name in ("mkdir", "rmdir", "rename", "unlink", "symlink", "write", "fchmod", "chmod"):
        setattr(os, name, deadly(getattr(os, name)))


def saved(place, name, state):
    return Checkpoints(place / "store").save(write(place / name, state), project=False, name=name)


@pytest.mark.parametrize("ordinary", [False, True])
def test_a_restore_killed_at_any_point_is_finished_by_the_next(public_folder, ordinary):
    store = Checkpoints(public_folder / "store")

    def kill_everywhere():
        old, new = saved(public_folder, "old", OLD), saved(public_folder, "new", NEW)
        for point in itertools.count():
            root = write(public_folder / str(point), OLD)

            def restore(point=point, root=root):
                die_at(point)
                store.restore(root, old, new, project=False)

            code = in_child(restore)
            store.restore(root, old, new, project=False)
            assert read(root) == with_parents(NEW), point
            if code != -signal.SIGKILL:
                break
        assert (code, point > 20) == (0, True)

    assert in_child(kill_everywhere, ordinary=ordinary) == 0


def test_an_ordinary_user_saves_and_restores_files_without_permissions(public_folder):
    def work():
        store, root = Checkpoints(public_folder / "store"), public_folder / "old"
        old, new = saved(public_folder, "old", OLD), saved(public_folder, "new", NEW)
        store.check(root, old, new)
        assert read(root) == with_parents(OLD)

        for source, target, state in [(old, new, NEW), (new, old, OLD), (old, None, {})]:
            store.restore(root, source, target, project=False)
            assert read(root) == with_parents(state)

    assert in_child(work, ordinary=True) == 0


def test_a_root_that_may_not_be_created_is_foreseen(public_folder):
    def work():
        tree = saved(public_folder, "source", {"a": "a"})
        write(public_folder, {"sealed": folder(0o555)})
        with pytest.raises(CheckpointError, match="its folder may not be created"):
            Checkpoints(public_folder / "store").check(public_folder / "sealed/workspace", None, tree)

    assert in_child(work, ordinary=True) == 0


def test_an_unreadable_file_that_has_a_name_outside_fails_loudly(public_folder):
    def work():
        write(public_folder, {"outside": file("x", 0), "workspace": folder()})
        (public_folder / "workspace/inside").hardlink_to(public_folder / "outside")
        with pytest.raises(CheckpointError, match="'inside' cannot be saved: permission denied"):
            saved(public_folder, "workspace", {})

    assert in_child(work, ordinary=True) == 0


def test_restored_files_belong_to_the_owner_of_the_folder(store, tree_of, public_folder):
    root = public_folder / "project"
    assert in_child(root.mkdir, ordinary=True) == 0

    store.restore(root, None, tree_of({"a/b": "b", "c": link("a")}), project=True)

    assert {path.lstat().st_uid for path in root.rglob("*")} == {root.stat().st_uid}


def test_what_the_user_changed_meanwhile_is_left_alone(store, save, tree_of, root):
    old = save({"edited": "old", "deleted": "old", "plain": "old", "gone/a": "old"})
    new = tree_of({"edited": "new", "deleted": "new", "plain": "new", "added": "new"})
    mine = {"edited": "own", "added": "own", "gone/b": "own"}
    (write(root, mine) / "deleted").unlink()

    store.restore(root, old, new, project=False)

    assert read(root) == with_parents(mine | {"plain": "new"})


def test_nothing_is_written_through_a_link(store, save, tree_of, root, tmp_path):
    outside = write(tmp_path / "outside", {"a": "old", "shared": "old"})
    state = read(outside)
    (root / "shared").hardlink_to(outside / "shared")
    old = save({"folder/a": "old"})
    shutil.rmtree(root / "folder")
    (root / "folder").symlink_to(outside)

    new = tree_of({"folder/a": "new", "folder/b": "new", "shared": file("old", 0o777)})
    store.restore(root, old, new, project=False)

    assert read(outside) == state
    assert read(root) == {"folder": link(outside), "shared": file("old", 0o777)}


def test_a_pipe_is_in_nobodys_way(store, save, tree_of, root):
    old = save({"gone": folder()})
    for path in ("gone/pipe", "file", "folder"):
        os.mkfifo(root / path)

    store.restore(root, old, tree_of({"file": "x", "folder/a": "x"}), project=False)

    assert read(root) == with_parents({"file": "x", "folder/a": "x"})


@pytest.mark.parametrize("fault", ["missing", "damaged"])
def test_a_lost_copy_changes_nothing(store, save, tree_of, root, tmp_path, fault):
    old, new = save({"a": "old", "z": "old"}), tree_of({"a": "new", "z": "lost"})
    state = read(root)
    copy = tmp_path / "store/objects" / store.find(new, "z").digest
    copy.write_text("rust")
    if fault == "missing":
        copy.unlink()
        with pytest.raises(CheckpointError, match="its saved copy is missing"):
            store.check(root, old, new)

    with pytest.raises(CheckpointError, match=rf"^'z' cannot be restored: its saved copy is {fault}\.$"):
        store.restore(root, old, new, project=False)
    assert read(root) == state


def test_a_full_disk_is_foreseen(store, tree_of, root, monkeypatch):
    new = tree_of({"big": "x" * 10_000})
    monkeypatch.setattr(os, "statvfs", lambda path: SimpleNamespace(f_bfree=1, f_bavail=1, f_frsize=4096))

    with pytest.raises(CheckpointError, match="'big' cannot be restored: there is not enough room"):
        store.check(root, None, new)
