"""`turnkeep sessions`."""

import json
import stat

import pytest
from typer.testing import CliRunner

from tests.support.provider import Call
from tests.support.reading import listed
from tests.support.servers import run_turnkeep
from turnkeep.cli import app
from turnkeep.client import ApiError
from turnkeep.domain.errors import InvalidError

TERMCODE = {
    "id": "1",
    "title": "From termcode",
    "created_at": "2025-03-01T09:30:00Z",
    "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}],
}


@pytest.fixture
def sessions(announced):
    """Runs the command in this process. A refusal is raised, where `main` would print it."""

    def run(*arguments):
        command = ["sessions", *map(str, arguments), "--data-dir", str(announced.data_dir)]
        return CliRunner().invoke(app, command, catch_exceptions=False)

    return run


def test_list_filters_pages_and_writes_json(sessions, client, tmp_path, monkeypatch):
    for number in range(201):
        client.create_session(title=f"Filler {number}")
    title = "Pears\n\x1b[2J\x9b [red]"
    here = client.create_session(title=title, folder=str(tmp_path), source="terminal")
    monkeypatch.chdir(tmp_path)

    for wanted in (["pears"], ["--here"], ["--source", "terminal"], ["--limit", 1]):
        _, row = sessions("list", *wanted).stdout.splitlines()
        assert row.startswith(here.id.hex[:8])
        assert "Pears ␛[2J\ufffd [red]" in row
    assert "50 of 202" in sessions("list").stderr

    written = sessions("list", "--json", "--limit", 0).stdout
    assert "\x9b" not in written
    assert (len(json.loads(written)), json.loads(written)[0]["title"]) == (202, title)


def test_show_prints_the_history_and_a_pipe_gets_the_answers_as_written(sessions, client, provider, session):
    client.ask(session, "First").wait()
    provider.script(Call("clock"))
    provider.script(answer := "**Bold** " + "long " * 100 + "line.\n\n    indented")
    client.ask(session, "Second").wait()

    assert "You said: First" in sessions("show", session).stdout
    last = sessions("show", session.hex[:6], "--last", 1).stdout
    assert all(part in last for part in ("A test", "1 earlier turn", "› Second", "→ clock {}", answer))
    assert "First" not in last


def test_delete_takes_all_the_named_sessions_or_none(sessions, client):
    first, second, kept = (client.create_session().id for _ in range(3))
    with pytest.raises(ApiError, match="no session nonsense"):
        sessions("delete", first, "nonsense")
    for unclear in ([], ["--all"], ["--all", "--yes", first]):
        with pytest.raises(InvalidError):
            sessions("delete", *unclear)

    assert "Deleted 2 sessions" in sessions("delete", first, first.hex[:8], second).stderr
    assert [each.id for each in client.list_sessions().items] == [kept]
    assert "Deleted 1 session." in sessions("delete", "--all", "--yes").stderr


def test_deleting_all_asks_first_on_a_terminal(terminal, announced, client, session):
    for answer, status, left in [("", 1, 1), ("y", 0, 0)]:
        screen = terminal("sessions", "delete", "--all").shows("Erase 1 session for good?")
        screen.enter(answer)
        assert (screen.exit_status(), client.list_sessions().total) == (status, left)


def test_an_export_is_private_replaces_nothing_unasked_and_imports_again(sessions, client, session, tmp_path):
    client.ask(session, "Hi \x1b\x9b").wait()
    assert "You said: Hi ␛" in sessions("export", session).stdout

    file = tmp_path / "kept.json"
    file.write_text("precious")
    with pytest.raises(InvalidError, match="--force"):
        sessions("export", session, "-o", file)
    assert file.read_text() == "precious"

    for path, flags in [(file, ["--force"]), (tmp_path / "new.json", [])]:
        sessions("export", session, "-o", path, *flags)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert json.loads(sessions("export", session, "--format", "json").stdout) == json.loads(file.read_bytes())

    twin = sessions("import", file).stdout.split()[0]
    assert listed(client, twin, "prompt") == ["Hi \x1b\x9b"]


def test_a_bad_file_is_named_and_stops_no_other(tmp_path):
    folder = tmp_path / "files"
    (folder / "deeper").mkdir(parents=True)
    (tmp_path / "bare").mkdir()
    (folder / "a\x1b[2J.json").write_text('{"id": ')
    (folder / "._good.json").write_bytes(b"\0\5")
    (folder / "deeper" / "good.JSON").write_text(json.dumps(TERMCODE))

    paths = [tmp_path / "absent.json", tmp_path / "bare", folder]
    result = run_turnkeep("sessions", "import", *paths, "--data-dir", tmp_path / "data")

    assert result.returncode == 1
    assert result.stdout.endswith("  From termcode\n")
    absent, bare, damaged, count = result.stderr.splitlines()
    assert "absent.json: No such file" in absent
    assert "bare: The folder holds no .json file" in bare
    assert "a␛[2J.json: The file is not valid JSON" in damaged
    assert "3 files could not be imported" in count
