"""`turnkeep routines`, `jobs`, `workflows` and `notices`, against a server."""

import io
import json
import shlex
from types import SimpleNamespace

import pytest

from tests.support import snippets
from tests.support.automation import answering
from tests.support.provider import Call, Hold, Refuse
from tests.support.servers import eventually
from tests.support.sharing import SharedServer
from turnkeep import cli

EVIL = "Evil\x1b[2J\x9b\nline"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with SharedServer(tmp_path_factory.mktemp("commands"), model_retries=0) as shared:
        yield shared


@pytest.fixture
def provider(shared):
    answering(shared.reset())
    return shared.provider


@pytest.fixture
def visitor(shared, provider):
    return shared.visitor()


@pytest.fixture
def client(visitor):
    return visitor.client


@pytest.fixture
def run(visitor, monkeypatch, capsys, tmp_path):
    """Runs a command line in this process, since a new one costs a second. No output may hold an escape code."""
    monkeypatch.setenv("TURNKEEP_URL", visitor.url)
    monkeypatch.setenv("TURNKEEP_API_KEY", visitor.key)
    monkeypatch.chdir(tmp_path)

    def run(line, *more, status=0, stdin=""):
        monkeypatch.setattr("sys.argv", ["turnkeep", *shlex.split(line), *map(str, more)])
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as ended:
            cli.main()
        out, err = capsys.readouterr()
        assert (ended.value.code, {"\x1b", "\x9b"} & set(out + err)) == (status, set()), err
        return SimpleNamespace(out=out, err=err)

    return run


def documented(topic):
    return [
        line.removeprefix("turnkeep ")
        for block in snippets.blocks(f"docs/using/{topic}.md", "sh")
        for line in block.splitlines()
        if line.startswith(f"turnkeep {topic}")
    ]


def test_a_routine_is_made_with_each_trigger_and_a_mistake_stores_nothing(run, client):
    for flags, cause in [
        ("", "Say what sets it off"),
        ("--manual --webhook", "Say what sets it off"),
        ("--cron '0 8 * * *'", "Add --timezone"),
        ("--cron '0 8 * *' --timezone UTC", "five fields"),
        ("--at 1700 --timezone UTC", "no date and time"),
        ("--at '2100-01-01 08:00' --timezone Mars", "not an IANA"),
        ("--at 2100-01-01T08:00Z --timezone Asia/Tokyo", "not both"),
        ("--heartbeat --quiet 10pm-7am", "22:00-07:00"),
        ("--manual --consume", "--consume means nothing"),
        ("--on-message '('", "pattern is not valid"),
    ]:
        assert cause in run(f"routines create Go {flags}", status=1).err
    assert client.list_routines().total == 0

    for flags in [
        "--cron '0 8 * * 1-5' --timezone Europe/Oslo",
        "--at '2100-07-01 08:00' --timezone Europe/Oslo",
        "--heartbeat --every 90 --quiet 22-7:30 --timezone Asia/Tokyo",
        "--on-message '^tea' --consume",
        "--on-event job.failed",
    ]:
        run(f"routines create - {flags}", stdin=EVIL)
    made = run("routines create Read --webhook")
    hook = client.list_routines().items[0]
    assert f"/api/v1/webhooks/{hook.id}" in made.err
    client.wait_for_job(*client.send_webhook(hook.id, made.out, b"").job_ids)
    assert run("routines secret read --yes").out not in ("", made.out)

    rows = run("routines list").out.splitlines()
    triggers = ["TRIGGER", "webhook", "event job.failed", "message consumed matching ^tea"]
    triggers += ["90 minutes, quiet 22:00-07:30", "once at 2100-07-01 08:00+02:00", "1-5 in Europe/Oslo"]
    assert all(trigger in row for trigger, row in zip(triggers, rows, strict=True))
    assert "Several routines" in run("routines show", client.list_routines().items[1].name, status=1).err


def test_a_routine_is_edited_in_part_run_paused_and_deleted(run, client):
    *_, ran = (run(line) for line in documented("routines"))
    assert ran.out == "Did Sum up the new files\n"

    run("routines edit morning --cron '30 9 * * *' --agent quick --approve '' --cooldown 5 --prompt", EVIL)
    run("routines edit morning --agent '' --cooldown 0")
    (routine,) = client.list_routines().items
    assert (routine.trigger.cron, routine.trigger.timezone) == ("30 9 * * *", "Europe/Berlin")
    assert (routine.agent, routine.approved, routine.cooldown_seconds) == (None, [], 0)
    assert (routine.reply_to, routine.prompt) == ("telegram", EVIL)
    assert "Say what to change" in run("routines edit Morning", status=1).err

    run("routines pause", routine.id.hex[:4])
    shown = run("routines show Morning").out
    assert ("Paused: yes" in shown, shown.splitlines()[-1]) == (True, "    line")
    assert json.loads(run("routines show Morning --json").out)["prompt"] == EVIL
    assert "fires next" in run("routines resume Morning").err
    assert "completed  routine  Morning" in run("routines runs Morning").out

    assert "Add --yes" in run("routines delete Morning", status=1).err
    run("routines delete Morning --yes")
    assert "no routine Morning" in run("routines show Morning", status=1).err


