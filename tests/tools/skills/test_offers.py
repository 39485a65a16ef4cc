"""What a model is told of skills, and what it can read of them."""

import re
import threading

import pytest

from tests.support.provider import Call
from tests.support.reading import call_once, refusal, results
from tests.support.servers import eventually
from tests.tools.skills.zips import install, skill
from turnkeep.store import skills


@pytest.fixture
def offered(client, session, provider):
    """The instructions of a new turn, and its tools for skills."""

    def offered(**options):
        client.ask(session, "Go", **options).wait()
        request = provider.requests[-1]
        names = [each["function"]["name"] for each in request["tools"]]
        return request["messages"][0]["content"], [name for name in names if "skill" in name]

    return offered


@pytest.fixture
def read(client, session, provider):
    def read(tool, options=(), **arguments):
        return call_once(client, session, provider, Call(tool, arguments), **dict(options)).turn.tool_calls[0]

    return read


def test_enabled_skills_are_listed_in_order_and_each_change_shows_in_the_next_turn(client, offered):
    bare = offered()
    assert bare == ("You are a helpful assistant.", [])

    install(client, skill(name="zebra", description="Stripes."))
    install(client, skill(name="apple", description="Pips."))
    instructions, tools = offered()
    assert instructions.endswith("\n- apple: Pips.\n- zebra: Stripes.")
    assert "blue ink" not in instructions
    assert tools == ["load_skill", "read_skill_file"]

    install(client, skill(name="apple", description="Cores."))
    assert "apple: Cores." in offered()[0]
    client.roll_back_skill("apple")
    assert "apple: Pips." in offered()[0]
    client.update_skill("apple", enabled=False)
    assert "apple" not in offered()[0]
    client.delete_skill("zebra")
    assert offered() == bare


def test_turns_do_not_query_for_skills_again_and_again(offered, monkeypatch):
    queries, all_of = [], skills.all_of
    monkeypatch.setattr(skills, "all_of", lambda *arguments: queries.append(1) or all_of(*arguments))
    for _ in range(3):
        offered()
    assert len(queries) == 1


def test_a_read_that_overlaps_a_change_is_not_remembered(client, session, offered, monkeypatch):
    install(client, skill())
    has_read, may_return, all_of = threading.Event(), threading.Event(), skills.all_of

    def slow(*arguments):
        found = all_of(*arguments)
        if not has_read.is_set():
            has_read.set()
            eventually(may_return.is_set)
        return found

    monkeypatch.setattr(skills, "all_of", slow)
    answer = client.ask(session, "Go")
    assert has_read.wait(30)
    client.delete_skill("pdf-forms")
    may_return.set()
    answer.wait()
    assert offered()[1] == []


def test_a_model_loads_a_skill_and_reads_its_files(client, provider, read):
    long = "".join(f"é{number} " for number in range(4000))
    install(client, skill(("scripts/fill.py", "print(1)"), ("long.md", long), ("logo.png", b"\x89PNG\xff")))

    loaded = read("load_skill", name="pdf-forms").result
    assert loaded.startswith("Use blue ink.")
    assert "logo.png\nlong.md\nscripts/fill.py" in loaded
    assert "run its scripts from /skills/" in loaded
    assert read("read_skill_file", name="pdf-forms", path="./scripts/fill.py").result == "print(1)"

    for path, cause in {"logo.png": "not UTF-8", "../turnkeep.db": "no file", "scripts": "no file"}.items():
        call = read("read_skill_file", name="pdf-forms", path=path)
        assert (call.status, cause in call.result) == ("error", True)

    first = read("read_skill_file", name="pdf-forms", path="long.md").result
    start = int(re.search(r"start=(\d+)", first)[1])
    read("read_skill_file", name="pdf-forms", path="long.md", start=start)
    parts = [result.splitlines()[1] for result in results(provider.requests[-1])[-2:]]
    assert "".join(parts) == long


def test_an_agent_has_only_its_own_skills_and_those_that_a_turn_names(client, offered, read):
    install(client, skill(name="apple", body="Peel it."))
    install(client, skill(("notes.md", "Black and white"), name="zebra", body="Count the stripes."))
    client.create_agent("grocer", skills=["apple"])
    client.create_agent("plain", skills=[])

    assert offered(agent="plain")[1] == []
    assert "zebra" not in offered(agent="grocer")[0]
    assert read("load_skill", {"agent": "grocer"}, name="zebra").result.endswith("The skills are: apple.")

    naming = {"agent": "grocer", "skills": ["zebra"]}
    assert '<skill name="zebra">\nCount the stripes.' in offered(**naming)[0]
    assert read("read_skill_file", naming, name="zebra", path="notes.md").result == "Black and white"
    assert "Count the stripes" not in offered()[0]


def test_unknown_and_disabled_names_are_refused_and_nothing_is_stored(client, session):
    install(client, skill())
    client.update_skill("pdf-forms", enabled=False)

    for name, code in {"nothing": "unknown_skill", "pdf-forms": "skill_disabled"}.items():
        assert refusal(client.send, session, "Go", skills=[name]) == (422, code)
        assert refusal(client.create_agent, "clerk", skills=[name]) == (422, code)
    assert refusal(client.send, session, "Go", skills=list("abcdefghijk")) == (422, "too_many_skills")
    assert client.list_turns(session).items == []


def test_a_turn_goes_on_when_the_skill_that_it_named_is_removed_meanwhile(server, client, session, provider):
    install(client, skill())
    call_once(client, session, provider, Call("ask_user", {"question": "Ready?"}), skills=["pdf-forms"])
    client.delete_skill("pdf-forms")
    (gate,) = client.list_gates().items
    server.http.post(f"/gates/{gate.id}", json={"decision": "approve", "value": "Yes"}).raise_for_status()

    eventually(lambda: client.list_turns(session).items[0].status == "completed")
    instructions = provider.requests[-1]["messages"][0]["content"]
    assert "disabled or removed" in instructions
    assert "blue ink" not in instructions
