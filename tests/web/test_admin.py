"""What admins and operators do, and what it means for a user who is signed in meanwhile."""

import json

from argon2 import PasswordHasher, profiles
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD
from tests.support.browser import PHONE, button, check_accessible, come_back, converse, follow
from tests.web.forms import agree, dialog, field, fill, go, links, rows
from turnkeep.access import passwords


def test_a_users_life_from_a_new_tenant_to_erasure(server, visit, monkeypatch):
    # Each hash would else take 64 MiB and a good part of a second.
    monkeypatch.setattr(passwords, "_hasher", lambda: PasswordHasher.from_parameters(profiles.CHEAPEST))
    for number in range(50):
        server.http.post("/users", json={"name": f"member-{number:02}"}).raise_for_status()
    page = visit(server, "/admin/tenants")
    button(page, "New tenant").click()
    fill(page, Name="lab")
    agree(page, "Create")
    page.get_by_role("link", name="lab").click()
    button(page, "Add user").click()
    fill(page, **{"Name": "analyst", "Password (optional)": PASSWORD})
    agree(page, "Add")
    expect(page.get_by_text("Member in the tenant lab")).to_be_visible()

    user = visit(server, "/admin/users", key=None, viewport=PHONE)
    fill(user, Name="analyst", Password=PASSWORD)
    button(user, "Sign in").click()
    expect(user.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    button(user, "Name a tenant").click()
    user.keyboard.type("lab\n")
    expect(user.get_by_text("This page is for admins")).to_be_visible()
    expect(links(user, "Admin")).to_have_count(0)
    follow(user, "/settings")
    button(user, "Change password").click()
    fill(user, **{"Current password": PASSWORD, "New password": PASSWORD.upper()})
    agree(user, "Save")

    field(page, "Disabled").click()
    expect(user.get_by_text("Your login has ended.")).to_be_visible()
    check_accessible(user)
    field(page, "Disabled").click()
    field(page, "Role").select_option("admin")
    agree(page, "Change the role")
    expect(field(page, "Role")).to_have_value("admin")
    button(page, "New key").click()
    fill(page, Name="Reports")
    button(page, "Create").click()
    analyst = server.client_for(dialog(page).get_by_text("tk_").inner_text())
    agree(page, "Done")
    analyst.send(analyst.create_session(title="Findings").id, "<b>Plain</b>", wait=True)

    fill(user, Name="analyst", Password=PASSWORD.upper())
    button(user, "Sign in").click()
    expect(user.get_by_text("with the role admin")).to_be_visible()
    follow(user, "/admin/groups")
    expect(links(user, "Admin")).to_have_text(["Users", "Groups", "Sessions", "Audit log"])
    button(user, "New group").click()
    user.keyboard.type("Bench\n")
    field(user, "Add a member").fill("analyst")
    user.keyboard.press("Enter")
    expect(rows(user, "Members")).to_have_text(["analyst"])

    come_back(page)
    page.get_by_role("link", name="1 session").click()
    expect(page.get_by_text("Reading is audited")).to_be_visible()
    button(page, "Findings").click()
    expect(page.get_by_role("article")).to_contain_text("You said: <b>Plain</b>")
    button(page, "Close").click()
    go(page, "Audit log", "Admin")
    expect(rows(page, "Audit log").first).to_contain_text("owner read a session of analyst")
    field(page, "Action").select_option("Sessions listed")
    expect(rows(page, "Audit log")).to_have_count(1)

    go(page, "Users", "Admin")
    button(page, "Next").click()
    expect(rows(page, "Users")).to_contain_text(["owner", "analyst"])
    field(page, "Search by name or email").fill("NALY")
    expect(rows(page, "Users")).to_have_count(1)
    page.get_by_role("link", name="analyst").click()
    button(page, "Erase user").click()
    expect(button(page, "Erase for good")).to_be_disabled()
    check_accessible(page)
    fill(page, **{"Type their name to confirm": "analyst"})
    agree(page, "Erase for good")
    expect(user.get_by_text("Your login has ended.")).to_be_visible()
    assert server.http.get("/users", params={"tenant": "lab"}).json()["total"] == 0

    go(page, "Health", "Admin")
    expect(rows(page, "Checks").filter(has_text="Database").first).to_contain_text("Good")


def test_a_key_is_shown_once_is_offered_only_its_scopes_and_is_revoked(server, visit):
    page = visit(
        server, "/settings/keys", server.new_key("member"), permissions=["clipboard-read", "clipboard-write"]
    )
    button(page, "New key").click()
    fill(page, Name="Kiosk")
    field(page, "Expires").select_option("In 7 days")
    page.get_by_label("Limit it to some scopes").check()
    expect(page.get_by_role("checkbox", name="operate")).to_have_count(0)
    page.get_by_role("checkbox", name="usage").check()
    button(page, "Create").click()
    expect(button(page, "Copy the key")).to_be_focused()
    page.keyboard.press("Enter")
    expect(button(page, "Copied")).to_be_visible()
    key = page.evaluate("navigator.clipboard.readText()")
    agree(page, "Done")
    expect(rows(page, "Keys").first).to_contain_text("chat, usage · made just now · expires")
    assert key not in page.content()

    remembered = json.dumps({"agent": "assistant", "model": "openai:scripted", "reasoning_effort": None})
    remember = f"localStorage.setItem('turnkeep.own.choices', '{remembered}')"
    known = """localStorage.setItem('turnkeep.user', JSON.stringify('["default","member"]'))"""
    kiosk = visit(server, key=key, prepare=lambda page: page.add_init_script(f"{known}; {remember}"))
    expect(links(kiosk, "Turnkeep")).to_have_text(["New chat", "Artifacts", "Memory", "Usage", "Settings"])
    expect(field(kiosk, "Agent")).to_be_visible()
    expect(field(kiosk, "Model")).to_have_count(0)
    assert "openai:scripted" in kiosk.evaluate("JSON.stringify(localStorage)")
    converse(kiosk, "/help is only words here")
    follow(kiosk, "/routines")
    expect(kiosk.get_by_text("lacks the scope routines")).to_be_visible()

    button(page, "Revoke Kiosk").click()
    agree(page, "Revoke")
    expect(page.get_by_text("1 key revoked or expired")).to_be_visible()
    expect(field(kiosk, "Your key")).to_be_visible()
