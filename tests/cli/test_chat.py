"""`turnkeep chat` in a real terminal: what it shows, and what its keys do."""

import re
import stat

import pytest

from tests.support.provider import Call, Cut, Finish, Hold, Reason, Refuse
from tests.support.reading import dialogue, listed
from tests.support.servers import run_turnkeep
from tests.support.terminal import ALT_ENTER, DOWN, ENTER, ESCAPE, TAB, UP, control, pasted

pytestmark = pytest.mark.usefixtures("announced")

IDLE = ["Ctrl-C stops", "Sending:"]


def only_session(client):
    (session,) = client.list_sessions().items
    return session


def test_an_answer_streams_as_markdown_with_its_reasoning_and_calls(chat, provider, client, tmp_path):
    thinking, writing = Hold(), Hold()
    provider.script(Reason("Let me weigh this."), thinking, Call("clock", {"zone": "UTC"}))
    provider.script(
        "# Plan\n\n- **first** List<String>\n- second\n\n| Name | Size |\n|---|--:|\n| pear | 12 |\n\n",
        "```python\nimport os\n",
        writing,
        "```\n\nSee [the page](https://example.com/a).",
        Finish("length"),
    )
    screen = chat()
    screen.enter("Make a plan")
    screen.shows("Let me weigh this.", "Thinking")
    thinking.release()
    screen.shows("import os", "Answering", without=["Let me weigh this.", "```"])
    assert screen.colour_of("import") != screen.colour_of("second")

    writing.release()
    screen.shows("cut short", without=IDLE)
    assert re.search(
        r"› Make a plan\s+Thought first.*\n→ clock {\"zone\": \"UTC\"}\n← clock \(error\).*\s+Plan\s+"
        r"• first List<String>\s+• second\s+Name +Size\s+─+\s+pear +12\s+import os\s+"
        r"See the page \(https://example.com/a\)",
        screen.text,
    ), screen.text
    assert (only_session(client).source, only_session(client).folder) == ("terminal", str(tmp_path))

    screen.enter("/quit")
    assert screen.exit_status() == 0
    assert f"--session {only_session(client).id.hex[:8]}" in screen.text


def test_an_answer_taller_than_the_screen_is_printed_whole_and_once(chat, provider):
    lines = [f"value_{number} = {number}" for number in range(400)]
    provider.script("```python\n", *(f"{line}\n" for line in lines), hold := Hold(), "```\nThe end.")
    screen = chat()
    screen.enter("Count")
    screen.shows("  value_398 = 398\n  value_399 = 399")
    hold.release()

    screen.shows("The end.", without=IDLE)
    assert re.findall(r"value_\d+ = \d+", screen.text) == lines


def test_a_broken_answer_is_disowned_and_a_failure_is_a_sentence(chat, provider):
    provider.script("A false start.\n\nIt goes on\nand on", hold := Hold(), Cut())
    provider.script("The true answer.")
    provider.script(Refuse(401))
    screen = chat()
    screen.enter("Hi")
    screen.shows("and on")
    hold.release()
    screen.shows("The true answer.", without=["and on", *IDLE])
    assert re.search(r"A false start.\s+The answer above broke off.*\s+The true answer", screen.text)

    screen.enter("Again")
    screen.shows("OPENAI_API_KEY", without=["Traceback"])


def test_no_text_from_outside_acts_on_the_terminal(chat, provider, client, tmp_path):
    code = "\x1b]0;owned\x07\x1b[2J\x9b2J"
    session = client.create_session(title=f"Title{code}", folder=f"/folder{code}")
    provider.script(Reason(code), Call(f"tool{code}", {"a": code}))
    provider.script(
        f"{code} &#27;[2J &#12; [red]kept[/red] [/oops]\n\n[a](http://example.com/\x1b[2J) ",
        f"<http://example.com/%1b[2J> ![{code}](x)\n\n```{code}\n{code}\n```\n\nFinished.",
    )
    screen = chat("--session", session.id)
    client.send(session.id, f"Prompt{code}")
    screen.shows("Finished.", "[red]kept[/red] [/oops]", "Title␛]0;owned␇", "Prompt␛")
    screen.enter("/threads")
    screen.press(control("o"))
    screen.shows("Switch with", "Open a session")

    assert not re.search("\x1b]|\x1b\\[2J|[\x07\x0c\x9b]", screen.raw)


def test_lines_completion_and_a_history_that_forgets_what_is_deleted(chat, client, announced):
    screen = chat()
    screen.press("one", ALT_ENTER, "two", control("j"), pasted("three\r  four"))
    screen.holds("one\ntwo\nthree\n  four").press(ENTER)
    screen.shows("You said: one", without=IDLE)
    assert listed(client, only_session(client).id, "prompt") == ["one\ntwo\nthree\n  four"]
    kept = only_session(client)

    screen.press("/pi")
    screen.shows("Check that the server answers.").press(TAB)
    screen.holds("/ping").press(ENTER)
    screen.shows("Pong.")
    for text in ("/new", "/etc/hosts holds a secret"):
        screen.enter(text)
    screen.shows("You said: /etc/hosts holds a secret", without=IDLE).press(control("d"))
    assert screen.exit_status() == 0

    history = announced.data_dir / "chat-history"
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    assert "secret" not in history.read_text()
    client.delete_sessions([each.id for each in client.list_sessions().items if each.id != kept.id])

    screen = chat()
    screen.until(lambda: screen.press(UP) or "four" in screen.input)
    assert "secret" not in screen.raw


