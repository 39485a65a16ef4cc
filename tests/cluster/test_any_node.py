"""Whichever node is asked, the answer is the same."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from uuid import uuid4

import pytest
from obstore.store import S3Store

from tests.sandbox.test_terminal import terminal
from tests.support.knowledge import shelve, titles
from tests.support.provider import Call, Hold
from tests.support.reading import asked, call_once, joined, refusal, results, until, whole_log
from tests.support.sandbox import needs_bubblewrap
from tests.support.servers import eventually
from tests.support.telegram import Telegram

pytestmark = pytest.mark.xdist_group("cluster")


def in_bucket(cluster, prefix):
    s3 = {name.lower(): value for name, value in cluster.s3.items()}
    store = S3Store("files", prefix="turnkeep", config=s3, client_options={"allow_http": True})
    return [each["path"] for each in store.list(prefix).collect()]


def test_a_turn_is_followed_steered_approved_and_stopped_where_it_does_not_run(cluster, tmp_path):
    provider, first = cluster.provider, cluster.nodes[0].client
    session = first.create_session(title="Shared", context={"folder": str(tmp_path)}).id
    provider.script("Writing. ", writing := Hold(), Call("send_mail", {"to": "all"}))
    turn = first.send(session, "Tell everyone")
    assert writing.reached.wait(60)
    reader, steerer = (node.client for node in cluster.without(cluster.working_on(session)))

    with closing(reader.events(session, turn.id)) as events:
        seen = until(events, "text.delta")
        steerer.send(session, "Be brief", delivery="inject")
        writing.release()
        seen += until(events, "gate.opened")
        provider.script("Sent. ", ending := Hold())
        steerer.answer_gate(seen[-1].gate.id, "approve")
        seen += until(events, "text.delta", "Sent. ")
        assert "Be brief" in str(provider.requests[-1]["messages"])

        # Every hint is lost from here on, which has to cost no more than time.
        cluster.rows("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query = 'LISTEN turnkeep'")
        cluster.without(cluster.working_on(session))[0].client.stop(session)
        seen += until(events, "turn.ended")

    assert ending.abandoned.wait(60)
    assert (seen[-1].turn.status, (tmp_path / "traces").read_text()) == ("stopped", "1 to all\n")
    assert joined(seen) == joined(first.events(session, turn.id))
    assert len({str(joined(whole_log(node.client, session))) for node in cluster.nodes}) == 1


@needs_bubblewrap
def test_files_follow_the_turn_and_the_terminal_and_a_deletion_leaves_no_copy(cluster):
    provider, (a, b, c) = cluster.provider, cluster.nodes
    session = a.client.create_session(title="Files").id

    def run(node, command):
        call_once(node.client, session, provider, Call("shell", {"command": command}))
        return results(provider.requests[-1])[-1]

    run(a, "echo one > notes; mkdir output; echo report > output/report.txt")
    assert [node.client.get_file(session, "notes") for node in cluster.nodes] == [b"one\n"] * 3
    (artifact,) = c.client.list_artifacts(session_id=session).items
    assert b.client.download_artifact(artifact.id) == b"report\n"

    with terminal(b, session, c.client.terminal_ticket(session).ticket) as screen:
        screen.type("echo typed by hand > own; cat notes")
        screen.until("one")
        eventually(lambda: "own" in [each.name for each in a.client.list_files(session).items])
        assert "typed by hand" in run(c, "cat own; echo two >> notes")
        screen.type("until grep -q two notes; do sleep 0.1; done; echo seen-$?")
        screen.until("seen-0")

        fork = c.client.fork(session, a.client.list_turns(session).items[-1].id).id
        a.client.undo(session)
        assert [c.client.get_file(session, name) for name in ("notes", "own")] == [
            b"one\n",
            b"typed by hand\n",
        ]
        assert b.client.get_file(fork, "notes") == b"one\ntwo\n"

        assert in_bucket(cluster, "checkpoints")
        a.client.delete_all_sessions()
        assert screen.notice()["error_code"] == "terminal_closed"

    assert in_bucket(cluster, "checkpoints") == []
    copies = [node.data_dir / name for node in cluster.nodes for name in ("workspaces", "checkpoint-cache")]
    eventually(lambda: not any(files for folder in copies for _, _, files in os.walk(folder)))


def test_a_document_is_read_once_and_found_through_pgvector_from_every_node(cluster):
    uploader, other = (node.client for node in cluster.without(cluster.leading("reading")))
    base = uploader.create_knowledge_base("Handbook").id
    leave, _ = shelve(uploader, base, ("Leave", "Thirty days of leave."), ("Desks", "Desks are shared."))

    assert [titles(node.client, "days of leave", mode="vector")[0] for node in cluster.nodes] == ["Leave"] * 3
    assert cluster.rows("SELECT count(*) FROM nearby") == [(2,)]
    assert other.get_document_file(leave.id) == b"Thirty days of leave."

    other.delete_document(leave.id)
    assert "Leave" not in titles(uploader, "days of leave")
    assert (len(in_bucket(cluster, "blobs")), cluster.rows("SELECT count(*) FROM nearby")) == (1, [(1,)])


def test_a_routine_fires_once_and_a_bot_polls_once_even_as_their_node_dies(cluster):
    with Telegram(0.03) as telegram:
        cluster.configure(
            "[telegram]\ntoken = '{token}'\napi_url = '{api_url}'".format(**telegram.settings["telegram"])
        )
        leader = cluster.leading("chat apps")
        survivor = cluster.without(leader)[0]
        assert refusal(survivor.client.update_config, {}, etag="any") == (409, "config_of_a_cluster")
        eventually(lambda: "running" in [each.status for each in survivor.client.list_channels().items])
        person = telegram.person("Member").pair(survivor.http)
        assert person.ask("Before") == "You said: Before"

        for number in range(10):
            at = datetime.now(UTC) + timedelta(seconds=number / 4)
            survivor.http.post(
                "/routines",
                json={
                    "prompt": f"Slot {number}",
                    "trigger": {"type": "once", "at": (at + timedelta(seconds=2)).isoformat()},
                },
            ).raise_for_status()
        eventually(lambda: survivor.client.list_jobs().total)
        assert telegram.faults == []
        for node in {leader, cluster.leading("foreman")}:
            node.kill()
        cluster.revive()

        assert person.ask("After") == "You said: After"
        query = "SELECT prompt FROM turns WHERE prompt LIKE 'Slot%%' AND status = 'completed' ORDER BY 1"
        eventually(lambda: len(cluster.rows(query)) >= 10)
        assert cluster.rows(query) == [(f"Slot {number}",) for number in range(10)]
        cluster.configure("")


def test_an_sdks_retry_and_a_repeated_key_run_one_turn_whichever_nodes_they_reach(cluster):
    (a, b, _), hold, as_json = cluster.nodes, Hold(), {"Content-Type": "application/json"}

    def asking(text):
        return json.dumps({"model": "assistant", "messages": [{"role": "user", "content": text}]})

    def complete(node, text, headers):
        return node.http.post(
            f"{node.url}/v1/chat/completions", content=asking(text), headers=as_json | headers
        )

    cluster.provider.script(hold, "Once")
    with closing(HTTPConnection("127.0.0.1", a.port)) as leaving:
        headers = as_json | {"Authorization": f"Bearer {a.key}"}
        leaving.request("POST", "/v1/chat/completions", asking("Retried"), headers)
        assert hold.reached.wait(60)
    eventually(lambda: cluster.rows("SELECT 1 FROM passes WHERE purpose = 'retry'"))
    hold.release()
    assert "Once" in complete(b, "Retried", {"x-stainless-retry-count": "1"}).text

    with ThreadPoolExecutor(3) as threads:
        answers = threads.map(lambda node: complete(node, "Keyed", {"Idempotency-Key": "one"}), cluster.nodes)
        assert [each.status_code for each in answers] == [200] * 3
    assert cluster.rows("SELECT count(*) FROM turns WHERE prompt IN ('Retried', 'Keyed')") == [(2,)]


def test_a_users_limit_of_turns_holds_across_nodes(cluster):
    cluster.configure("[limits.user]\nturns = 2")
    key, holds = cluster.nodes[0].new_key("busy"), [Hold() for _ in range(3)]
    cluster.provider.respond = lambda body: [holds[int(asked(body)[-1])], "Done"]
    clients = [node.client_for(key) for node in cluster.nodes]
    turns = [
        each.send(each.create_session(title="Busy").id, str(number)) for number, each in enumerate(clients)
    ]

    eventually(lambda: cluster.rows("SELECT count(*) FROM holds WHERE name LIKE 'turns of user%%'") == [(3,)])
    eventually(lambda: sum(hold.reached.is_set() for hold in holds) >= 2)
    cluster.provider.script("Not held up")
    owner = cluster.nodes[1].client
    assert owner.ask(owner.create_session(title="Other").id, "Hi").wait().completion == "Not held up"
    assert sum(hold.reached.is_set() for hold in holds) == 2

    for hold in holds:
        hold.release()
    assert [clients[0].follow(turn).wait().status for turn in turns] == ["completed"] * 3
    cluster.configure("")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"secret_key": "another-key-of-secrets"}, "have another TURNKEEP_SECRET_KEY"),
        ({"blob_url": "s3://files/elsewhere"}, "does not lead to this database's files"),
        ({"blob_url": None}, "set TURNKEEP_BLOB_URL on all"),
    ],
)
def test_a_node_that_would_split_the_cluster_is_refused(cluster, settings, cause):
    node = cluster.new_node(f"odd-{len(cause)}", **settings)
    node.spawn()
    node.child.join(60)
    assert node.child.exitcode == 1
    assert cause in " ".join(node.log.split())


def test_whoever_comes_to_lead_the_tidying_erases_all_that_dbos_keeps_of_an_ended_turn(cluster):
    client = cluster.nodes[0].client
    session = client.create_session(title="Tidied").id
    cluster.provider.script(hold := Hold(), "Done")
    answer = client.ask(session, "Go")
    assert hold.reached.wait(60)

    columns = (
        "information_schema.columns WHERE table_schema = 'turnkeep_dbos' AND column_name = 'workflow_uuid'"
    )
    tables = [f"turnkeep_dbos.{name}" for (name,) in cluster.rows(f"SELECT table_name FROM {columns}")]
    newest = "SELECT workflow_uuid FROM turnkeep_dbos.workflow_status ORDER BY created_at DESC LIMIT 1"
    its_own = f"workflow_uuid = '{cluster.rows(newest)[0][0]}'"
    hold.release()
    answer.wait()
    eventually(
        lambda: (
            not cluster.rows(
                f"SELECT 1 FROM turnkeep_dbos.workflow_status WHERE {its_own} AND status = 'PENDING'"
            )
        )
    )

    def strand_another():
        """As a node leaves one, if no other hears of its going."""
        client.ask(session, "Again").wait()
        other = f"SELECT max(workflow_uuid) FROM {statuses} WHERE status = 'SUCCESS' AND NOT {its_own}"
        stranded = f"status = 'PENDING', executor_id = '{gone}'"
        return cluster.rows(f"UPDATE {statuses} SET {stranded} WHERE workflow_uuid = ({other}) RETURNING 1")

    statuses, gone = "turnkeep_dbos.workflow_status", uuid4()
    eventually(strand_another)
    leader = "SELECT min(pk) FROM holds WHERE name = 'leading tidying'"
    cluster.rows(f"DELETE FROM holds WHERE pk = ({leader}) RETURNING 1")
    eventually(lambda: not any(cluster.rows(f"SELECT 1 FROM {table} WHERE {its_own}") for table in tables))
    eventually(lambda: not cluster.rows(f"SELECT 1 FROM {statuses} WHERE executor_id = '{gone}'"))
