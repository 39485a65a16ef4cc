"""What each release has stored opens whole in this one, and work goes on in it."""

import json
import shutil
import tarfile

import pytest

from tests.releases.write import FOLDER, PASSWORD, SECRET, SETTINGS
from tests.support.provider import Call, echo, text_of
from tests.support.servers import ServerThread, run_turnkeep
from turnkeep.store.schema import metadata


def unpack(release, data):
    with tarfile.open(release / "data.tar.gz") as archive:
        # Debian 12's Python has no filters.
        archive.extraction_filter = getattr(tarfile, "tar_filter", None)
        archive.extractall(data)


def restore(release, data):
    original = data.with_name("original")
    unpack(release, original)
    data.mkdir(0o700)
    for name in ("owner.key", "secret.key"):
        shutil.copy(original / name, data)
    restored = run_turnkeep("restore", str(release / "backup.tar.gz"), "--data-dir", str(data))
    assert restored.returncode == 0, restored.stderr


def as_known_to(old, new):
    """The new answer, without the fields that have been added since the old one."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_known_to(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(as_known_to, old, new), *new[len(old) :]]
    return new


def respond(body):
    last = body["messages"][-1]
    if last["role"] == "tool":
        return [text_of(last)]
    return [Call("use_token")] if text_of(last) == "Sign in again" else echo(body)


@pytest.mark.parametrize("bring_back", [unpack, restore])
@pytest.mark.parametrize("version", sorted(path.parent.name for path in FOLDER.glob("*/facts.json")))
def test_a_releases_data_is_whole_and_work_goes_on(version, bring_back, tmp_path, provider):
    facts = json.loads((FOLDER / version / "facts.json").read_text(encoding="utf-8"))
    bring_back(FOLDER / version, tmp_path / "data")
    provider.respond = respond

    with ServerThread(tmp_path / "data", provider, **SETTINGS) as server:
        check_schema(server.start())
        for route, old in facts["answers"].items():
            assert as_known_to(old, server.http.get(route).json()) == old, route

        check_turns_go_on(server.client, provider, facts["sessions"])
        check_files_follow_history(server.client, facts["sessions"])
        check_access_and_documents(server, facts)
        check_automation(server.client, facts)


def check_schema(server):
    """A migration that was edited, and not followed by a new one, leaves a table or a column missing."""
    with server.sql() as connection:
        for table in metadata.tables.values():
            connection.execute(table.select()).all()


def check_turns_go_on(client, provider, sessions):
    cut_off = [client.follow(turn).wait() for turn in client.list_turns(sessions["cut_off"]).items]
    assert [turn.completion for turn in cut_off] == ["You said: Answer at length", "You said: And then this"]

    (gate,) = client.list_gates().items
    client.answer_gate(gate.id, "approve")
    assert client.follow(client.get_turn(gate.session_id, gate.turn_id)).wait().status == "completed"
    assert client.get_file(sessions["gated"], "output/plan.md") == b"Approved"

    signed_in = client.send(sessions["sources"], "Sign in again", wait=True)
    assert f"[secret], of {len(SECRET)} characters" in signed_in.completion
    assert "A summary of the warranty" in str(provider.requests[-1]["messages"])


def check_files_follow_history(client, sessions):
    files, fork = sessions["files"], sessions["fork"]
    first = client.list_turns(files).items[0]
    assert client.send(files, "Write a plan", idempotency_key="first").id == first.id

    def plans():
        return [client.get_file(session, "output/plan.md") for session in (files, fork)]

    assert plans() == [b"Two", b"Forked"]
    client.undo(files)
    client.undo(fork)
    assert plans() == [b"One", b"One"]
    versions = client.list_artifacts(files, all_versions=True).items
    assert {client.download_artifact(each.id) for each in versions} == {b"One", b"Two"}

    client.delete_session(files)
    assert client.send(fork, "Still here?", wait=True).completion == "You said: Still here?"
    assert client.list_turns(fork).items[0].completion == "Written."


def check_access_and_documents(server, facts):
    member = server.client_for(facts["keys"]["member"])
    found = member.search_knowledge("warranty").items[0]
    assert (found.page, found.text) == (2, "The warranty lasts 42 months.")
    assert member.get_document_file(facts["document"]).startswith(b"%PDF")

    statuses = {
        name: server.http_for(key).get("/sessions").status_code for name, key in facts["keys"].items()
    }
    assert statuses == {"member": 403, "revoked": 401}
    assert server.http_for(None).post("/sign-in", json={"user": "member", "password": PASSWORD}).is_success


def check_automation(client, facts):
    hook = facts["webhook"]
    assert client.send_webhook(hook["id"], hook["secret"], b"Order 7", delivery_id="order-7").repeated
    (run,) = client.send_webhook(hook["id"], hook["secret"], b"Order 8", delivery_id="order-8").job_ids
    assert "Order 8" in client.wait_for_job(run).result

    essay = client.start_workflow(facts["workflow"], {"topic": "tea"})
    assert "Write on tea" in client.wait_for_job(essay.id).result