def test_prompts_wait_and_can_be_taken_back_edited_and_injected(chat, provider, client):
    provider.script("Begun", hold := Hold(), Call("clock"))
    screen = chat()
    screen.enter("First")
    screen.shows("Begun").enter("Secnd")
    screen.shows("Waiting: Secnd").press(UP)
    screen.holds("Secnd").shows(without=["Waiting: Secnd"])
    screen.press(control("u"), "Second", ENTER)
    screen.shows("Waiting: Second").press(control("s"))
    screen.shows("Joining: Second").press("Third", control("s"), "Last", ENTER)
    screen.shows("Joining: Third", "Waiting: Last")

    hold.release()
    screen.shows("You said: Last", "› Second", "› Third", without=["Joining", "Secnd", *IDLE])
    assert listed(client, only_session(client).id, "prompt", "status") == [
        ("First", "completed"),
        ("Second", "merged"),
        ("Third", "merged"),
        ("Last", "completed"),
    ]


def test_ctrl_c_stops_the_answer_or_a_slow_command_and_never_the_program(chat, provider, client):
    provider.script("Begun", hold := Hold())
    screen = chat()
    screen.enter("First")
    screen.shows("Begun").press("Second", ENTER, "a draft", control("c"))
    screen.shows("Begun", "Stopped.", "Stopped while it waited: Second", without=IDLE).holds("a draft")
    assert hold.abandoned.wait(30)
    assert listed(client, only_session(client).id, "status") == ["stopped", "stopped"]

    screen.press(control("c"))
    screen.holds("").press(control("c"))
    screen.shows("Ctrl-D leaves")

    provider.script(Hold())
    screen.enter("/summarize")
    screen.shows("Running /summarize").enter("/ping")
    screen.shows("Pong.", without=IDLE).press(control("c"))
    screen.shows("No longer waiting", without=["Running"])


def test_refused_text_comes_back(terminal, provider, client, session):
    provider.script(Hold())
    for number in range(33):
        client.send(session, f"Prompt {number}")
    screen = terminal("chat", "--session", session).shows("28 more are waiting")
    screen.enter("One too many")
    screen.shows("32 prompts are already waiting").holds("One too many")

    screen.press(control("u"), "/help me write a letter", ENTER)
    screen.shows("Write it as /help.").holds("/help me write a letter")


def test_it_joins_a_live_turn_and_follows_what_other_doors_do(terminal, provider, client, session):
    for number in range(7):
        client.ask(session, f"Earlier {number}").wait()
    provider.script("Half", hold := Hold(), " and the rest.")
    answer = client.ask(session, "From elsewhere")
    client.send(session, "Behind it")

    screen = terminal("chat", "--session", session.hex[:8])
    screen.shows("You said: Earlier 3", "Half", "Waiting: Behind it", "earlier turns", without=["Earlier 2"])
    hold.release()
    screen.shows("Half and the rest.", "You said: Behind it", without=IDLE)
    assert screen.text.count("Half") == screen.text.count("› From elsewhere") == 1

    client.rewind(session, answer.turn.id)
    client.update_session(session, title="Renamed")
    screen.shows("The history now ends at #8 From elsewhere", "Renamed").enter("/undo")
    screen.shows("Took back #8").enter("Instead")
    screen.shows("You said: Instead", without=["now ends at #7", *IDLE])

    client.delete_session(session)
    screen.shows("has been deleted").enter("Afresh")
    screen.shows("You said: Afresh")
    assert dialogue(provider.requests[-1]) == [("user", "Afresh")]


def test_the_picker_puts_this_folder_on_top_and_a_session_keeps_its_model(
    terminal, chat, provider, client, tmp_path
):
    for title, folder in [("Old here", tmp_path), ("New here", tmp_path), ("Newest afar", "/afar")]:
        client.create_session(title=title, folder=str(folder))

    screen = terminal("chat", "--resume", "--model", "openai:chosen").shows("1 of 3")
    assert re.findall(r"\d\d:\d\d  (\w+ \w+)", screen.input) == ["New here", "Old here", "Newest afar"]
    screen.press(DOWN, ENTER)
    screen.shows("Old here · openai:chosen").press(control("o"))
    screen.shows("Open a session").press(ESCAPE)
    screen.holds("").press(control("o"))
    screen.shows("Open a session").press("afar", ENTER)
    screen.shows("/help").until(lambda: "Newest afar" in screen.input)

    screen = chat("--continue")
    screen.enter("Hi")
    screen.shows("You said: Hi", "Old here")
    assert provider.requests[-1]["model"] == "chosen"


def test_opening_and_leaving_leaves_no_empty_session(chat, client):
    screen = chat("--model", "openai:chosen")
    screen.enter("/help")
    screen.shows("Ctrl-O")
    for text in ("/new", "/new", "/quit"):
        screen.enter(text)

    assert screen.exit_status() == 0
    assert client.list_sessions().total == 0


def test_what_keeps_it_from_starting_is_said(terminal, announced):
    piped = run_turnkeep("chat", "--data-dir", announced.data_dir)
    assert piped.returncode == 1
    assert "turnkeep ask" in piped.stderr

    for arguments, env, cause in [
        (["--session", "abcdef12"], {}, "There is no session abcdef12"),
        (["--model", "nonsense"], {}, "provider:name"),
        ([], {"TURNKEEP_API_KEY": "wrong"}, "another key"),
    ]:
        screen = terminal("chat", *arguments, env=env)
        assert screen.exit_status() == 1
        assert cause in screen.text
        assert "Traceback" not in screen.text
