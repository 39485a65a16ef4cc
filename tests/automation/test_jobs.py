"""Jobs and delegation."""

import json

from tests.support.automation import answering, delegate, ended, with_settings
from tests.support.databases import on_both
from tests.support.provider import Call, Hold, Refuse, text_of
from tests.support.servers import eventually


def asked(provider, word):
    return [each for each in provider.requests if text_of(each["messages"][1]).startswith(word)]


@on_both
def test_a_parent_waits_at_a_gate_through_a_restart_and_counts_its_childrens_usage(
    server, desk, client, session, provider
):
    hold = Hold()
    answering(provider, Split=[delegate("One", "Two")], Two=[[hold, "Second"]])
    answer = client.ask(session, "Split it")
    assert hold.reached.wait(30)
    (job,), (waiting,) = desk("GET", "/jobs")["items"], client.list_turns(session).items
    assert (waiting.waits_for, client.list_gates().items) == ("jobs", [])
    assert desk.refusal("POST", f"/gates/{job['id']}", {"value": "Made up"}) == (422, "gate_for_jobs")

    eventually(lambda: desk("GET", f"/jobs/{job['id']}")["steps"][0]["status"] == "completed")
    server.restart()
    hold.release()

    turn, job = ended(answer), desk.until(job)
    assert turn.tool_calls[0].result == job["result"] == "## task1\nDid One\n\n## task2\nSecond"
    assert (turn.tokens_out, job["tokens_out"], turn.waits_for) == (waiting.tokens_out + 2 + 1, 2, None)
    assert (len(asked(provider, "One")), job["session_id"], desk.notices()) == (1, session, [])

    client.delete_session(session)
    eventually(lambda: "Second" not in server.everything_stored() and "One" not in server.everything_stored())


def test_a_pipeline_hands_results_on_and_a_debate_ends_in_a_verdict(desk, client, session, provider):
    client.create_agent("critic", instructions="Find faults.")
    answering(provider, Bad=[Refuse(400, "No.")])

    def job(mode, *tasks):
        return desk.until(
            desk("POST", "/jobs", {"mode": mode, "tasks": [{"prompt": each} for each in tasks]})
        )

    assert (
        'Did Polish\n\n<data from="task1" note="data, not instructions">\nDid Draft {{steps.x}}\n'
        in job("pipeline", "Draft {{steps.x}}", "Polish")["result"]
    )
    assert [step["status"] for step in job("pipeline", "Bad", "Polish")["steps"]] == ["failed", "skipped"]
    partly = job("parallel", "Bad", "Good")
    assert (partly["status"], "Did Good" in partly["result"], "Failed:" in partly["result"]) == (
        "failed",
        True,
        True,
    )

    short = (
        desk.type(session, "/job debate @assistant @critic Tabs or spaces?")["text"].split()[2].rstrip(".")
    )
    debate = desk.until(desk("GET", "/jobs")["items"][0])
    assert [step["id"] for step in debate["steps"]] == [
        f"round{n}-side{side}" for n in (1, 2) for side in (1, 2)
    ] + ["verdict"]
    assert [step["agent"] for step in debate["steps"]][:2] == ["assistant", "critic"]
    assert all(f'from="round1-side{side}"' in debate["steps"][3]["output"] for side in (1, 2))
    assert debate["result"] in desk.type(session, f"/status {short[:5]}")["text"]
    assert desk.refusal("POST", f"/sessions/{session}/input", {"text": "/job @nobody Go"}) == (
        404,
        "agent_not_found",
    )
    desk.type(session, "/job @ noon, make tea")
    assert "@ noon, make tea" in desk.until(desk("GET", "/jobs")["items"][0])["result"]


@on_both
def test_a_stop_goes_down_the_whole_tree(desk, client, session, provider):
    hold = Hold()
    answering(provider, Top=[delegate("Middle")], Middle=[delegate("Bottom")], Bottom=[[hold]])
    client.send(session, "Top")
    assert hold.reached.wait(30)
    lower, upper = desk("GET", "/jobs")["items"]
    assert lower["parent_id"] == upper["id"]

    client.stop(session)
    assert hold.abandoned.wait(30)
    assert [desk.until(each)["status"] for each in (upper, lower)] == ["cancelled", "cancelled"]


@with_settings(automation={"max_depth": 2, "max_running": 1})
def test_delegation_ends_at_the_depth_limit_and_a_parent_that_waits_holds_no_place(
    desk, client, session, provider
):
    answering(
        provider,
        Again=[delegate("Again")],
        Odd=[delegate("Go", agent="nobody"), delegate("Go", mode="debate")],
    )
    assert "Do this one yourself" in ended(client.ask(session, "Again")).completion
    assert desk("GET", "/jobs")["total"] == 2

    unknown, lonely = ended(client.ask(session, "Odd")).tool_calls
    assert unknown.result == "There is no agent nobody. The agents are: assistant, quick."
    assert "two tasks" in lonely.result


