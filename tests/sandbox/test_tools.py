"""The file tools, and the paths that they refuse."""

import asyncio
import codecs
import os
import re
import sys
import threading
from contextlib import suppress
from uuid import uuid4

import pytest

from tests.support.sandbox import call
from turnkeep.domain.workspaces import Grants, Workspace
from turnkeep.sandbox.paths import PathError, open_file, write_file


@pytest.fixture
def root(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "secret").write_text("swordfish")
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def use(root):
    def use(name, options=None, **arguments):
        return asyncio.run(call(name, arguments, root, **options or {}))

    return use


def test_files_are_written_listed_read_and_searched(use, root):
    assert use("list_files") == "The folder is empty."
    assert (
        use("write_file", path="/workspace/a/b.txt", content="one\ntwö\n")
        == "Wrote 9 bytes to /workspace/a/b.txt."
    )
    (root / "link").symlink_to("/workspace/a")
    (root / "picture").write_bytes(b"tw\0")

    assert use("list_files") == "a/\nlink (link)\npicture (3 bytes)"
    assert use("read_file", path="link/../a/./b.txt") == "one\ntwö\n"
    assert use("grep", pattern="^tw") == use("grep", pattern="^tw", path="a/b.txt") == "a/b.txt:2:twö"
    assert use("read_file", path="picture") == "Error: picture is not text."
    assert use("read_file", path="a") == "Error: a is a folder, not a file."
    assert use("grep", pattern="a", path="nowhere") == "Error: There is no nowhere in the workspace."


def test_a_long_file_is_read_in_parts(use, root):
    (root / "long").write_text("x" * 20_000 + "end")
    start = int(re.search(r"start=(\d+)", use("read_file", path="long"))[1])

    assert use("read_file", path="long", start=start) == "x" * (20_000 - start) + "end"


@pytest.mark.parametrize(
    "path", ["../outside/secret", "up/secret", "absolute", "/workspace/../outside/secret"]
)
def test_no_path_leads_out(use, root, path):
    (root / "up").symlink_to("../outside")
    (root / "absolute").symlink_to(root.parent / "outside" / "secret")
    results = {
        use("read_file", path=path),
        use("list_files", path=path),
        use("grep", pattern="s", path=path),
        use("write_file", path=path, content="changed"),
        use("edit_file", path=path, old="s", new="t"),
    }

    assert results == {f"Error: {path} leads out of the workspace."}
    assert use("grep", pattern="sword") == "Nothing matches."
    assert (root.parent / "outside" / "secret").read_text() == "swordfish"


@pytest.mark.parametrize(
    "path", ["pipe", "loop", "", "a\0b", "x" * 300, "a/" * 200], ids=lambda path: repr(path[:8])
)
def test_what_is_not_a_file_is_refused_without_hanging(use, root, path):
    os.mkfifo(root / "pipe")
    (root / "loop").symlink_to("loop")

    assert use("read_file", path=path).startswith("Error: ")
    assert use("write_file", path=path, content="a").startswith("Error: ")
    assert use("grep", pattern="a") == "Nothing matches."


def test_swapping_a_folder_for_a_link_gains_nothing(root):
    workspace, over, seen = Workspace(uuid4(), root, False, Grants()), threading.Event(), set()
    (root / "folder").mkdir()
    (root / "folder" / "secret").write_text("inside")
    (root / "link").symlink_to(root.parent / "outside")

    def swap():
        while not over.is_set():
            for name in ("folder", "link"):
                with suppress(OSError):
                    (root / name).rename(root / "either")
                    (root / "either").rename(root / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        for _ in range(3000):
            with suppress(PathError), open_file(workspace, "either/secret") as file:
                seen.add(file.read())
        for _ in range(50):
            with suppress(PathError):
                write_file(workspace, "either/planted", b"")
    finally:
        over.set()
        swapper.join()

    assert b"swordfish" not in seen
    assert not (root.parent / "outside" / "planted").exists()


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (b"", "latin-1"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_edit_keeps_line_ends_encoding_and_mode(use, root, mark, encoding, end):
    (root / "script").write_bytes(mark + f"café{end}one{end}two".encode(encoding))
    (root / "script").chmod(0o751)

    assert use("edit_file", path="script", old="one\ntwo", new="1\n2\n3") == "Edited script."
    assert (root / "script").read_bytes() == mark + f"café{end}1{end}2{end}3".encode(encoding)
    assert [(each.name, each.stat().st_mode & 0o777) for each in root.iterdir()] == [("script", 0o751)]


def test_an_edit_must_say_which_place_it_means(use, root):
    (root / "note").write_text("a a")

    assert "not in note" in use("edit_file", path="note", old="b", new="c")
    assert "2 times" in use("edit_file", path="note", old="a", new="c")
    assert use("edit_file", path="note", old="a", new="c", every=True) == "Edited note in 2 places."
    assert (root / "note").read_text() == "c c"


def test_no_pattern_holds_up_a_search(use, root, monkeypatch):
    monkeypatch.setattr(sys.modules["turnkeep.tools.workspace.grep"], "SEARCH_SECONDS", 0.2)
    (root / "hard").write_text("a" * 80 + "!\n" + "b\n" * 200)

    assert "Stopped after 0.2 seconds" in use("grep", pattern="(a|aa)+$")
    assert "too large" in use("grep", pattern="(a{1000}){1000}")
    assert "not a regular expression" in use("grep", pattern="(")
    assert use("grep", pattern="b").count("\n") == 100


def test_a_full_workspace_takes_no_more(use, root):
    (root / "big").write_bytes(os.urandom(2**21))
    small = {"sandbox_limits": {"workspace_mb": 1}}

    assert "over its limit" in use("write_file", small, path="more", content="a")
    assert use("write_file", small, path="big", content="").startswith("Wrote")
    assert use("write_file", small, path="more", content="a").startswith("Wrote")


def test_a_projects_private_files_are_hidden_unless_revealed(use, root):
    (root / ".ssh").mkdir()
    for name in (".env", ".ssh/config"):
        (root / name).write_text("swordfish")
    (root / "alias").symlink_to(".env")
    project = {"project": True}

    for path in (".env", ".ENV", "alias", ".ssh/config"):
        assert "is private" in use("read_file", project, path=path)
        assert "is private" in use("write_file", project, path=path, content="")
    assert use("list_files", project) == "alias (link)"
    assert use("grep", project, pattern="sword") == "Nothing matches."
    assert use("read_file", project | {"grants": {"reveal": [".env"]}}, path="alias") == "swordfish"
    assert use("read_file", path=".env") == "swordfish"


@pytest.mark.parametrize(
    "path", [".git/config", ".git/hooks/pre-commit", ".GIT/config", "alias/commondir", "a/.git"]
)
def test_a_projects_repository_is_read_only(use, root, path):
    (root / ".git").mkdir()
    (root / ".git" / "config").write_text("[core]")
    (root / "alias").symlink_to(".git")

    assert "read-only" in use("write_file", {"project": True}, path=path, content="changed")
    assert use("read_file", {"project": True}, path=".git/config") == "[core]"
    assert sorted(each.name for each in root.rglob("*")) == [".git", "alias", "config"]
