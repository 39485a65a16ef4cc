"""Installing, switching, rolling back and removing skills."""

import pytest

from tests.support.provider import Call
from tests.support.reading import call_once, refusal
from tests.tools.skills.zips import entry, install, skill
from turnkeep.tools.skills import versions


class TestOnBothDatabases:
    @pytest.fixture(params=["sqlite", "postgres"])
    def database_url(self, request):
        return request.getfixturevalue("postgres_url") if request.param == "postgres" else None

    def test_the_life_of_a_skill(self, server, client, session, provider):
        first = skill(("notes.md", "Old notes"), (entry("fill", 0o100755), "echo"))
        preview = client.preview_skill(first)
        assert (preview.name, preview.description, preview.replaces) == (
            "pdf-forms",
            "Fills in PDF forms.",
            None,
        )
        assert [(file.path, file.executable, file.script) for file in preview.files] == [
            ("SKILL.md", False, False),
            ("fill", True, True),
            ("notes.md", False, False),
        ]
        assert client.list_skills().items == []
        assert client.install_skill(first, preview.confirmation).files == preview.files
        assert client.install_skill(first, preview.confirmation).version == 1

        second = skill(("fill", "echo"), ("more.md", "More"), body="Use red ink.")
        replaces = client.preview_skill(second).replaces
        assert dict(replaces) == {
            "version": 1,
            "added": ["more.md"],
            "changed": ["SKILL.md", "fill"],
            "removed": ["notes.md"],
        }
        client.update_skill("pdf-forms", enabled=False)
        updated = install(client, second)
        assert (updated.version, updated.instructions, updated.enabled) == (2, "Use red ink.", False)

        server.restart()
        client.update_skill("pdf-forms", enabled=True)
        assert client.roll_back_skill("pdf-forms").files == preview.files
        read = Call("read_skill_file", {"name": "pdf-forms", "path": "notes.md"})
        assert call_once(client, session, provider, read).turn.tool_calls[0].result == "Old notes"
        assert refusal(client.roll_back_skill, "pdf-forms") == (409, "no_such_version")
        assert client.roll_back_skill("pdf-forms", 2).instructions == "Use red ink."

        client.delete_skill("pdf-forms")
        assert refusal(client.get_skill, "pdf-forms") == (404, "skill_not_found")
        assert server.rows("SELECT name FROM skills UNION SELECT name FROM skill_versions") == []


def test_only_what_was_previewed_is_installed(server, client):
    shown, other = skill(body="Shown"), skill(body="Other")
    confirmation = client.preview_skill(shown).confirmation
    assert server.http.post("/skills", content=shown).status_code == 422
    assert refusal(client.install_skill, other, confirmation) == (409, "preview_outdated")
    assert client.list_skills().total == 0

    # The preview said that it would replace nothing.
    install(client, other)
    assert refusal(client.install_skill, shown, confirmation) == (409, "preview_outdated")
    assert client.get_skill("pdf-forms").instructions == "Other"


def test_old_versions_go_but_never_the_one_that_was_in_use(server, client):
    for number in range(1, 7):
        install(client, skill(body=f"Take {number}"))
    client.roll_back_skill("pdf-forms", 2)

    assert [each.version for each in install(client, skill()).versions] == [2, 4, 5, 6, 7]
    assert refusal(client.roll_back_skill, "pdf-forms", 3) == (409, "no_such_version")
    assert server.http.post("/skills/pdf-forms/rollback").json()["version"] == 6


def test_a_user_has_room_for_only_so_many_skills(client, monkeypatch):
    monkeypatch.setattr(versions, "MAX_SKILLS", 1)
    install(client, skill())
    assert refusal(install, client, skill(name="another")) == (409, "too_many_skills")

    monkeypatch.setattr(versions, "MAX_STORED_BYTES", 200)
    assert refusal(install, client, skill(body="Anew")) == (409, "too_many_skills")
    assert client.get_skill("pdf-forms").version == 1


def test_a_skill_is_private_to_its_user(server, client, provider):
    install(client, skill())
    other = server.client_for(server.new_key("support"))
    session = other.create_session(title="A test").id

    assert (other.list_skills().total, other.preview_skill(skill()).replaces) == (0, None)
    for route in (other.get_skill, other.roll_back_skill, other.delete_skill):
        assert refusal(route, "pdf-forms") == (404, "skill_not_found")
    assert refusal(other.update_skill, "pdf-forms", enabled=False) == (404, "skill_not_found")
    assert refusal(other.send, session, "Go", skills=["pdf-forms"]) == (422, "unknown_skill")

    install(other, skill(body="Use green ink."))
    load = Call("load_skill", {"name": "pdf-forms"})
    assert call_once(other, session, provider, load).turn.tool_calls[0].result == "Use green ink."
    other.delete_skill("pdf-forms")
    assert client.get_skill("pdf-forms").enabled