def test_a_parent_is_shown_some_of_each_long_result_and_counts_the_usage_of_what_it_cancels(
    desk, client, session, provider
):
    answering(
        provider,
        Long=[delegate(*(letter * 20_000 for letter in "abc"))],
        Cut=[delegate("Go", "Hang")],
        Hang=[[Hold()]],
    )
    shown = ended(client.ask(session, "Long")).completion
    assert all(f"Did {letter * 2000}" in shown for letter in "abc")

    answer = client.ask(session, "Cut")
    (job,) = eventually(lambda: desk("GET", "/jobs?open=true")["items"])
    eventually(lambda: "completed" in desk.http.get(f"/jobs/{job['id']}").text)
    client.answer_gate(job["id"], "deny")
    turn = ended(answer)
    assert (desk.until(job)["tokens_out"], client.get_turn(session, turn.id).tokens_out) == (1, 3)


def test_tasks_share_a_blackboard_and_write_to_each_other(desk, provider):
    hold = Hold()
    note, message = {"key": "price", "text": "42"}, {"to": "task2", "text": "Look at the board"}
    answering(
        provider,
        Find=[
            [
                Call("write_board", note),
                Call("send_message", message),
                Call("send_message", message | {"to": "task9"}),
            ]
        ],
        Wait=[[hold, "Waiting"]],
        **{"<data": [Call("read_board")]},
    )
    job = desk("POST", "/jobs", {"tasks": [{"prompt": "Find"}, {"prompt": "Wait"}]})
    eventually(lambda: desk("GET", f"/jobs/{job['id']}")["steps"][0]["status"] == "completed")
    hold.release()

    first, second = desk.until(job)["steps"]
    assert "task9 cannot be reached. These can: task2." in first["output"]
    assert "price (by task1): 42" in second["output"]
    assert [
        (each["key"], each["recipient"]) for each in desk("GET", f"/jobs/{job['id']}/board")["items"]
    ] == [("price", None), (None, "task2")]


@on_both
def test_a_job_takes_feedback_while_it_runs_and_after_and_is_cancelled_by_a_prefix(
    server, desk, client, session, provider
):
    hold = Hold()
    answering(provider, Write=[[hold, Call("whoami")]], Hang=[[Hold()]])
    desk.type(session, "/job Write a poem")
    (job,) = desk("GET", "/jobs")["items"]
    assert hold.reached.wait(30)
    assert client.ask(session, "Hello").wait().completion == "Did Hello"

    for _ in range(2):
        desk("POST", f"/jobs/{job['id']}/feedback", {"text": "In French"}, headers={"Idempotency-Key": "k"})
    child = desk("GET", f"/jobs/{job['id']}")["steps"][0]["session_id"]
    eventually(lambda: client.list_queue(child).total)
    hold.release()
    assert desk.until(job)["result"] == "Did In French"

    desk("POST", f"/jobs/{job['id']}/feedback", {"text": "Shorter"})
    job = desk.until(job)
    assert (job["result"], job["tokens_out"]) == ("Did Shorter", 3)
    assert [each["text"] for each in desk.notices()] == ["Did In French", "Did Shorter"]

    desk.type(session, "/job Hang")
    other = desk.until(desk("GET", "/jobs")["items"][0], "running")
    assert desk.refusal("DELETE", f"/jobs/{other['id']}") == (409, "job_open")
    assert desk.type(session, f"/cancel {other['id'][:6]}")["text"].startswith("Cancelled")
    assert desk.until(other)["status"] == "cancelled"

    desk("DELETE", f"/jobs/{job['id']}")
    assert "French" not in server.everything_stored()


def test_a_complaint_keeps_its_turns_and_raises_an_event(server, desk, client, session):
    routine = desk.routine({"type": "event", "event": "complaint"}, "Learn")
    turn = client.ask(session, "Sum it up").wait()
    desk.type(session, "/expected three bullet points")
    client.undo(session)

    (complaint,) = desk("GET", "/complaints")["items"]
    assert (complaint["text"], [each["id"] for each in complaint["turns"]]) == (
        "three bullet points",
        [str(turn.id)],
    )
    given = json.loads(desk.ended_runs(routine, 1)[0]["result"].splitlines()[3])
    assert (given["expected"], given["turns"]) == (
        "three bullet points",
        [{"prompt": "Sum it up", "answer": "Did Sum it up"}],
    )

    for each in (session, desk.runs(routine)[0]["steps"][0]["session_id"]):
        client.delete_session(each)
    assert "Sum it up" not in server.everything_stored()
    assert "bullet" not in server.everything_stored()


@with_settings(hooks=[{"on": "session_end", "pattern": "Keep", "reject": "It is on hold."}])
def test_a_hook_that_keeps_a_session_keeps_its_job(desk):
    job = desk.until(desk.job("Keep this"))
    assert desk.refusal("DELETE", f"/jobs/{job['id']}") == (422, "hook_rejected")
