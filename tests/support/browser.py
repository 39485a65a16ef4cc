"""Ways to drive and to judge the web app."""

import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.support.servers import ROOT

PHONE = {"width": 390, "height": 800}

_AXE = ROOT / "node_modules/axe-core/axe.min.js"
# The rules that can find only lesser faults take much of the time, and those faults would not count.
_FIND_FAULTS = """async only => {
    const counts = ({ impact }) => impact !== "minor" && impact !== "moderate";
    const rules = Object.fromEntries(
        axe._audit.rules.filter(rule => !counts(rule)).map(({ id }) => [id, { enabled: false }]),
    );
    const spared = { resultTypes: ["violations"], selectors: false, iframes: false, preload: false };
    const { violations } = await axe.run({ ...spared, ...(only ? { runOnly: [only] } : { rules }) });
    return violations.filter(counts).map(({ id, nodes: [node] }) => [id, node.html, node.failureSummary]);
}"""


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def composer(page):
    return page.get_by_role("textbox", name="Message", exact=True)


def say(page, text):
    composer(page).fill(text)
    expect(button(page, "Send")).to_be_enabled()
    composer(page).press("Enter")
    expect(composer(page)).to_have_value("")


def turns(page):
    return page.get_by_role("article")


def converse(page, *prompts):
    for prompt in prompts:
        count = turns(page).count()
        say(page, prompt)
        expect(turns(page).nth(count)).to_have_attribute("data-status", "completed")


def session_of(page):
    page.wait_for_url("**/chat/*")
    return page.url.rpartition("/")[2]


def long_session(server, prompts, title=None):
    """The id of a session with these turns. It is imported, since to run them would take seconds."""
    now = datetime.now(UTC).isoformat()
    history = [
        {"ordinal": n, "parent": n - 1 or None, "status": "completed", "prompt": prompt, "created_at": now}
        for n, prompt in enumerate(prompts, 1)
    ]
    archive = {
        "format": "turnkeep-session",
        "version": 1,
        "session": {"title": title, "created_at": now, "updated_at": now},
        "current": {"head": len(history)},
        "turns": history,
    }
    return server.http.post("/sessions/import", json=archive).raise_for_status().json()["id"]


def tapping(path, sockets):
    """Prepares a page, so that both ends of each socket to that path are put into the list."""
    return lambda page: page.route_web_socket(
        re.compile(path), lambda socket: sockets.append((socket, socket.connect_to_server()))
    )


def follow(page, path):
    """Goes there as a link of the app's would, which costs far less than loading the page again."""
    page.evaluate("path => history.pushState(null, '', path)", path)


def come_back(page):
    """As after a look at another tab, when the page reads again what it shows."""
    page.evaluate("dispatchEvent(new Event('visibilitychange'))")


def check_accessible(page):
    """In both themes, axe-core finds nothing serious, and nothing sticks out at the side."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(_AXE.read_text())

    for scheme, only in (("dark", "color-contrast"), ("light", None)):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(_FIND_FAULTS, only) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
