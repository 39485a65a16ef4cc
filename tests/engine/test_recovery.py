"""A real server process is killed or stopped in the middle of an answer."""

import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.provider import Hold, Pause
from tests.support.reading import dialogue, joined, listed, types, until, whole_log
from tests.support.servers import eventually


def test_a_client_rides_through_kill_9_and_shows_exactly_the_stored_answer(process, provider):
    client = process.start().client
    session = client.create_session().id
    client.ask(session, "Earlier").wait()
    before = client.get_session(session).cursor

    provider.script("The first ", Pause(0.1), "try", Hold())
    provider.script("The second ", Pause(0.1), "try, whole.")
    answer = client.ask(session, "Tell me")
    seen = until(answer, "text.delta", "try")
    process.kill()

    with ThreadPoolExecutor() as pool:
        rest = pool.submit(list, answer)
        process.start()
        # The turn is taken up before the server says that it is ready: nothing waits for a lease.
        assert client.get_turn(session, answer.turn.id).attempt_count == 2
        seen += rest.result()

    discarded = {event.message_id for event in seen if event.type == "message.discarded"}
    shown = "".join(
        each.text for each in seen if each.type == "text.delta" and each.message_id not in discarded
    )
    stored = client.get_turn(session, answer.turn.id)
    assert shown == answer.text == stored.completion == "The second try, whole."
    assert joined(seen) == joined(whole_log(client, session, after=before))
    assert types(seen).count("turn.ended") == 1
    assert dialogue(provider.requests[-1]) == dialogue(provider.requests[-2])


def test_acknowledged_prompts_survive_kill_9_and_three_crashes_abandon_a_turn(process, provider):
    client = process.start().client
    session = client.create_session().id
    holds = [Hold(), Hold(), Hold()]
    for hold in holds:
        provider.script(hold)
    doomed, queued = client.ask(session, "A"), client.ask(session, "B")

    for hold in holds:
        hold.reached.wait()
        process.kill()
        process.start()

    assert queued.wait().completion == "You said: B"
    turn = doomed.wait()
    assert (turn.status, turn.error.code, turn.attempt_count) == ("failed", "abandoned", 3)


def test_sigterm_stops_promptly_with_streams_open_and_counts_no_attempt(process, provider):
    client = process.start().client
    session = client.create_session().id
    provider.script("Cut short", Hold())
    answer = client.ask(session, "A")
    until(answer, "text.delta")

    with ThreadPoolExecutor() as pool:
        url = f"/sessions/{session}/turns?wait=true"
        waiting = pool.submit(process.http.post, url, json={"prompt": "B"})
        eventually(lambda: client.list_turns(session).total == 2)

        asked_at = time.monotonic()
        assert process.stop() == 0
        assert time.monotonic() - asked_at < 5
        assert waiting.result().json()["error_code"] == "shutting_down"

    process.start()
    assert (answer.wait().completion, answer.turn.attempt_count) == ("You said: A", 1)
    eventually(lambda: listed(client, session, "completion") == ["You said: A", "You said: B"])
    assert "Traceback" not in process.log


def test_no_number_of_clean_restarts_abandons_a_turn(server, client, session, provider):
    holds = [Hold() for _ in range(4)]
    for hold in holds:
        provider.script(hold)
    answer = client.ask(session, "Hi")

    for hold in holds:
        hold.reached.wait()
        server.restart()
    assert (answer.wait().status, answer.turn.attempt_count) == ("completed", 1)
