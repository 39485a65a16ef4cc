"""Both clients retry without doubling, and resume without a gap."""

import asyncio
import socket
import threading
from contextlib import contextmanager
from uuid import uuid4

import pytest

from tests.support.provider import Call, Hold, Whole
from tests.support.reading import types
from turnkeep.client import ApiError, AsyncClient, Client, ClientError, UnreachableError
from turnkeep.client.follower import Follower


@contextmanager
def relay_that_loses_the_first_reply(server):
    def relay():
        for lose in (True, False):
            with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", server.port)) as far:
                request = b""
                while not request.endswith(b"}"):
                    request += near.recv(65536)
                far.sendall(request)
                reply = b""
                while not reply.endswith(b"}"):
                    reply += far.recv(65536)
                if not lose:
                    near.sendall(reply)
            if b"Idempotency-Key" not in request:
                return

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, daemon=True).start()
        with Client(f"http://127.0.0.1:{listener.getsockname()[1]}", server.key) as client:
            yield client


def test_a_session_a_send_and_a_fork_whose_replies_are_lost_are_retried_and_stored_once(server, client):
    with relay_that_loses_the_first_reply(server) as unlucky:
        session = unlucky.create_session().id
    with relay_that_loses_the_first_reply(server) as unlucky:
        turn = unlucky.send(session, "Hi")
    client.follow(turn).wait()
    with relay_that_loses_the_first_reply(server) as unlucky:
        fork = unlucky.fork(session, turn.id).id

    assert {each.id for each in client.list_sessions().items} == {session, fork}
    assert [each.id for each in client.list_turns(session).items] == [turn.id]


def test_a_call_that_is_not_safe_twice_is_not_retried_once_it_was_sent(server, client):
    with relay_that_loses_the_first_reply(server) as unlucky, pytest.raises(UnreachableError):
        unlucky.create_knowledge_base("Once")

    assert client.list_knowledge_bases().total == 1


async def test_the_async_client_rides_through_a_restart(server, provider):
    provider.script("Cut", Hold())
    async with AsyncClient(server.url, server.key) as client:
        session = await client.create_session(title="Async")
        answer = await client.ask(session.id, "Hi")

        seen, shown = [], []
        async for event in answer:
            seen.append(event)
            shown.append(answer.text)
            if shown.count("Cut") == 1 and answer.text == "Cut":
                restart = asyncio.create_task(asyncio.to_thread(server.restart))
        await restart

        assert shown[types(seen).index("message.discarded")] == ""
        assert answer.text == (await client.get_turn(session.id, answer.turn.id)).completion == "You said: Hi"
        with pytest.raises(ApiError, match="lies in the future"):
            await anext(client.events(session.id, after=1000))


def test_patience_runs_out_when_the_server_stays_away(server, session):
    server.stop()
    with Client(server.url, server.key, patience=0.3) as client:
        for call in (lambda: client.send(session, "Hi"), lambda: next(client.events(session))):
            with pytest.raises(UnreachableError):
                call()


def test_a_wait_that_is_over_is_not_taken_for_the_present(server, client, session, provider):
    async def followed_asynchronously(turn):
        async with AsyncClient(server.url, server.key) as other:
            return await other.follow(turn).wait()

    questions = [Call("ask_user", {"question": each}) for each in ("Which?", "When?")]
    provider.script(*questions)
    provider.script("Done")
    turn = client.send(session, "Go", idempotency_key="once")
    first = client.follow(turn)
    first.wait()
    client.answer_gate(first.gates[0].id, value="This")
    first.wait()

    retried = client.ask(session, "Go", idempotency_key="once")
    assert (retried.wait().status, [gate.prompt for gate in retried.gates]) == ("waiting", ["When?"])

    client.submit(session, "Now")
    assert client.follow(turn).wait().completion == "Done"
    assert asyncio.run(followed_asynchronously(turn)).completion == "Done"


def test_none_clears_a_field_and_one_that_is_left_out_stays(client, session):
    client.update_session(session, pinned=True, always_allowed=["ask_user"])
    changed = client.update_session(session, title=None, always_allowed=None)
    assert (changed.pinned, changed.title, changed.always_allowed) == (True, None, [])


def test_a_page_in_place_of_an_answer_is_an_error_and_no_outage(provider):
    session = uuid4()
    provider.key = None
    for path in ("/api/v1/config/schema", "/api/v1/me", f"/api/v1/sessions/{session}/events"):
        provider.pages[path] = Whole("<h1>Sign in</h1>", content_type="text/html")

    with Client(provider.origin) as client:
        for call in (client.get_config_schema, client.get_me, lambda: next(client.events(session))):
            with pytest.raises(ClientError, match="does not answer as Turnkeep does"):
                call()
    assert len(provider.visits) == 3


def test_an_event_of_an_unknown_type_is_passed_over():
    follower = Follower(uuid4(), None, 0)
    assert follower.take("7", '{"type": "from.the.future", "cursor": 7}') is None
    assert follower.url.endswith("after=7")


def test_a_bad_address_key_or_header_is_named_and_not_repeated(server, client, session):
    for make in (
        lambda: Client("127.0.0.1:8420"),
        lambda: Client("http://127.0.0.1:x"),
        lambda: Client(server.url, "tk_SECRET\nmore"),
        lambda: Client(f"{server.url}/?key=SECRET"),
        lambda: Client(server.url, headers={"Cookie": "SECRET\r\nmore"}),
        lambda: Client(server.url, headers={"Cookie: SECRET": ""}),
        lambda: client.send(session, "Hi", idempotency_key="SECRETé"),
    ):
        with pytest.raises(ClientError) as refusal:
            make()
        assert "SECRET" not in str(refusal.value)
