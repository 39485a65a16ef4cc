"""Commands in a turn, on a whole server."""

from uuid import uuid4

import pytest

from tests.support.provider import Call
from tests.support.reading import call_once
from tests.support.sandbox import asking_the_proxy, needs_bubblewrap, processes_with, scattered
from tests.support.servers import eventually

pytestmark = needs_bubblewrap


@pytest.fixture
def database_url():
    return None


def test_a_stop_ends_every_process_and_other_sessions_go_on_meanwhile(server, client, session, provider):
    marker = uuid4().hex
    provider.script(Call("shell", {"command": scattered(marker)}))
    answer = client.ask(session, "Go")
    eventually(lambda: server.http.get(f"/sessions/{session}/files/log").status_code == 200)

    other = client.create_session().id
    calls = Call("shell", {"command": "yes"}), Call("shell", {"command": "ls; echo fine"})
    flood, after = call_once(client, other, provider, *calls).turn.tool_calls
    assert (flood.status, after.status, after.result) == ("error", "ok", "fine\n")
    assert flood.result.endswith("its output passed the limit of 1,000,000 bytes.]")

    assert processes_with(marker)
    client.stop(session)
    answer.wait()
    assert answer.turn.status == "stopped"
    eventually(lambda: not processes_with(marker), seconds=10)


def test_an_agent_with_hosts_has_a_proxy_which_keeps_to_them(server, client, provider):
    agent = {"id": "online", "sandbox": {"hosts": ["allowed.test"]}}
    server.http.post("/agents", json=agent).raise_for_status()
    session = client.create_session(agent="online").id
    answer = call_once(
        client, session, provider, Call("shell", {"command": asking_the_proxy("other.test:443")})
    )

    assert answer.turn.tool_calls[0].result.endswith("This agent was not granted other.test, port 443.\n")
