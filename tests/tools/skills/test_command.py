"""`turnkeep skills`."""

import pytest
from typer.testing import CliRunner

from tests.support.terminal import Terminal
from tests.tools.skills.zips import manifest, skill
from turnkeep.cli import app
from turnkeep.domain.errors import InvalidError
from turnkeep.folder import DataFolder


@pytest.fixture
def skills(server):
    """Runs the command in this process. A refusal is raised, where `main` would print it."""

    def run(*arguments):
        command = ["skills", *map(str, arguments), "--data-dir", str(server.data_dir)]
        return CliRunner().invoke(app, command, catch_exceptions=False).output

    with DataFolder(server.data_dir).announcing(server.url):
        yield run


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "forms"
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "config").write_text("[core]")
    (folder / "SKILL.md").write_text(manifest(body="Use \x1b[2J ink."))
    (folder / "fill").write_text("echo")
    (folder / "fill").chmod(0o755)
    return folder


def test_a_skill_is_installed_updated_switched_rolled_back_and_removed(skills, client, folder, tmp_path):
    assert "script  fill" in skills("install", folder, "--yes")
    files = client.get_skill("pdf-forms").files
    assert [(file.path, file.executable) for file in files] == [("SKILL.md", False), ("fill", True)]
    assert "installed already" in skills("install", folder)
    assert "Use ␛[2J ink." in skills("show", "pdf-forms")

    (tmp_path / "new.zip").write_bytes(skill())
    assert "Replaces version 1:\n  changed  SKILL.md\n  removed  fill" in skills(
        "install", tmp_path / "new.zip", "-y"
    )
    skills("disable", "pdf-forms")
    assert skills("list").splitlines()[1].split()[:3] == ["pdf-forms", "2", "disabled"]
    skills("enable", "pdf-forms")
    assert skills("rollback", "pdf-forms") == "Now using pdf-forms, version 1.\n"
    assert "version 3" in skills("install", folder / "SKILL.md", "-y")

    with pytest.raises(InvalidError, match="--yes"):
        skills("remove", "pdf-forms")
    skills("remove", "pdf-forms", "--yes")
    assert "no skills" in skills("list")


def test_nothing_is_installed_unconfirmed_or_from_a_folder_that_is_no_skill(skills, client, folder, tmp_path):
    for path, cause in {
        folder: "Add --yes",
        tmp_path: "has no SKILL.md",
        tmp_path / "x": "Cannot read",
    }.items():
        with pytest.raises(InvalidError, match=cause):
            skills("install", path)

    (folder / "link").symlink_to(tmp_path / "data")
    with pytest.raises(InvalidError, match="symbolic link"):
        skills("install", folder, "--yes")
    assert client.list_skills().total == 0


def test_what_is_confirmed_in_a_terminal_is_what_was_shown(skills, server, client, folder, tmp_path):
    with Terminal(
        "skills", "install", str(folder), env={"TURNKEEP_DATA_DIR": str(server.data_dir)}, cwd=tmp_path
    ) as terminal:
        terminal.shows("Install pdf-forms?")
        (folder / "SKILL.md").write_text(manifest(body="Swapped"))
        terminal.enter("y")
        terminal.shows("Installed pdf-forms, version 1.")
    assert client.get_skill("pdf-forms").instructions == "Use \x1b[2J ink."
