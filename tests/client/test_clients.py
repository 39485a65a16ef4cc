"""Both clients retry without doubling, and resume without a gap."""

import asyncio
import socket
import threading
from contextlib import contextmanager

import pytest

from tests.support.provider import Hold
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


def test_a_send_whose_reply_is_lost_is_retried_and_stored_once(server, client, session):
    with relay_that_loses_the_first_reply(server) as unlucky:
        turn = unlucky.send(session, "Hi")

    assert [each.id for each in client.list_turns(session).items] == [turn.id]


def test_a_call_that_is_not_safe_twice_is_not_retried_once_it_was_sent(server, client):
    with relay_that_loses_the_first_reply(server) as unlucky, pytest.raises(UnreachableError):
        unlucky.create_session()

    assert client.list_sessions().total == 1


async def test_the_async_client_rides_through_a_restart(server, provider):
    provider.script("Cut", Hold())
    async with await asyncio.to_thread(AsyncClient, server.url, server.key) as client:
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


def test_an_event_of_an_unknown_type_is_passed_over(session):
    follower = Follower(session, None, 0)
    assert follower.take("7", '{"type": "from.the.future", "cursor": 7}') is None
    assert follower.url.endswith("after=7")


def test_a_bad_address_or_key_is_named_and_not_repeated(server, client, session):
    for make in (
        lambda: Client("127.0.0.1:8420"),
        lambda: Client("http://127.0.0.1:x"),
        lambda: Client(server.url, "tk_SECRET\nmore"),
        lambda: client.send(session, "Hi", idempotency_key="SECRETé"),
    ):
        with pytest.raises(ClientError) as refusal:
            make()
        assert "SECRET" not in str(refusal.value)
