"""A skill's scripts run in the sandbox."""

from tests.tools.skills.zips import entry, install, skill


def test_the_version_in_use_is_mounted_read_only_until_it_is_removed(server, client, session, run):
    def result():
        return (
            run(client, session, "/skills/pdf-forms/scripts/fill; touch /skills/pdf-forms/new")
            .tool_calls[0]
            .result
        )

    for word in ("first", "second"):
        install(client, skill((entry("scripts/fill", 0o100755), f"#!/bin/sh\necho {word}\n")))
        assert (word in result(), "Read-only" in result()) == (True, True)

    client.roll_back_skill("pdf-forms")
    assert "first" in result()
    client.delete_skill("pdf-forms")
    assert "first" not in result()
    assert list(server.data_dir.glob("skills/*/*")) == []
