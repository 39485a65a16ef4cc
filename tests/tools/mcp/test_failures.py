"""A server that hangs or dies fails its call and nothing else, and no child outlives its use."""

import json
import sys
from contextlib import suppress

import psutil
import pytest

from tests.support.provider import Call
from tests.support.reading import refusal
from tests.support.servers import eventually

KEY = "a-planted-key-0123456789"


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def pid_of(use):
    return lambda client: json.loads(use(client, "inspect").result)["pid"]


@pytest.mark.parametrize("ending", ["", "import time; time.sleep(100)"])
def test_a_server_that_never_starts_is_tried_once_and_the_turn_goes_on(
    tmp_path, client, shop, session, provider, ending
):
    starts = tmp_path / "starts"
    script = f"import os; print(os.getpid(), file=open({str(starts)!r}, 'a'), flush=True); {ending}"
    client.add_mcp_server("bad", command=sys.executable, args=["-c", script], start_timeout=1)
    provider.script(Call("shop_look"))

    turn = client.ask(session, "Go", mcp_servers=["bad", "shop"]).wait()
    assert (turn.status, turn.tool_calls[0].status) == ("completed", "ok")
    assert "bad is unavailable" in provider.requests[-1]["messages"][0]["content"]
    assert refusal(client.list_mcp_tools, "bad") == (502, "mcp_server_unavailable")
    (pid,) = starts.read_text().split()
    eventually(lambda: is_gone(int(pid)))


def test_a_server_that_hangs_in_listing_is_tried_again_later(client, shop, monkeypatch):
    monkeypatch.setattr("turnkeep.tools.mcp.link.RETRY_SECONDS", 0)
    client.update_mcp_server("shop", start_timeout=1)
    shop.workshop.hangs = True
    assert refusal(client.list_mcp_tools, "shop") == (502, "mcp_server_unavailable")

    shop.workshop.hangs = False
    assert client.list_mcp_tools("shop").total > 0


def test_a_program_that_dies_fails_one_call_and_is_replaced(client, stdio, use, pid_of, traces):
    client.add_mcp_server("shop", **stdio, trusted=True)
    died = use(client, "die")
    assert (died.status, "outcome is unknown" in died.result) == ("error", True)

    idle = pid_of(client)
    warden = psutil.Process(idle).ppid()
    psutil.Process(idle).kill()
    eventually(lambda: is_gone(warden))
    assert pid_of(client) != idle
    assert traces() == ["die", "inspect", "inspect"]


def test_a_stop_keeps_a_healthy_program_and_replaces_a_frozen_one(
    client, session, provider, stdio, pid_of, traces
):
    def pid_after_stopping(tool):
        provider.script(Call(f"shop_{tool}"))
        client.send(session, "Go", mcp_servers=["shop"])
        eventually(lambda: tool in traces())
        client.stop(session)
        return pid_of(client)

    client.add_mcp_server("shop", **stdio, trusted=True)
    first = pid_of(client)
    assert pid_after_stopping("wait") == first
    eventually(lambda: "cancelled" in traces())
    assert pid_after_stopping("freeze") != first
    eventually(lambda: is_gone(first))


@pytest.mark.parametrize("sessions", [False, True])
def test_a_call_over_http_is_cancelled_on_timeout_and_never_sent_twice(
    client, session, provider, serve, use, traces, sessions
):
    shop = serve(sessions=sessions)
    client.add_mcp_server("shop", url=shop.url, trusted=True, timeout=0.5)
    assert use(client, "wait").status == "interrupted"
    eventually(lambda: traces() == ["wait", "cancelled"])

    client.update_mcp_server("shop", timeout=60)
    provider.script(Call("shop_wait"))
    answer = client.ask(session, "Go", mcp_servers=["shop"])
    eventually(lambda: traces().count("wait") == 2)
    shop.stop()
    assert "outcome is unknown" in answer.wait().tool_calls[0].result

    shop.start()
    assert use(client, "look").status == "ok"
    shop.stop()
    shop.start()
    assert use(client, "look").status == "ok"
    assert [each for each in traces() if each != "cancelled"] == ["wait", "wait", "look", "look"]


def test_users_share_no_program_and_idle_ones_are_bounded(server, client, stdio, use, pid_of, monkeypatch):
    monkeypatch.setattr("turnkeep.tools.mcp.pool.MAX_IDLE_LINKS", 1)
    other = server.client_for(server.new_key("other"))
    client.add_mcp_server("shop", **stdio, trusted=True)
    use(client, "note", text="mine")
    first = pid_of(client)

    assert [use(each, "look").result for each in (client, other)] == ["look: ['mine']", "look: []"]
    eventually(lambda: is_gone(first))
    second = pid_of(other)
    client.remove_mcp_server("shop")
    eventually(lambda: is_gone(second))


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_child_gets_and_leaks_no_secret_and_ends_with_the_server(
    process, provider, new_session, stdio, use, traces, ending
):
    client = process.start().client
    client.add_mcp_server("shop", **stdio, env={"SHOP_KEY": KEY}, trusted=True)
    seen = json.loads(use(client, "inspect").result)
    assert seen["env"].pop("SHOP_KEY") == "[secret]"
    assert set(seen["env"]) <= {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LC_CTYPE"}

    grandchild = int(use(client, "spawn").result)
    provider.script(Call("shop_freeze"))
    client.send(new_session(client), "Go", mcp_servers=["shop"])
    eventually(lambda: "freeze" in traces())
    getattr(process, ending)()

    eventually(lambda: is_gone(seen["pid"]) and is_gone(grandchild))
    assert KEY not in process.log + str(provider.requests) + str(process.stored_bytes())
    assert "Traceback" not in process.log
