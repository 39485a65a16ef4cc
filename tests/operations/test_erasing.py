"""Erasing a user leaves nothing of theirs, and takes nothing of anyone else's."""

from sqlalchemy import select

from tests.operations.furnishing import furnish, shown, write
from tests.support.databases import on_both
from tests.support.knowledge import shelve
from tests.support.provider import Hold
from tests.support.reading import refusal
from tests.support.servers import eventually, run_turnkeep
from turnkeep.sandbox.workspaces import Workspaces
from turnkeep.store.schema import metadata, users

NOBODYS = {
    *("tenants", "user_groups", "agents_in_code", "stopped_channels", "facts", "depots", "nodes", "holds"),
    # These hold no name: one a digest that soon expires, and the other references that an erasure empties.
    *("guesses", "audit"),
}


def goes_with_its_user(table):
    parents = {key.column.table for key in table.foreign_keys if key.ondelete == "CASCADE"} - {table}
    return table is users or "owner_pk" in table.c or any(map(goes_with_its_user, parents))


def test_every_table_has_an_owner_or_is_known_to_be_nobodys():
    assert {name for name, table in metadata.tables.items() if not goes_with_its_user(table)} == NOBODYS


def traces(server, word, pks):
    """The columns and files that hold the word, or name one of these users."""
    found = []
    with server.sql() as connection:
        for column in (column for table in metadata.tables.values() for column in table.c):
            is_user = column is users.c.pk or column.name == "owner_pk" or column.references(users.c.pk)
            values = connection.scalars(select(column)).all()
            if word in str(values) or (is_user and set(values) & pks):
                found.append(str(column))

    for path in server.data_dir.rglob("*"):
        is_named = path.parent.parent == server.data_dir and path.parent.name != "blobs"
        if (is_named and path.name in map(str, pks)) or (
            path.is_file() and word.encode() in path.read_bytes()
        ):
            found.append(str(path.relative_to(server.data_dir)))
    return found


@on_both
def test_nothing_is_left_even_if_the_first_try_is_cut_short(server, client, provider, monkeypatch, tmp_path):
    leaver = server.client_for(server.new_key("marzipan-leaver"))
    admin = server.client_for(server.new_key("admin", role="admin"))
    furnish(client, provider, "green")
    session, user_id = furnish(leaver, provider, "marzipan"), leaver.get_me().id
    (server.data_dir / "skills" / "2" / "pdf-forms").mkdir(parents=True, exist_ok=True)

    shared = client.create_knowledge_base("Shared").id
    client.create_share(knowledge_base_id=shared, user="marzipan-leaver", access="editor")
    shelve(leaver, shared, ("Both", "Both have this."))
    (twin,) = shelve(client, shared, ("Both", "Both have this."), folder="copies")
    before = shown(client)
    shelve(leaver, shared, "marzipan is made of almonds.")
    admin.add_group_member(admin.create_group("staff").id, user_id)

    visitor = server.client_for(leaver.create_token("marzipan-visitor", agents=["assistant"]).token)
    write(visitor, visitor.create_session().id, provider, "note.txt", "marzipan")
    provider.script("marzipan, and ", hold := Hold())
    leaver.send(session, "More marzipan")
    assert hold.reached.wait(30)
    pks = {pk for (pk,) in server.rows("SELECT pk FROM users WHERE name LIKE 'marzipan%%'")}
    assert len(pks) == 2
    assert {"events.text", "skills/2", f"workspaces/{session}/output/plan.md"} <= set(
        traces(server, "marzipan", pks)
    )
    eventually(lambda: server.rows("SELECT sum(calls) FROM daily_usage") == [(len(provider.requests) - 1,)])
    (spent,) = server.rows("SELECT sum(tokens_in) FROM daily_usage")

    async def bad_disk(*_):
        raise OSError(5, "Input/output error")

    with monkeypatch.context() as broken:
        broken.setattr(Workspaces, "erase", bad_disk)
        assert server.http.delete(f"/users/{user_id}").json()["error_code"] == "erasure_unfinished"
    with monkeypatch.context() as broken:
        (refusing := tmp_path / "rm").write_text("#!/bin/sh\nexit 1\n")
        refusing.chmod(0o700)
        broken.setenv("PATH", str(tmp_path), prepend=":")
        assert refusal(admin.erase_user, user_id) == (503, "erasure_unfinished")
    assert [refusal(each.list_sessions)[0] for each in (leaver, visitor)] == [401, 401]

    admin.erase_user(user_id)
    assert hold.abandoned.wait(30)
    # SQLite's log is emptied a moment later if a reader was in the way.
    eventually(lambda: "turnkeep.db" not in str(traces(server, "marzipan", pks)))
    assert traces(server, "marzipan", pks) == []
    after = shown(client)
    assert after | {"documents": []} == before | {"documents": []}
    assert client.get_document_file(twin.id) == b"Both have this."
    assert [each.id for each in client.list_documents(shared).items] == [twin.id]
    assert server.rows("SELECT sum(tokens_in) FROM daily_usage")[0] >= spent
    assert server.rows("SELECT count(*) FROM audit WHERE action = 'user.erased'") == [(1,)]


def test_who_may_erase_whom(server, client):
    roles = {"member": "member", "admin": "admin", "peer": "admin", "operator": "operator"}
    member, admin, peer, operator = (
        server.client_for(server.new_key(each, role=role)) for each, role in roles.items()
    )
    outsider = server.client_for(server.new_key("admin", tenant="other", role="admin"))
    refused = [
        (member, member),
        (admin, peer),
        (admin, admin),
        (admin, operator),
        (operator, client),
        (outsider, member),
    ]
    assert [refusal(one.erase_user, other.get_me().id)[0] for one, other in refused] == [403] * 5 + [404]

    operator.erase_user(outsider.get_me().id)
    operator.erase_user(operator.get_me().id)
    server.stop()
    command = ("users", "erase", "peer", "--data-dir", server.data_dir)
    variables = {"TURNKEEP_KNOWLEDGE__EMBEDDER": "none"}
    assert "Add --yes" in run_turnkeep(*command, env=variables).stderr
    assert run_turnkeep(*command, "--yes", env=variables).returncode == 0
    assert server.rows("SELECT name FROM users ORDER BY pk") == [("owner",), ("member",), ("admin",)]
