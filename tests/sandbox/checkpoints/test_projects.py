"""In a project, what is skipped stays as it is, and so does what the user did."""

import os
import subprocess

import pytest

from tests.sandbox.checkpoints.disk import file, link, read, with_parents, write
from turnkeep.sandbox.checkpoints import CheckpointError, limits


@pytest.fixture
def turn(save):
    """Writes files as a turn would, and returns the patch that undoes it."""

    def turn(state):
        before = save(project=True)
        return save(state, project=True), before

    return turn


@pytest.fixture
def undo(store, save, root):
    def undo(*patches):
        current = save(project=True)
        combined = store.combine(current, patches)
        store.check(root, current, combined.tree)
        store.restore(root, current, combined.tree, project=True)
        return combined.edited

    return undo


def files(state):
    return {path for path, entry in state.items() if entry[0] != "folder"}


@pytest.mark.parametrize(
    "rules",
    [
        "*.log\n!keep.log\n/build\ncache/\n",
        "*\n!*/\n!*.py\n",
        "*.log\n!src\n",
        "src/**\n!src/a.py\n",
        "src/\n!src/a.py\n",
        "**/deep\nsrc/**/b.log\n",
        "\ufeffa.log  \r\n\\#hash\n# a.py\n\\!bang\nspace\\ \n",
        "[a-b].*\n[z-a]\n!\n/\n??.txt\ntrailing\\\n",
        "/*\n!/src\n/src/*\n!/src/deep\n",
        "**\n",
    ],
)
def test_the_same_files_are_skipped_as_by_git(save, state_of, root, rules):
    names = [
        "a.py",
        "a.log",
        "b.log",
        "keep.log",
        "build",
        "#hash",
        "!bang",
        "space ",
        "é.txt",
        "new\nline.log",
    ]
    state = {
        place + name: "" for place in ("", "src/", "src/deep/", "cache/", "new\nline/") for name in names
    }
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "XDG_CONFIG_HOME": os.devnull}

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=root, env=environment, check=True, capture_output=True)

    git("init")
    state |= {".gitignore": rules, "src/deep/.gitignore": "!a.log\n/a.py", ".git/info/exclude": "keep.log"}
    tree = save(state, project=True)

    listed = git("ls-files", "--others", "--exclude-standard", "-z").stdout.decode().split("\0")[:-1]
    assert files(state_of(tree)) == set(listed)


def test_git_and_private_files_are_never_saved_or_restored(store, save, tree_of, state_of, root):
    hidden = dict.fromkeys([".git/HEAD", "clone/.git/HEAD", "module/.git", ".env", "clone/id_rsa"], "own")
    tree = save(hidden | {"clone/code": "code", ".env.example": "example"}, project=True)
    assert files(state_of(tree)) == {"clone/code", ".env.example"}

    store.restore(root, tree_of(hidden), tree_of({".git/hooks/pre-commit": "x"}), project=True)
    store.restore(root, tree, None, project=True)

    assert read(root) == with_parents(hidden)


def test_the_users_files_survive_an_undo(turn, undo, root):
    write(root, {"both": "first", "mine": "first"})
    patch = turn({"both": "agent", "new/agent": "agent"})
    write(root, {"both": "user", "mine": "user", "new/user": "user"})

    assert undo(patch) == {"both"}
    assert read(root) == with_parents({"both": "first", "mine": "user", "new/user": "user"})


@pytest.mark.parametrize(("before", "after"), [("data\nnotes", ""), ("", "data\nnotes")])
def test_undoing_an_edit_of_gitignore_keeps_what_was_unseen(turn, undo, root, before, after):
    write(root, {".gitignore": before, "data/a": "first", "notes": "first"})
    patch = turn({".gitignore": after})
    write(root, {"notes": "user"})
    state = with_parents({"data/a": "first", "notes": "user"})

    undo(patch)
    assert read(root) == state | {".gitignore": file(before)}
    undo(patch[::-1])
    assert read(root) == state | {".gitignore": file(after)}


def test_a_file_that_has_since_been_ignored_is_not_clobbered(turn, undo, root):
    patch = turn({"notes": "agent"})
    write(root, {".gitignore": "notes", "notes": "user"})

    undo(patch)

    assert read(root)["notes"] == file("user")


def test_an_ignored_file_in_the_way_stops_an_undo(save, undo, root):
    before = save({".gitignore": "*.log", "out": "a file"}, project=True)
    (root / "out").unlink()
    after = save({"out/a": "a", "out/deep/run.log": "unsaved"}, project=True)
    state = read(root)

    with pytest.raises(CheckpointError, match=r"'out' cannot be restored: 'out/deep/run\.log' is in the way"):
        undo((after, before))
    assert read(root) == state


def test_rules_are_not_read_through_a_link_or_a_pipe(save, state_of, root, tmp_path):
    outside = write(tmp_path / "outside", {"rules": "*", "info/exclude": "*"})
    os.mkfifo(write(root, {"inner/a": "a"}) / "inner/.gitignore")

    tree = save({".gitignore": link(outside / "rules"), ".git": link(outside)}, project=True)

    assert files(state_of(tree)) == {".gitignore", "inner/a"}


def test_a_pattern_that_backtracks_does_not_hang(save, state_of):
    tree = save({".gitignore": "*a" * 20 + "*[bc]", "a" * 200: ""}, project=True)

    assert files(state_of(tree)) == {".gitignore", "a" * 200}


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("IGNORE_FILE_BYTES", "cannot be used: it has more than"),
        ("IGNORE_SECONDS_PER_NAME", "cannot be used: a pattern in it takes too long"),
        ("IGNORE_SECONDS", "the rules for ignoring files take too long"),
    ],
)
def test_rules_have_limits(save, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 0)

    with pytest.raises(CheckpointError, match=message):
        save({".gitignore": "*a" * 20 + "*[bc]", "a" * 200: ""}, project=True)
