"""`turnkeep ask`, with a server and without one."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.provider import Cut, Hold, Pause, Refuse
from tests.support.reading import dialogue, listed
from tests.support.servers import TURNKEEP, provider_environment, run_turnkeep


@pytest.fixture
def ask(tmp_path, provider):
    def ask(*arguments, stdin=b""):
        environment = provider_environment(provider) | {"TURNKEEP_MODEL": "openai:scripted"}
        return run_turnkeep("ask", *arguments, "--data-dir", tmp_path / "data", env=environment, stdin=stdin)

    return ask


def test_it_runs_the_engine_itself_and_several_at_once_take_turns(ask):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(ask, ["one", "two"]))

    assert [(each.returncode, each.stdout) for each in results] == [
        (0, "You said: one\n"),
        (0, "You said: two\n"),
    ]


def test_it_uses_a_running_server_and_not_the_address_of_a_dead_one(ask, process, provider):
    client = process.start(model="openai:the-servers").client
    session = client.create_session().id
    assert ask("Hi", "--session", session).stdout == "You said: Hi\n"
    assert listed(client, session, "model") == ["openai:the-servers"]

    process.kill()
    assert ask("Again", "--session", session.hex[:8]).stdout == "You said: Again\n"
    assert provider.requests[-1]["model"] == "scripted"
    assert len(dialogue(provider.requests[-1])) == 3


def test_a_pipe_is_the_prompt_or_follows_it(ask, process, provider):
    process.start()
    text = "Übersicht: naïve café, 中文\n\tsecond line\n"
    for arguments, stdin, expected in [
        ([], text.encode(), text),
        ([], "¿Qué?".encode(), "¿Qué?"),
        (["-"], text.encode("utf-8-sig"), text),
        (["Summarise"], text.encode("utf-16"), f"Summarise\n\n{text}"),
    ]:
        assert ask(*arguments, stdin=stdin).returncode == 0
        assert dialogue(provider.requests[-1]) == [("user", expected)]


def test_stdout_holds_the_finished_answer_alone_and_no_escape_code(ask, provider):
    provider.script("A false start", Pause(0.2), Cut())
    provider.script("\x1b]0;title\x07Plain\r\n\ttext\x9b")

    assert ask("Hi").stdout == "␛]0;title␇Plain\n\ttext\ufffd\n"


def test_failures_go_to_stderr_and_leave_no_empty_session(ask, process, provider):
    client = process.start().client
    provider.script(Refuse(401))
    for arguments, stdin, cause in [
        (["Hi"], b"", "OPENAI_API_KEY"),
        ([], b" \n", "empty"),
        ([], "£5".encode("cp1252"), "not UTF-8"),
        ([], b"x" * 200_001, "200,000"),
        (["Hi", "--model", "nonsense"], b"", "provider:name"),
    ]:
        result = ask(*arguments, stdin=stdin)
        assert (result.returncode, result.stdout) == (1, "")
        assert cause in result.stderr
        assert "Traceback" not in result.stderr

    assert client.list_sessions().total == 1


def test_ctrl_c_stops_the_turn(process, provider):
    client = process.start().client
    provider.script("Begun", hold := Hold())
    command = [*TURNKEEP, "ask", "Hi", "--data-dir", str(process.data_dir)]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ
    ) as asking:
        hold.reached.wait()
        asking.send_signal(signal.SIGINT)

    assert asking.returncode == 130
    assert listed(client, client.list_sessions().items[0].id, "status") == ["stopped"]


@pytest.mark.xdist_group("local-model")
@pytest.mark.timeout(600)
def test_the_local_model_answers_and_a_key_in_the_environment_sends_nothing(tmp_path, provider):
    question = "What is the capital of France?"
    result = run_turnkeep("ask", question, "--data-dir", tmp_path, env=provider_environment(provider))

    assert "Paris" in result.stdout, result.stderr
    assert result.stderr.count("is small") == 1
    assert provider.visits == []
