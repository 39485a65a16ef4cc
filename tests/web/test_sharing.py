"""The dialog that shares, and what the other side is then offered."""

from playwright.sync_api import expect

from tests.support.browser import button, check_accessible, come_back, follow
from tests.support.knowledge import shelve
from tests.web.forms import agree, dialog, field, fill, go, rows


def share(page, kind, name, access):
    field(page, "With").select_option(kind)
    fill(dialog(page), Name=name)
    field(page, "As").select_option(access)
    button(dialog(page), "Share").click()


def test_a_folders_editor_and_an_agents_reader_are_offered_just_that(server, client, visit):
    guest_key = server.new_key("guest", tenant="lab")
    base = client.create_knowledge_base("Handbook").id
    shelve(client, base, ("Leave", "Thirty days."), folder="Staff")
    shelve(client, base, ("Prices", "Ten each."), folder="Sales")
    client.create_agent("helper")

    page = visit(server, f"/knowledge/{base}")
    field(page, "In the folder").select_option("Staff")
    button(page, "Share this folder").click()
    share(page, "A user", "absent", "Reader")
    expect(page.get_by_role("alert")).to_contain_text("absent")
    share(page, "Another tenant", "lab", "Reader")
    expect(rows(page, "Shared with")).to_have_count(1)
    agree(page, "Done")
    button(page, "Share").click()
    field(page, "Access of Everyone in lab in Staff").select_option("Editor")
    expect(field(page, "Access of Everyone in lab in Staff")).to_have_value("editor")
    share(page, "Another tenant", "lab", "Reader")
    expect(rows(page, "Shared with")).to_have_count(2)
    check_accessible(page)

    guest = visit(server, f"/knowledge/{base}", guest_key)
    expect(guest.get_by_text("From owner of default")).to_be_visible()
    expect(button(guest, "More for Leave")).to_be_visible()
    expect(guest.get_by_role("main").get_by_role("button")).to_have_text(["Ask", "Prices", "Leave", ""])
    field(guest, "In the folder").select_option("Staff")
    expect(button(guest, "Add files")).to_be_visible()

    button(page, "Stop sharing with Everyone in lab").click()
    expect(rows(page, "Shared with")).to_contain_text(["Only the folder Staff"])
    follow(page, "/settings/agents/helper")
    button(page, "Share").click()
    share(page, "Another tenant", "lab", "Reader")
    expect(rows(page, "Shared with")).to_have_count(1)

    go(guest, "Settings", "Turnkeep")
    go(guest, "Agents")
    guest.get_by_role("link", name="helper@owner:default").click()
    expect(field(guest, "Instructions")).to_be_disabled()
    expect(button(guest, "Share").or_(button(guest, "Delete"))).to_have_count(0)

    field(page, "Access of Everyone in lab").select_option("Editor")
    expect(field(page, "Access of Everyone in lab")).to_have_value("editor")
    come_back(guest)
    fill(guest, Instructions="Be brief.")
    button(guest, "Save").click()
    expect(guest.get_by_text("Agent saved.")).to_be_visible()
    assert client.get_agent("helper").instructions == "Be brief."