def test_a_job_is_a_tree_that_asks_takes_feedback_and_is_cancelled(run, client, provider):
    delegate = Call("delegate", {"tasks": [{"prompt": f"Ask {EVIL}"}]})
    answering(provider, Split=[delegate], Ask=[Call("ask_user", {"question": EVIL})], Hang=[Hold()])
    client.create_agent("critic")
    pipeline, debate = (run(line).out for line in documented("jobs"))
    assert "Did Draft the notes" in pipeline
    assert [step.agent for step in client.wait_for_job(debate.strip()).steps[:2]] == ["assistant", "critic"]
    assert "Give each agent one" in run("jobs start A B C --agent a --agent b", status=1).err

    short = run("jobs start Split Plain").out[:4]
    assert "turnkeep jobs watch" in run("jobs watch", short, status=3).err
    eventually(lambda: client.list_jobs(kind="job").items[0].status == "waiting")
    tree = run("jobs show", short).out
    assert [" ".join(line.split()[:3]) for line in tree.splitlines()[1:5:3]] == [
        "├─ task1 waiting",
        "└─ task2 completed",
    ]
    assert all(each in tree for each in ("\n│  └─ Delegation", "\n│     └─ task1  waiting", "It asks: Evil"))
    assert len(run("jobs list --open").out.splitlines()) == 3
    assert ("no sessions" in run("sessions list").err, "job" in run("sessions list --background").out) == (
        True,
        True,
    )

    client.answer_gate(client.list_gates().items[0].id, value="Green")
    assert "Green" in run("jobs watch", short).out
    run("jobs feedback --step task2", short, "Hang", "on")
    assert "You to task2: Hang on" in run("jobs show", short).out
    assert "Cancelled" in run("jobs cancel", short).err
    assert "was cancelled" in run("jobs watch", short, status=1).err
    run("jobs delete --yes", short)
    assert "no job" in run("jobs show", short, status=1).err


def test_a_workflow_is_defined_run_and_written_out_again(run, client, provider, tmp_path):
    (tmp_path / "essay.yaml").write_text(*snippets.blocks("docs/using/workflows.md", "yaml"))
    _, ran = (run(line) for line in documented("workflows"))
    assert (ran.out, "polish: completed" in ran.err) == ("Did Make it plain: Did Write on green tea\n", True)
    assert "topic [tone]" in run("workflows list").out
    for inputs, cause in [("", "needs the input topic"), ("topic=a b", "quotes"), ("topic= topic=", "twice")]:
        assert cause in run(f"workflows run essay {inputs}", status=1).err

    before = client.list_workflows().items
    (tmp_path / "copy.json").write_text(run("workflows show essay").out)
    assert "Add --replace" in run("workflows define copy.json", status=1).err
    run("workflows define copy.json --replace")
    assert client.list_workflows().items == before

    answering(provider, Write=[Refuse(400, "No.")])
    failed = run("workflows run essay topic=a=b", status=1)
    assert (failed.out, "polish: skipped" in failed.err) == ("", True)
    run("workflows delete essay --yes")
    assert client.list_workflows().total == 0


def test_a_notice_is_marked_as_read_only_once_it_was_shown(run, client, provider):
    answering(provider, Ask=[Call("ask_user", {"question": "Which?"})])
    for prompt in ("First", EVIL, "Ask"):
        client.wait_for_job(client.start_job([{"prompt": prompt}]).id)

    assert "These are 1 of 3" in run("notices --all --limit 1").err
    assert len(json.loads(run("notices --keep --json").out)) == client.list_notices().unread == 3
    first, evil, asking = run("notices").out.split("\n\n")
    assert ("    Did First" in first, evil.splitlines()[-1], "To answer:" in asking) == (
        True,
        "    line",
        True,
    )
    assert "no new notices" in run("notices").err

    client.answer_gate(client.list_gates().items[0].id, "deny")
    assert "no longer waits" in run("notices --all").out
