"""Fork, rewind and their kin move pointers, and deleting erases what nothing else reaches."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.support.provider import Hold
from tests.support.reading import asked, converse, joined, listed, refusal, whole_log


def test_a_fork_shares_its_history_and_then_goes_its_own_way(client, session, provider):
    first, _ = converse(client, session, "A", "B")
    source = client.get_session(session)
    fork = client.fork(session, first.id)

    (own,) = converse(client, fork.id, "C")
    assert asked(provider.requests[-1]) == ["A", "C"]
    assert listed(client, fork.id, "id", "session_id") == [(first.id, fork.id), (own.id, fork.id)]
    assert own.ordinal > 2
    assert whole_log(client, fork.id)[0].cursor > source.cursor
    assert listed(client, session, "prompt") == ["A", "B"]
    assert refusal(client.get_turn, session, own.id) == (404, "turn_not_found")


def test_a_key_makes_one_fork_also_at_once_and_after_its_source_has_gone(client, session):
    first, second = converse(client, session, "A", "B")
    fork = partial(client.fork, idempotency_key="once")
    with ThreadPoolExecutor(4) as threads:
        (made,) = {each.id for each in threads.map(fork, [session] * 4, [first.id] * 4)}
    assert refusal(fork, session, second.id) == (409, "idempotency_conflict")

    # The key is still free for the fork's own sends and forks.
    assert client.ask(made, "C", idempotency_key="once").wait().status == "completed"
    assert fork(made, first.id).id != made
    client.delete_session(session)
    assert (fork(session, first.id).id, client.list_sessions().total) == (made, 2)


def test_a_fork_and_a_rewind_store_no_turn_and_no_text(server, client, session):
    turns = converse(client, session, *"ABCDE")
    before = server.rows("SELECT * FROM turns"), server.rows("SELECT * FROM events")

    client.fork(session, turns[3].id)
    assert (server.rows("SELECT * FROM turns"), server.rows("SELECT * FROM events")) == before
    client.rewind(session, turns[1].id)
    assert (server.rows("SELECT * FROM turns"), len(server.rows("SELECT * FROM events"))) == (
        before[0],
        len(before[1]) + 1,
    )


def test_a_fork_outlives_its_source_and_deleting_erases_the_rest(server, client, session):
    kept, _ = converse(client, session, "Shared plover", "Private xyzzy")
    fork = client.fork(session, kept.id).id
    events = joined(client.events(fork, kept.id))

    client.delete_session(session)
    assert listed(client, fork, "completion") == ["You said: Shared plover"]
    assert joined(client.events(fork, kept.id)) == events
    assert [hit.session_id for hit in client.search("plover").items] == [fork]
    assert client.search("xyzzy").total == 0
    assert b"xyzzy" not in server.stored_bytes()

    client.delete_session(fork)
    assert client.search("plover").total == 0
    assert b"plover" not in server.stored_bytes()


def test_an_empty_fork_keeps_no_word_of_its_source(client):
    session = client.create_session().id
    (turn,) = converse(client, session, "A private matter")
    assert client.fork(session, turn.id, before=True).title is None


def test_an_abandoned_branch_can_be_found_read_and_resumed(client, session, provider):
    first, abandoned = converse(client, session, "A", "B")
    client.rewind(session, first.id)
    (current,) = converse(client, session, "C")
    assert current.ordinal == 3

    assert client.list_branches(session).items == [current, abandoned]
    assert client.list_turns(session, through=abandoned.id).items == [first, abandoned]
    client.rewind(session, abandoned.id)
    moved = whole_log(client, session)[-1]
    assert (moved.type, moved.reason, moved.head_turn_id) == ("history.moved", "rewind", abandoned.id)
    converse(client, session, "D")
    assert asked(provider.requests[-1]) == ["A", "B", "D"]


def test_redo_takes_back_undo_and_clear_until_a_prompt_is_sent(server, client, session):
    converse(client, session, "A", "B")
    client.undo(session)
    assert client.clear(session).can_redo
    assert listed(client, session, "prompt") == []

    server.restart()
    client.redo(session)
    assert listed(client, session, "prompt") == ["A"]
    converse(client, session, "C")
    assert refusal(client.redo, session) == (409, "nothing_to_redo")


def test_regenerate_and_edit_start_a_branch_once(client, session, provider):
    converse(client, session, "A")
    original = client.ask(session, "B", reasoning_effort="high").wait()
    converse(client, session, "C")

    again = client.follow(
        client.regenerate(session, original.id, model="openai:other", idempotency_key="k")
    ).wait()
    assert (again.prompt, again.parent_id) == ("B", original.parent_id)
    assert (provider.requests[-1]["model"], provider.requests[-1]["reasoning_effort"]) == ("other", "high")

    client.follow(client.edit(session, again.id, "B, better")).wait()
    assert client.regenerate(session, original.id, model="openai:other", idempotency_key="k").id == again.id
    assert listed(client, session, "prompt") == asked(provider.requests[-1]) == ["A", "B, better"]
    assert client.list_branches(session).total == 3


def test_a_retry_after_a_rewind_runs_nothing(client, session, provider):
    turn = client.ask(session, "A", idempotency_key="k").wait()
    client.undo(session)

    assert client.send(session, "A", idempotency_key="k") == turn
    assert (listed(client, session, "id"), len(provider.requests)) == ([], 1)


def test_nothing_moves_while_a_turn_is_live_but_earlier_history_can_be_forked(client, session, provider):
    (first,) = converse(client, session, "A")
    provider.script(Hold())
    live = client.send(session, "B")
    before = client.get_session(session)

    for move in (client.undo, client.redo, client.clear, client.compact):
        assert refusal(move, session) == (409, "session_busy")
    for move in (client.rewind, client.regenerate):
        assert refusal(move, session, first.id) == (409, "session_busy")
    assert refusal(client.fork, session, live.id) == (409, "turn_not_ended")
    assert client.get_session(session) == before
    assert listed(client, client.fork(session, live.id, before=True).id, "id") == [first.id]


@pytest.mark.parametrize("operation", ["fork", "rewind", "regenerate"])
def test_a_turn_that_the_session_does_not_reach_is_not_found(client, session, operation):
    first, later = converse(client, session, "A", "B")
    fork = client.fork(session, first.id).id

    assert refusal(getattr(client, operation), fork, later.id) == (404, "turn_not_found")
    assert listed(client, fork, "id") == [first.id]


def test_every_page_of_a_long_history_is_right(client, session):
    ids = [turn.id for turn in converse(client, session, *map(str, range(37)))]
    for offset in range(39):
        assert [turn.id for turn in client.list_turns(session, limit=3, offset=offset).items] == ids[offset:][
            :3
        ]
