"""The terminal asks in place when a turn waits at a gate."""

import pytest

from tests.support.provider import Call
from tests.support.reading import results
from tests.support.servers import run_turnkeep
from tests.support.terminal import control

pytestmark = pytest.mark.usefixtures("announced")


@pytest.fixture
def client(server):
    server.restart(tools=["tests.support.tools"]).client.update_agent("assistant", ask_before=["echo"])
    return server.client


def test_the_chat_asks_for_an_approval_an_answer_and_a_hidden_credential(chat, client, provider):
    provider.script(Call("echo", {"text": "rm\u202e -rf"}), Call("echo", {"text": "twice"}))
    provider.script(
        Call("ask_user", {"question": "Which colour?", "options": ["red", "blue"]}), Call("use_token")
    )
    provider.script("All done.")
    screen = chat()
    screen.enter("Go")

    screen.shows(r"text: rm\u202e -rf", "Allow?")
    screen.enter("you know")
    screen.press(control("u"))
    screen.enter("no, too risky")
    screen.shows("text: twice", "(denied)", "Allow?")
    screen.enter("y")
    screen.shows("2. blue", "Answer:")
    screen.enter("2")
    screen.shows("Secret:")
    screen.press("hunter2-token")
    screen.shows("*" * 13)
    screen.enter("")

    screen.shows("All done.")
    assert "hunter2" not in screen.raw
    denied, approved, colour, signed_in = results(provider.requests[-1])
    assert ("too risky" in denied, "twice" in approved, "blue" in colour, "13 characters" in signed_in) == (
        True,
    ) * 4


def test_ask_leaves_a_waiting_turn_for_the_chat_where_it_is_withdrawn_if_answered_elsewhere(
    server, terminal, client, provider
):
    provider.script(Call("echo", {"text": "hello"}))
    provider.script("All done.")
    result = run_turnkeep("ask", "Go", "--data-dir", server.data_dir)
    (gate,) = client.list_gates().items
    assert (result.returncode, result.stdout, f"--session {gate.session_id}" in result.stderr) == (
        3,
        "",
        True,
    )

    screen = terminal("chat", "--session", gate.session_id)
    screen.shows("text: hello", "Allow?")
    client.answer_gate(gate.id, "approve")
    screen.shows("All done.", without=["Allow?"])
