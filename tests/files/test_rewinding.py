"""Files follow the history, and the user's own edits are never lost."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.provider import Call
from tests.support.reading import converse, listed, refusal, until
from tests.support.servers import eventually
from turnkeep.client import ClientError

FIRST = """
    mkdir -p src empty; echo one > src/a; head -c 9999 /dev/urandom > blob
    echo x > run; chmod 750 run; ln -s src/a link
"""
SECOND = """
    echo two > src/a; rm blob; mkdir blob; echo new > 'blob/ü ber'
    rmdir empty; chmod 600 run; ln -sfn /etc link
"""


def root(server, session):
    """The workspace, once the server has got it ready."""
    server.client.list_files(session)
    return server.data_dir / "workspaces" / str(session)


def test_undo_redo_rewind_and_fork_give_identical_trees(server, client, session, run, tree):
    first = run(client, session, FIRST)
    after_first = tree(root(server, session))
    second = run(client, session, SECOND, "ls")
    after_second = tree(root(server, session))
    converse(client, session, "No files here")
    assert len(after_first) == 6

    fork = client.fork(session, first.id).id
    client.undo(session)
    assert tree(root(server, session)) == after_second
    client.undo(session)
    assert tree(root(server, session)) == tree(root(server, fork)) == after_first
    client.undo(session)
    assert tree(root(server, session)) == {}
    client.redo(session)
    assert tree(root(server, session)) == after_first

    run(client, session, "echo branch > src/a; touch other")
    client.rewind(session, second.id)
    assert tree(root(server, session)) == after_second
    assert tree(root(server, fork)) == after_first


def test_regenerate_starts_from_the_files_before_and_clear_leaves_them(client, session, provider, run):
    turn = run(client, session, "echo line >> log")
    provider.script(Call("shell", {"command": "echo line >> log"}))
    client.follow(client.regenerate(session, turn.id)).wait()
    client.clear(session)
    assert client.get_file(session, "log") == b"line\n"

    run(client, session, "echo more >> log")
    client.undo(session)
    assert client.get_file(session, "log") == b"line\n"


def test_a_chat_that_uses_no_files_leaves_none(server, client, session):
    (turn,) = converse(client, session, "Hi")
    client.fork(session, turn.id)
    client.undo(session)

    assert (client.list_files(session).total, refusal(client.get_file, session, "a")) == (
        0,
        (404, "file_not_found"),
    )
    assert [*server.data_dir.glob("workspaces/*"), *server.data_dir.glob("checkpoints/*")] == []


def test_the_users_edits_survive_an_undo_or_are_saved_first(server, client, session, run):
    run(client, session, "echo agent > kept; echo agent > both")
    folder = root(server, session)
    (folder / "between").write_text("mine")
    run(client, session, "echo again > both; touch made")
    (folder / "kept").write_text("mine")
    (folder / "both").write_text("mine too")

    preview = [(each.path, each.change, each.edited_by_user) for each in client.preview_rewind(session).items]
    assert preview == [("both", "modified", True), ("made", "deleted", False)]
    told = client.run_command("/undo", session).text.splitlines()
    assert told[1:] == ["  Changed both (your version is saved)", "  Removed made"]
    assert {each.name: each.read_text() for each in folder.iterdir()} == {
        "between": "mine",
        "kept": "mine",
        "both": "agent\n",
    }

    (save,) = client.list_saved_edits(session).items
    assert (save.paths, client.get_saved_file(session, save.number, "both")) == (["both"], b"mine too")
    assert client.run_command("/redo", session).text.splitlines()[1:] == ["  Changed both", "  Restored made"]
    assert (folder / "both").read_text() == "mine too"


def test_what_a_stopped_command_changed_is_undone_and_a_fork_meanwhile_has_none_of_it(
    server, client, session, provider, run
):
    first = run(client, session, "echo one > a")
    provider.script(Call("shell", {"command": "echo two > a; echo begun; sleep 600"}))
    until(client.ask(session, "Go"), "tool.output")
    assert client.get_file(session, "a") == b"two\n"
    assert client.get_file(client.fork(session, first.id).id, "a") == b"one\n"

    client.stop(session)
    client.undo(session)
    assert client.get_file(session, "a") == b"one\n"
    client.redo(session)
    assert client.get_file(session, "a") == b"two\n"


def test_a_checkpoint_that_fails_is_an_error_on_the_turn_and_no_tool_runs_without_one(
    server, client, session, provider, run
):
    run(client, session, "echo one > a")
    store = server.data_dir / "checkpoints"
    provider.script(
        Call("shell", {"command": "echo two > a; echo begun; until [ -e go ]; do sleep 0.02; done"})
    )
    answer = client.ask(session, "Go")
    until(answer, "tool.output")
    store.rename(store.with_suffix(".away"))
    store.touch()
    (root(server, session) / "go").touch()

    assert (answer.wait().error.code, answer.turn.tool_calls[0].status) == ("checkpoint_failed", "ok")
    provider.script(Call("shell", {"command": "echo three > a"}))
    (turn,) = converse(client, session, "Again")
    assert (turn.error.code, str(server.data_dir) in turn.error.message) == ("checkpoint_failed", False)
    client.undo(session)
    assert refusal(client.undo, session) == (409, "checkpoint_failed")
    assert (len(listed(client, session, "id")), client.get_file(session, "a")) == (2, b"two\n")

    store.unlink()
    store.with_suffix(".away").rename(store)
    client.undo(session)
    assert client.get_file(session, "a") == b"one\n"


def test_deleting_erases_the_contents_that_no_fork_reaches(server, client, session, run):
    def on_disk(word):
        return any(word in path.read_bytes() for path in server.data_dir.rglob("*") if path.is_file())

    first = run(client, session, "echo PLOVER | tr A-Z a-z > a")
    run(client, session, "mkdir output; echo XYZZY | tr A-Z a-z > output/b; mkdir -m 0 closed")
    fork = client.fork(session, first.id).id
    assert on_disk(b"xyzzy")

    client.delete_session(session)
    assert (on_disk(b"xyzzy"), client.get_file(fork, "a")) == (False, b"plover\n")
    client.undo(fork)
    client.redo(fork)
    client.delete_session(fork)
    assert [*server.data_dir.glob("workspaces/*"), *server.data_dir.glob("checkpoints/*")] == []


def test_no_link_or_path_leads_a_download_out_of_the_workspace(server, client, session, run):
    run(
        client,
        session,
        f"ln -s {server.data_dir}/owner.key key; ln -s ../.. up; mkfifo pipe; echo '<script>' > 'a \"b\".html'",
    )
    for path in (
        "key",
        "up/owner.key",
        "../../owner.key",
        str(server.data_dir / "owner.key"),
        "pipe",
        "up",
        "a\x00b",
    ):
        assert refusal(client.get_file, session, path) == (404, "file_not_found")
    assert refusal(client.list_files, session, "up") == (404, "folder_not_found")

    headers = server.http.get(f'/sessions/{session}/files/a "b".html').headers
    assert headers["Content-Disposition"] == "attachment; filename*=UTF-8''a%20%22b%22.html"
    assert headers["Content-Security-Policy"].startswith("sandbox;")


@pytest.mark.parametrize("database_url", [None])
def test_kill_9_during_a_restore_or_a_command_ends_in_the_right_tree(process, provider, run, tree):
    client = process.start().client
    session = client.create_session().id
    run(client, session, "for n in $(seq 3000); do echo old $n > $n; done")
    folder = root(process, session)
    before = tree(folder)
    run(client, session, "for n in $(seq 3000); do echo new $n > $n; done")

    def undo():
        with suppress(ClientError):
            client.undo(session)

    with ThreadPoolExecutor() as pool:
        pool.submit(undo)
        while not (folder / "1").read_text().startswith("old"):
            os.sched_yield()
        process.kill()
    assert process.rows("SELECT 1 FROM sessions WHERE restore IS NOT NULL")

    process.start()
    eventually(lambda: not process.rows("SELECT 1 FROM sessions WHERE restore IS NOT NULL"))
    assert tree(folder) == before

    provider.script(Call("shell", {"command": "rm 1; echo begun; sleep 600"}))
    answer = client.ask(session, "Go")
    until(answer, "tool.output")
    process.kill()
    process.start()
    assert answer.wait().tool_calls[0].status == "interrupted"
    client.undo(session)
    assert tree(folder) == before


def test_an_edit_between_two_turns_is_saved_when_a_rewind_passes_over_it(server, client, session, run):
    first = run(client, session, "echo 1 > a")
    run(client, session, "echo 2 > a")
    (root(server, session) / "a").write_text("mine\n")
    run(client, session, "echo 3 >> a")

    assert [each.edited_by_user for each in client.preview_rewind(session, first.id).items] == [True]
    client.rewind(session, first.id)
    (save,) = client.list_saved_edits(session).items
    assert (client.get_file(session, "a"), client.get_saved_file(session, save.number, "a")) == (
        b"1\n",
        b"mine\n",
    )
