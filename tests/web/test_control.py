"""Stopping, steering, branching, and answering gates."""

import re

from playwright.sync_api import expect

from tests.support.browser import button, check_accessible, composer, converse, follow, say, session_of, turns
from tests.support.provider import Call, Hold, Refuse
from tests.support.reading import asked, results


def press(turn, name):
    turn.hover()
    button(turn, name).click()


def test_waiting_prompts_are_edited_deleted_and_sent_in_and_a_stop_keeps_the_text(page, provider):
    provider.script("Looking.", hold := Hold(), Call("current_time"))
    provider.script("Half an answer", Hold())
    say(page, "First")
    expect(turns(page)).to_contain_text("Looking.")
    for prompt in ("Secnod", "Wrong", "Later"):
        say(page, prompt)
    waiting = page.get_by_role("list", name="Waiting messages").get_by_role("listitem")
    expect(waiting.get_by_role("button", name="Send in now")).to_have_count(3)
    check_accessible(page)

    button(waiting.nth(1), "Delete the waiting message").click()
    expect(waiting).to_have_count(2)
    button(waiting.first, "Edit the waiting message").click()
    page.get_by_label("Edit the message").fill("Secon")
    expect(button(waiting, "Edit the waiting message")).to_be_disabled()
    follow(page, "/")
    expect(waiting).to_have_count(0)
    page.go_back()
    page.get_by_label("Edit the message").press_sequentially("d\n")
    expect(composer(page)).to_be_focused()
    button(waiting.filter(has_text="Second"), "Send in now").click()
    expect(waiting.first).to_contain_text("Joins at the next step")

    hold.release()
    expect(turns(page)).to_contain_text(re.compile("Looking.*Second.*Half an answer"))
    assert asked(provider.requests[1]) == ["First", "Second"]
    button(page, "Stop").click()
    expect(turns(page)).to_contain_text(
        [re.compile("Half an answer.*Stopped"), re.compile("Later.*Stopped before")]
    )
    expect(waiting).to_have_count(0)
    expect(composer(page)).to_be_focused()


def test_edit_regenerate_rewind_and_fork_move_between_branches_with_their_files(server, page, provider):
    converse(page, "One")
    provider.script(Call("write_file", {"path": "plan.txt", "content": "Go."}))
    provider.script("Written.")
    converse(page, "Two")
    session, dialog = session_of(page), page.get_by_role("dialog")

    press(turns(page).last, "Edit")
    page.get_by_label("Edit the message").fill("Deux")
    page.reload()
    page.get_by_label("Edit the message").press("Enter")
    expect(dialog.get_by_role("listitem")).to_have_text("plan.txtRemoved")
    check_accessible(page)
    button(dialog, "Send").click()
    expect(turns(page).last).to_contain_text(re.compile("You said: Deux.*2/2"))
    assert server.client.list_files(session).items == []

    provider.script(Refuse(401, "Wrong key."))
    button(turns(page).last, "Regenerate").click()
    expect(turns(page).last.get_by_role("alert")).to_be_visible()
    button(page, "Try again").click()
    for place in (4, 3, 2):
        expect(page.get_by_role("group", name="Branches")).to_have_text(f"{place}/4")
        button(page, "Previous branch").click()
    expect(dialog.get_by_role("listitem")).to_have_text("plan.txtRestored")
    button(dialog, "Switch").click()
    expect(turns(page).last).to_contain_text(re.compile("Written.*1/4"))

    press(turns(page).first, "Rewind to here")
    expect(dialog).to_contain_text("plan.txt")
    page.keyboard.press("Enter")
    expect(turns(page)).to_have_count(1)
    button(page, "Go back to where I was").click()
    expect(turns(page)).to_have_count(2)

    button(turns(page).last, "Fork from here").click()
    expect(page).not_to_have_url(re.compile(session))
    expect(turns(page)).to_have_count(2)
    assert server.client.get_file(session_of(page), "plan.txt") == b"Go."


def test_cards_show_the_exact_command_or_diff_and_take_answers_and_secrets(server, visit, provider):
    server.client.create_agent("careful", ask_before=["shell", "edit_file"])
    session = server.client.create_session(title="Chores", agent="careful").id
    provider.script(
        Call("write_file", {"path": "a.txt", "content": "keep\nold\n"}),
        Call("edit_file", {"path": "a.txt", "old": "old", "new": "new"}),
        Call("shell", {"command": "echo safe \u202e; rm -rf output"}),
        Call("ask_user", {"question": "Which colour?", "options": ["Red", "Blue"]}),
        Call("use_token"),
    )
    provider.script("Done.")
    page = visit(server)
    server.client.send(session, "Go")
    page.get_by_role("link", name="Chores Needs you").click()

    card = page.get_by_role("form", name="Approval")
    expect(card.locator("pre")).to_have_text(["Line 1 keep-old+new"])
    check_accessible(page)
    button(card, "Approve").click()
    expect(card.locator("pre")).to_have_text("echo safe U+202E; rm -rf output")
    card.get_by_role("textbox").fill("Too risky")
    button(card, "Deny").click()
    button(page.get_by_role("form", name="Question"), "Blue").click()

    page.get_by_label("The secret").fill("hunter2-hunter2")
    expect(composer(page)).to_be_disabled()
    check_accessible(page)
    page.get_by_label("The secret").press("Enter")
    expect(turns(page)).to_contain_text("Done.")
    expect(page.get_by_text("Needs you")).to_have_count(0)
    expect(composer(page)).to_be_focused()

    assert all(
        each in str(results(provider.requests[1]))
        for each in ("Edited a.txt", "Too risky", "Blue", "15 characters")
    )
    assert (
        "hunter2"
        not in page.content() + page.evaluate("JSON.stringify(localStorage)") + server.everything_stored()
    )
