"""Creating, listing, renaming and deleting sessions."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.provider import Hold
from tests.support.reading import until
from turnkeep.client import ApiError


def test_a_session_is_created_read_and_renamed(client):
    created = client.create_session(title="Plans", description="For the spring")
    assert client.get_session(created.id) == created

    renamed = client.update_session(created.id, title="Plans, revised")
    assert (renamed.title, renamed.description) == ("Plans, revised", "For the spring")
    assert client.get_session(created.id) == renamed
    assert client.update_session(created.id, description=None).description is None


def test_sessions_are_listed_by_last_use_a_page_at_a_time(client):
    first, second, third = (client.create_session().id for _ in range(3))
    client.send(first, "Hi")

    pages = [client.list_sessions(limit=2, offset=offset) for offset in (0, 2, 4)]
    assert [[each.id for each in page.items] for page in pages] == [[first, third], [second], []]
    assert [page.total for page in pages] == [3, 3, 3]


def test_deleting_a_session_ends_its_live_turn_and_leaves_no_row(server, client, session, provider):
    provider.script("Begun", hold := Hold())
    answer = client.ask(session, "Hi")
    client.send(session, "Queued")
    client.update_session(session, title="Doomed")
    until(answer, "text.delta")

    client.delete_session(session)
    assert answer.wait().status == "stopped"
    assert hold.abandoned.wait(30)
    assert client.list_sessions().total == 0
    assert [server.rows(f"SELECT * FROM {table}") for table in ("sessions", "turns", "events")] == [
        [],
        [],
        [],
    ]


def test_deleting_a_session_ends_its_streams(client, session):
    client.ask(session, "Hi").wait()
    with closing(client.events(session)) as events:
        until(events, "turn.ended")
        client.delete_session(session)
        with pytest.raises(ApiError) as refusal:
            list(events)

    assert refusal.value.code == "session_not_found"


@pytest.mark.parametrize("database_url", [None])
def test_deleted_text_is_gone_from_the_files(server, client, session):
    client.ask(session, "The code is xyzzy-4711").wait()
    assert b"xyzzy-4711" in server.stored_bytes()

    client.delete_session(session)
    assert b"xyzzy-4711" not in server.stored_bytes()


def test_sends_from_many_clients_at_once_all_run_in_order(client, provider):
    sessions = [client.create_session().id for _ in range(4)]

    def send(number):
        return client.ask(sessions[number % 4], f"Prompt {number}", model=f"openai:{number}").wait()

    with ThreadPoolExecutor(12) as pool:
        assert {turn.status for turn in pool.map(send, range(40))} == {"completed"}

    for session in sessions:
        turns = client.list_turns(session).items
        assert [turn.ordinal for turn in turns] == list(range(1, 11))
        assert [turn.parent_id for turn in turns] == [None] + [turn.id for turn in turns[:-1]]
        assert all(turn.completion == f"You said: {turn.prompt}" for turn in turns)
