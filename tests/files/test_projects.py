"""Sessions that work in a folder of the host."""

import pytest

from tests.support.provider import Call
from tests.support.reading import call_once, converse, refusal, until


@pytest.fixture
def database_url():
    """What is particular to projects is on the disk."""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    files = {
        "main.py": "one",
        ".env": "TOKEN=1",
        ".gitignore": "build/\n",
        "build/out": "one",
        ".git/HEAD": "one",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def session(client, project):
    return client.create_session(project_dir=client.approve_project(str(project)).path).id


def test_only_exactly_an_approved_folder_is_bound_and_only_an_operator_approves(
    server, client, project, tmp_path
):
    member = server.client_for(server.new_key("member"))
    (tmp_path / "link").symlink_to(project)
    client.approve_project(f"{project}/")

    for folder in (project / "build", project / "build" / "..", tmp_path / "link", tmp_path, ""):
        assert refusal(client.create_session, project_dir=str(folder)) == (403, "project_not_approved")
    assert refusal(member.create_session, project_dir=str(project)) == (403, "project_not_approved")
    assert refusal(member.approve_project, str(project)) == (403, "operator_only")
    assert refusal(member.run_command, f"/project {project}") == (403, "project_not_approved")
    for folder in (tmp_path, server.data_dir / "workspaces", "relative", project / "main.py", "/"):
        assert refusal(client.approve_project, str(folder)) == (422, "invalid_project")

    server.restart(projects=[project])
    assert member.run_command(f"/project {project}").session.project_dir == str(project)


def test_a_write_asks_first_and_a_read_does_not(client, session, provider, project):
    answer = call_once(
        client,
        session,
        provider,
        Call("read_file", {"path": "main.py"}),
        Call("write_file", {"path": "main.py", "content": "two"}),
    )
    assert ([gate.tool for gate in answer.gates], answer.turn.tool_calls[0].status) == (["write_file"], "ok")
    assert (project / "main.py").read_text() == "one"

    client.answer_gate(answer.gates[0].id, "approve")
    answer.wait()
    assert (project / "main.py").read_text() == "two"


def test_undo_leaves_the_users_file_ignored_files_and_git_alone(client, session, project, run):
    run(client, session, "echo two | tee main.py build/out made")
    (project / ".git/HEAD").write_text("two\n")
    (project / "mine").write_text("mine")
    preview = client.preview_rewind(session)
    assert ([each.path for each in preview.items], "ignored" in preview.note) == (["made", "main.py"], True)

    client.undo(session)
    names = ("main.py", "mine", "build/out", ".git/HEAD", ".env")
    assert [(project / name).read_text() for name in names] == ["one", "mine", "two\n", "two\n", "TOKEN=1"]
    assert not (project / "made").exists()


def test_a_fork_gets_its_own_copy_without_private_files_and_deleting_spares_the_project(
    client, session, project, run, tree
):
    (turn,) = converse(client, session, "Hi")
    before = tree(project)
    fork = client.fork(session, turn.id)
    run(client, fork.id, "echo two > main.py")

    assert (fork.project_dir, {each.name for each in client.list_files(fork.id).items}) == (
        None,
        {".gitignore", "main.py"},
    )
    assert refusal(client.get_file, session, ".env") == (404, "file_not_found")
    client.delete_all_sessions()
    assert tree(project) == before


def test_a_withdrawn_or_swapped_folder_is_out_of_reach(client, session, provider, project, tmp_path):
    project.rename(tmp_path / "elsewhere")
    project.symlink_to(tmp_path / "elsewhere")
    assert refusal(client.get_file, session, "main.py") == (403, "project_not_approved")

    client.withdraw_project(str(project))
    provider.script(Call("read_file", {"path": "main.py"}))
    assert converse(client, session, "Read")[0].error.code == "project_not_approved"


def test_only_an_operator_grants_an_agent_more_than_its_workspace(server):
    member = server.client_for(server.new_key("member"))
    assert refusal(member.create_agent, "sly", sandbox={"mounts": ["/etc"]}) == (403, "operator_only")
    assert refusal(member.update_agent, "assistant", sandbox={"hosts": ["example.com"]}) == (
        403,
        "operator_only",
    )


def test_undo_does_not_delete_an_ignored_folder_that_a_tool_renamed(client, session, project, run):
    run(client, session, "mv build kept; echo two > main.py")
    client.undo(session)
    assert ((project / "kept/out").read_text(), (project / "main.py").read_text()) == ("one", "one")


def test_what_the_user_makes_while_a_command_runs_is_saved_and_holds_up_no_preview(
    client, session, provider, project, run
):
    other = client.create_session(project_dir=str(project)).id
    run(client, other, "touch theirs")
    answer = call_once(
        client,
        session,
        provider,
        Call("shell", {"command": "echo begun; until [ -e mine ]; do sleep 0.02; done"}),
    )
    client.answer_gate(answer.gates[0].id, "approve")
    until(answer, "tool.output")
    assert [each.path for each in client.preview_rewind(other).items] == ["theirs"]

    (project / "draft").write_text("my work")
    (project / "draft").rename(project / "mine")
    answer.wait()
    client.undo(session)
    (save,) = client.list_saved_edits(session).items
    assert client.get_saved_file(session, save.number, "mine") == b"my work"
