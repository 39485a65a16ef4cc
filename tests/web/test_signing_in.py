"""Getting in and out, and a first visit."""

import re

import pytest
from aiohttp import web
from playwright.sync_api import expect

from tests.support.browser import button, check_accessible, composer, follow
from tests.support.loopback import Loopback
from tests.support.servers import ServerThread, eventually
from tests.web.forms import agree, dialog, field, fill


def test_the_printed_link_signs_the_owner_in_once_and_others_use_a_key(process, visit):
    process.start()
    link = eventually(lambda: re.search(r"http://\S+#code=\S+", process.log))[0]
    owner = visit(process, link, key=None)
    expect(owner.get_by_role("navigation")).to_contain_text("owner")
    assert "code" not in owner.url
    assert owner.evaluate("document.cookie") == ""

    page = visit(process, link, key=None)
    expect(page.get_by_role("alert")).to_have_text("This link has been used, or has expired.")
    check_accessible(page)
    page.get_by_label("Your key").fill("tk_wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("This key is unknown")

    key = process.new_key("member")
    page.get_by_label("Your key").fill(f" {key} ")
    page.keyboard.press("Enter")
    composer(page).fill("A private draft")
    assert key not in page.evaluate("JSON.stringify(localStorage)") + str(page.context.cookies())

    follow(owner, f"/chat/{process.client.create_session(title='The plans of the owner').id}")
    expect(owner.get_by_role("heading", level=1)).to_have_text("The plans of the owner")
    owner.goto(f"{owner.url}#code={process.client_for(key).create_sign_in_code().code}")
    expect(owner.get_by_text("That link is for another account.")).to_be_visible()
    expect(owner.get_by_role("heading", level=1)).to_have_text("The plans of the owner")

    owner.context.clear_cookies()
    owner.goto(f"{owner.url}#code={process.client_for(key).create_sign_in_code().code}")
    expect(owner.get_by_text("Your chats will be listed here.")).to_be_visible()
    expect(owner.get_by_text("The plans of the owner")).to_have_count(0)

    button(page, "Theme and account").click()
    page.get_by_role("menuitem", name="Sign out").click()
    expect(page.get_by_label("Your key")).to_be_visible()
    assert "private" not in page.evaluate("JSON.stringify(localStorage)")


# In place of the provider's own page, which loads its styles from another host.
_CONSENT = """<form method="post"><button name="sub" value="someone">Allow</button>
<button name="action" value="deny">Deny</button></form>"""


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_provider_is_added_says_why_it_failed_and_leads_to_the_page_asked_for(tmp_path, provider, visit):
    import oidc_provider_mock

    config = tmp_path / "turnkeep.toml"
    config.write_text("")
    with (
        oidc_provider_mock.run_server_in_thread() as issuer,
        ServerThread(tmp_path / "data", provider, config=config, knowledge={"embedder": "none"}) as server,
    ):
        owner = visit(server.start(), "/settings/server")
        button(owner.get_by_role("group", name="OpenID Connect"), "Add").click()
        # To a browser, this host is another site than the server's.
        address = f"http://localhost:{issuer.server_port}"
        fill(dialog(owner), Name="work", Issuer=address, **{"Client id": "app", "Client secret": "hush-hush"})
        owner.get_by_role("checkbox", name="Anyone").check()
        agree(owner, "Done")
        button(owner, "Save").click()
        expect(button(owner, "Save")).to_have_count(0)
        button(owner, "Edit work").click()
        fill(dialog(owner), Label="Work")
        agree(owner, "Done")
        button(owner, "Save").click()
        expect(button(owner, "Save")).to_have_count(0)
        assert 'client_secret = "hush-hush"' in config.read_text()
        owner.goto("about:blank")

        page = visit(server.restart(), "/usage?days=7#error=Call+this+number", key=None)
        expect(page.get_by_role("alert")).to_have_text("The sign-in failed. Try again.")
        page.route(
            "**/oauth2/authorize?*",
            lambda route: (
                route.fulfill(body=_CONSENT, content_type="text/html")
                if route.request.method == "GET"
                else route.fallback()
            ),
        )
        button(page, "Continue with Work").click()
        button(page, "Deny").click()
        # This provider refuses without giving the state back.
        expect(page.get_by_role("alert")).to_contain_text("began in another browser")
        button(page, "Continue with Work").click()
        button(page, "Allow").click()
        expect(field(page, "Period")).to_have_value("7")
        expect(page.get_by_role("navigation")).to_contain_text("work:someone")


class OtherSite(Loopback):
    async def handle(self, request):
        return web.Response(text="<h1>Another page on this host</h1>", content_type="text/html")


def test_a_page_on_another_port_can_do_nothing_with_the_cookie(server, page):
    with OtherSite() as other:
        page.goto(other.origin)
        with page.expect_response("**/sessions") as answer:
            page.evaluate(
                "url => { const form = document.body.appendChild(document.createElement('form'));"
                " form.method = 'post'; form.action = url; form.submit() }",
                f"{server.url}/api/v1/sessions",
            )
    assert (answer.value.status, server.client.list_sessions().total) == (401, 0)


def test_a_first_visit_shows_the_download_and_what_to_try_also_with_storage_turned_off(server, visit):
    status = {
        "model": "local:tiny",
        "state": "downloading",
        "done_bytes": 176 * 10**6,
        "total_bytes": 705 * 10**6,
    }

    def prepare(page):
        page.route("**/models/status", lambda route: route.fulfill(json=status | {"is_tiny_default": True}))
        page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw new Error() } })")

    def warns_before_leaving():
        return page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    page = visit(server, prepare=prepare)
    assert not warns_before_leaving()
    expect(page.get_by_text("176 MB of 705 MB")).to_be_visible()
    expect(page.get_by_role("link", name="Add a stronger one")).to_be_visible()
    page.get_by_role("button", name="Pull the plug").click()
    expect(composer(page)).to_have_value(re.compile("story"))
    assert warns_before_leaving()
    status["state"] = "ready"
    expect(page.get_by_role("progressbar")).to_have_count(0)
