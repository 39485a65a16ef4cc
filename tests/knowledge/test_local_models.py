"""The default embedder and the default model, for real. The first run on a machine downloads them."""

import pytest

from tests.support import documents
from tests.support.knowledge import settled, shelve, titles
from tests.support.servers import eventually
from turnkeep.settings import DEFAULT_MODEL

pytestmark = [pytest.mark.xdist_group("local-model"), pytest.mark.timeout(900)]


@pytest.fixture
def knowledge():
    return {}


def test_meaning_is_matched_and_only_english_is_ever_turned_down_on_it(client, base):
    shelve(
        client,
        base,
        ("Leave", "Employees get thirty days of paid vacation each year."),
        ("Parking", "Cars may be left in the garage behind the office."),
        ("食堂", "公司食堂每天中午十二点开门，提供素食。"),
        ("Кухня", "Кофемашина на кухне чистится каждую пятницу вечером."),
    )
    note = client.save_memory("I am a vegetarian.")

    def found(query):
        return client.search_knowledge(query).found

    assert titles(client, "How much holiday do workers have?")[0] == "Leave"
    assert (titles(client, "食堂几点开门？")[0], titles(client, "Когда чистят кофемашину?")[0]) == (
        "食堂",
        "Кухня",
    )
    assert all(
        map(found, ["How much holiday do workers have?", "食堂几点开门？", "Когда чистят кофемашину?"])
    )
    assert not any(
        map(found, ["Who painted the ceiling of the chapel?", "How many days does a flight to Mars take?"])
    )

    (recalled,) = eventually(lambda: client.recall_memories("Suggest a meal with no meat").items)
    assert (recalled.id, "close in meaning" in recalled.reason) == (note.id, True)


def test_the_local_model_answers_from_a_pdf_with_the_right_page(server, client, base):
    server.restart(model=DEFAULT_MODEL)
    pages = [
        "The Orion pump is made for garden ponds. It comes in green and in black.",
        "Clean the filter once a month with cold water. Never use soap.",
        "The warranty of the Orion pump lasts 42 months from the day of purchase.",
    ]
    settled(client, client.add_document(base, "orion.pdf", documents.pdf(pages)))
    question = "How long does the warranty last?"

    from_base = client.ask(client.create_session(title="A test", agent="quick").id, question).wait()
    session = client.create_session(title="A test").id
    attachment = client.add_attachment(session, "orion.pdf", documents.pdf(pages))
    for turn in (from_base, client.ask(session, question, attachment_ids=[attachment.id]).wait()):
        assert "42 months" in turn.completion
        assert [source.page for source in turn.sources if source.cited] == [3]
