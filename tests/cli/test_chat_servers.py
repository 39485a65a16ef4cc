"""`turnkeep chat` when its server restarts, goes away, or is the chat itself."""

import signal

from tests.support.hub import Hub
from tests.support.provider import Hold
from tests.support.reading import listed
from tests.support.servers import run_turnkeep
from tests.support.terminal import control
from turnkeep.folder import DataFolder


def test_it_rides_through_a_crash_and_leaves_the_server_running(chat, process, provider):
    client = process.start().client
    provider.script("A false start", Hold())
    provider.script("The true answer.")
    provider.script("Still going", hold := Hold())
    screen = chat()
    screen.enter("First")
    screen.shows("A false start")

    process.kill()
    screen.shows("Waiting for the server").enter("Second")
    screen.shows("Sending: Second").press(control("c"))
    screen.holds("Second").enter(", again")
    process.start()
    screen.shows("starts again", "The true answer.", "Still going", without=["A false start"])

    screen.press(control("d"))
    assert screen.exit_status() == 0
    assert "goes on in the server" in screen.text
    hold.release()
    session = client.list_sessions().items[0].id
    assert client.follow(client.list_turns(session).items[-1]).wait().status == "completed"
    assert listed(client, session, "prompt") == ["First", "Second, again"]


def test_it_stands_in_for_a_server_and_another_chat_takes_over(chat, provider, tmp_path):
    first = chat()
    second = chat()
    provider.script("A false start", Hold())
    second.enter("Hello")
    second.shows("A false start")
    assert "Hello" in run_turnkeep("sessions", "list", "--data-dir", tmp_path / "data").stdout

    first.signal(signal.SIGHUP)
    assert first.exit_status() == 128 + signal.SIGHUP
    assert "Traceback" not in first.text
    second.shows("You said: Hello").enter("/quit")
    assert second.exit_status() == 0
    assert DataFolder(tmp_path / "data").address() is None


def test_a_download_is_one_line_above_the_input(chat, tmp_path):
    with Hub() as hub:
        hub.repositories["owner/tiny"] = {"tiny-Q8_0.gguf": bytes(24 * 2**20)}
        hub.stall_after = 12 * 2**20
        places = {"TURNKEEP_CACHE_DIR": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub")}
        route = {"HF_ENDPOINT": hub.origin, "no_proxy": "127.0.0.1", "HF_HUB_OFFLINE": "0"}
        screen = chat("--model", "local:owner/tiny", env=places | route)
        screen.enter("Hi")
        screen.shows("Downloading owner/tiny", "%|").press("typed meanwhile")
        screen.holds("typed meanwhile")
        assert screen.text.count("Downloading") == 1

        screen.press(control("u"), control("d"))
        assert screen.exit_status() == 0
        assert "when Turnkeep next runs" in screen.text
