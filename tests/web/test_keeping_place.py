"""A reload, a second tab, a dropped network and a dead server all end in the same view."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, composer, converse, long_session, say, session_of, tapping, turns
from tests.support.provider import Call, Hold, Pause, Reason
from tests.tools.skills.zips import install, skill


def view(page):
    expect(turns(page).last).to_have_attribute("data-status", "completed")
    return turns(page).all_inner_texts()


def test_the_answer_carries_on_when_the_server_is_killed(process, visit, provider):
    page = visit(process.start())
    provider.script(Reason("Hm."), "A lost beginning", Hold())
    provider.script("The whole ", hold := Hold(), "answer.")
    say(page, "Tell me")
    expect(turns(page)).to_contain_text("A lost beginning")
    second = page.context.new_page()
    second.goto(page.url)
    expect(turns(second)).to_contain_text("A lost beginning")

    process.kill()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    say(page, "Typed while it was down")
    expect(page.get_by_text("Not sent yet")).to_be_visible()
    process.start()

    for each in (page, second):
        expect(turns(each)).to_contain_text("The whole")
        expect(turns(each)).not_to_contain_text("lost beginning")
        expect(button(each, "Send in now")).to_be_visible()
    hold.release()
    for each in (page, second):
        expect(turns(each)).to_contain_text(
            [re.compile("The whole answer.*Carried on after a crash"), "You said: Typed"]
        )
        expect(each.get_by_text("Reconnecting")).to_have_count(0)

    before = view(page)
    page.reload()
    assert view(page) == view(second) == before


def test_a_network_that_drops_again_and_again_loses_and_repeats_no_word(server, visit, provider):
    sockets = []
    page = visit(server, prepare=tapping("/socket", sockets))
    words, holds = [f"w{number}😀 " for number in range(60)], [Hold() for _ in range(3)]
    provider.script(
        *(
            step
            for number, word in enumerate(words)
            for step in (word, holds[number // 20] if number % 20 == 9 else Pause(0.01))
        )
    )
    say(page, "Count")

    for number, hold in enumerate(holds):
        expect(turns(page)).to_contain_text(f"w{20 * number + 9}")
        hold.release()
        for end in sockets[-1]:
            end.close()
    expect(turns(page).get_by_role("paragraph").nth(1)).to_have_text("".join(words))


def test_a_draft_is_kept_and_a_send_whose_answer_was_lost_does_not_double(server, page, provider):
    converse(page, "First")
    composer(page).fill("Half a thought")
    page.get_by_role("link", name="New chat").first.click()
    expect(composer(page)).to_have_value("")
    page.go_back()
    page.reload()
    expect(composer(page)).to_have_value("Half a thought")

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/turns", lose_the_answer)
    composer(page).press("Enter")
    expect(turns(page)).to_have_count(2)
    page.unroute_all(behavior="wait")
    page.reload()
    page.wait_for_function("() => !Object.keys(localStorage).some((key) => key.includes('outbox'))")
    expect(composer(page)).to_have_value("")
    assert [turn.prompt for turn in server.client.list_turns(session_of(page)).items] == [
        "First",
        "Half a thought",
    ]


@pytest.mark.parametrize(
    "settings", [{"hooks": [{"on": "prompt", "pattern": "forbidden", "reject": "Not that word."}]}]
)
def test_a_refused_message_comes_back_into_the_field(server, page):
    install(server.client, skill())
    composer(page).fill("@pdf")
    page.get_by_role("option", name="pdf-forms").click()
    composer(page).fill("A forbidden thing")
    composer(page).press("Enter")

    expect(page.get_by_role("alert")).to_contain_text("Not that word.")
    expect(composer(page)).to_have_value("A forbidden thing")
    expect(button(page, "Remove pdf-forms")).to_be_visible()

    with server.sql() as connection:
        connection.exec_driver_sql("UPDATE sessions SET late_secret = 'TOKEN'")
        connection.commit()
    composer(page).fill("Back from lunch")
    composer(page).press("Enter")
    expect(page.get_by_text("The request for a credential has expired")).to_be_visible()
    expect(composer(page)).to_have_value("Back from lunch")


def test_a_message_that_was_held_up_is_not_taken_for_a_secret(page, provider):
    provider.script("Looking.", hold := Hold(), Call("use_token"))
    say(page, "Go")
    expect(turns(page)).to_contain_text("Looking.")
    page.route("**/turns", lambda route: route.abort())
    for count, prompt in enumerate(("No secret", "Nor this"), 1):
        say(page, prompt)
        expect(page.get_by_text("Not sent yet")).to_have_count(count)

    hold.release()
    page.get_by_label("The secret").wait_for()
    page.unroute_all()
    expect(button(page, "Send in now")).to_have_count(2)
    expect(page.get_by_label("The secret")).to_be_visible()


def test_more_tabs_stream_at_once_than_a_browser_has_connections(server, page, provider):
    hold = Hold()
    provider.respond = lambda _: ["Begun. ", hold, "Finished."]
    tabs = [page, *(page.context.new_page() for _ in range(6))]
    for tab in tabs:
        session = server.client.create_session(title="A test").id
        server.client.send(session, "Go")
        tab.goto(f"{server.url}/chat/{session}")
        expect(turns(tab)).to_contain_text("Begun.")

    say(page, "One more")
    expect(button(page, "Send in now")).to_be_visible()
    hold.release()
    for tab in tabs:
        expect(turns(tab).first).to_contain_text("Finished.")


def test_a_long_session_opens_at_its_end_and_keeps_the_readers_place(server, visit, provider):
    session = long_session(server, [f"Question {number}." for number in range(1, 2001)])
    page = visit(server, f"/chat/{session}")
    expect(turns(page).last).to_be_in_viewport()
    expect(turns(page)).to_have_count(20)

    provider.respond = lambda body: (
        ["Line\n\n" * 30, hold, "More\n\n" * 30] if "tools" in body else ["A summary."]
    )
    hold = Hold()
    say(page, "Go on")
    expect(page.get_by_text("Line").last).to_be_in_viewport()

    page.get_by_role("region", name="Conversation").evaluate("element => element.scrollTo(0, 0)")
    expect(turns(page)).to_have_count(41)
    anchor = page.get_by_text("Question 1981.")
    expect(anchor).to_be_in_viewport()
    place = anchor.bounding_box()
    hold.release()
    expect(turns(page).last).to_have_attribute("data-status", "completed")
    assert anchor.bounding_box() == place

    button(page, "Go to the end").click()
    expect(page.get_by_text("More", exact=True).last).to_be_in_viewport()
