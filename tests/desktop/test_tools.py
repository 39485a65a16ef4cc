"""The browser tools, on a real Chromium in a real sandbox."""

import io
import os
import re
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest
from PIL import Image

from tests.support.desktop import COOKIE, desktop_processes, ended, needs_desktop, ref, use, viewer
from tests.support.provider import Call
from tests.support.reading import call_once, refusal
from tests.support.servers import eventually
from turnkeep.domain.sandbox import MEGABYTE, SandboxLimits
from turnkeep.sandbox.desktop import watching

pytestmark = needs_desktop


@pytest.fixture
def running(monkeypatch):
    """The desktops that have started. None looks at the database unless it is told to."""
    found, follow = [], watching.follow
    monkeypatch.setattr(watching, "_LOOK_SECONDS", 3600)
    monkeypatch.setattr(
        watching, "follow", lambda desktop, read: found.append(desktop) or follow(desktop, read)
    )
    return found


@pytest.mark.timeout(300)
def test_the_agent_and_a_person_work_through_a_site(server, client, session, provider, both_sites, running):
    """In one browser, since its start is what costs."""
    no_new_host_is_reached_unasked(server, client, session, provider, both_sites, running)
    a_persons_download_is_held_to_the_quota(server, client, session, provider, running)
    what_a_person_types_reaches_no_transcript(server, client, session, provider, both_sites[0])
    the_sign_in_is_the_profiles_alone(server, client, session, provider, both_sites[0])


def no_new_host_is_reached_unasked(server, client, session, provider, both_sites, running):
    site, other = both_sites
    do = partial(use, client, session, provider)
    answer = call_once(client, session, provider, Call("browser_open", {"url": site.url}))
    (gate,) = client.list_gates(session).items
    assert (gate.kind, gate.hosts, site.paths) == ("approval", [site.host], [])
    assert client.get_desktop(session).state == "not_started"

    client.answer_gate(gate.id, "always")
    page = ended(client, answer.turn).tool_calls[0].result
    assert page.startswith(f"Blocked: {other.host}.")
    assert client.get_session(session).always_allowed == [f"host:{site.host}"]

    def comes_to_say(text, first):
        """On a slow machine, what an action sets off may come after its answer."""
        return text in first or eventually(lambda: text in do("read"))

    kept = do("click", ref=ref(page, "Remove"))
    assert '"Sure?", which was cancelled' in kept
    assert '"Gone"' in do("click", ref=ref(kept, "Kept"), confirm=True)
    assert comes_to_say("browser_help", do("click", ref=ref(page, "Photo")))
    assert comes_to_say("Scrolled", do("scroll", direction="down"))
    assert "has no e999" in do("click", ref="e999")

    # A page offers a file, but only a call that says so writes it.
    assert comes_to_say("offers the file", do("click", ref=ref(page, "Menu")))
    assert not list((server.data_dir / "workspaces").rglob("*.csv"))
    first, second = do("download"), do("download", ref=ref(page, "Menu"))
    assert (first, second) == (
        "Saved 7 bytes as downloads/_menu.csv.",
        "Saved 7 bytes as downloads/_menu (2).csv.",
    )
    assert "leads out" in do("download", ref=ref(page, "Menu"), path="../menu.csv")

    assert f"URL: {other.url}/" in do("click", ref=ref(page, "Elsewhere"))
    assert other.paths == []
    assert "Blocked" not in do("open", url=site.url, hosts=[other.host])
    assert eventually(lambda: other.paths) == ["/logo.png"]

    # An approval that is taken back holds at once.
    with patch.object(running[0].proxy, "cut_all_but", wraps=running[0].proxy.cut_all_but) as cut:
        client.update_session(session, always_allowed=[f"host:{site.host}"])
        eventually(lambda: cut.call_args and cut.call_args.args == ([site.host],))
    assert do("open", url=f"{site.url}/again").startswith("Blocked")
    assert other.paths == ["/logo.png"]


def a_persons_download_is_held_to_the_quota(server, client, session, provider, running):
    workspace = server.data_dir / "workspaces" / str(session)
    # The click leaves the focus on the link.
    use(client, session, provider, "download", ref=ref(use(client, session, provider, "read"), "Menu"))
    (chromium, *_) = [each for each in desktop_processes(None) if each.name() == "chromium"]
    assert " /workspace ro," in Path(f"/proc/{chromium.pid}/mountinfo").read_text()

    # Each name of a file counts in full.
    (filling := workspace / "filling").mkdir()
    (filling / "first").write_bytes(os.urandom(8 * MEGABYTE))
    for number in range(SandboxLimits().workspace_mb // 8):
        (filling / str(number)).hardlink_to(filling / "first")

    before = set(workspace.glob("downloads/*"))
    client.take_over_desktop(session)
    with viewer(server, session) as screen:
        screen.greet().type("\n")
        assert "over its limit" in eventually(lambda: client.get_desktop(session).notice)
        shutil.rmtree(filling)
        screen.type("\n")
        eventually(lambda: client.get_desktop(session).notice is None)
    client.hand_back_desktop(session)
    eventually(lambda: not running[0].is_lent)
    assert [each.read_text() for each in set(workspace.glob("downloads/*")) - before] == ["soup,4\n"]
    assert not list((server.data_dir / "desktops").glob("*/parcel*"))


def what_a_person_types_reaches_no_transcript(server, client, session, provider, site):
    do = partial(use, client, session, provider)
    page = do("read")
    do("type", ref=ref(page, "Size"), text="Large")
    do("type", ref=ref(page, "Dish"), text="Soup of the day")
    assert "No onions" in do("type", ref=ref(page, "Wish"), text="No onions", submit=True)
    do("click", ref=ref(page, "Name"))

    answer = call_once(client, session, provider, Call("browser_help", {"question": "Please sign in."}))
    (gate,) = client.list_gates(session).items
    assert (gate.prompt, gate.hands_back) == ("Please sign in.", True)
    assert client.take_over_desktop(session).taken_over
    with viewer(server, session) as screen:
        # The last three go to a field that takes keys itself, an editor, and one in a frame that a script wrote.
        screen.greet().type("quillwort\tcorrect-horse\te\tq\tqx\nqy\tqz")
        screen.press(0xFFBF)
        eventually(lambda: "/key" in site.paths)
    assert not client.hand_back_desktop(session).taken_over
    assert "handed the browser back" in ended(client, answer.turn).tool_calls[0].result

    assert "Read it again" in do("click", ref=ref(page, "Send"))
    page = do("read")
    assert (page.count("[secret]"), re.findall(r"\b(?:e|q\w*)\b", page)) == (7, [])
    assert ": Check" in page
    assert "Soup of the day for [secret]" in do("click", ref=ref(page, "Send"))
    typed = {"name": "quillwort", "password": "correct-horse", "code": "e"}
    assert site.orders == [{"dish": "Soup of the day", "size": "Large", **typed}]

    do("screenshot")
    shown = provider.requests[-1]["messages"][-1]
    assert (shown["role"], shown["content"][-1]["type"]) == ("user", "image_url")
    (artifact,) = client.list_artifacts(session).items
    picture = Image.open(io.BytesIO(client.download_artifact(artifact.id))).convert("RGB")
    assert picture.width > 1200
    assert {colour for _, colour in picture.getcolors(2**24)} == {(255, 255, 255), (0x44, 0x44, 0x44)}
    known = server.everything_stored() + str(provider.requests)
    assert ("quillwort" in known, "correct-horse" in known) == (False, False)


def the_sign_in_is_the_profiles_alone(server, client, session, provider, site):
    seen = call_once(client, session, provider, Call("shell", {"command": "ls /desktop"}))
    assert "No such file" in seen.turn.tool_calls[0].result
    fork = client.fork(session, seen.turn.id)
    assert (fork.always_allowed, client.get_desktop(fork.id).state) == ([], "not_started")
    elsewhere = [
        each for each in server.data_dir.rglob("*") if each.is_file() and "desktops" not in each.parts
    ]
    assert not [each for each in elsewhere if "Cookies" in each.name or COOKIE.encode() in each.read_bytes()]

    # It also outlasts a tab that crashes.
    for each in desktop_processes(None):
        with suppress(psutil.NoSuchProcess):
            if "--type=renderer" in " ".join(each.cmdline()):
                each.kill()
    assert "Known: True" in use(client, session, provider, "open", url=f"{site.url}/who")


def test_only_web_addresses_are_opened_and_only_an_approver_adds_hosts(
    server, client, session, provider, site
):
    for url in (
        "file:///desktop/profile/Default/Cookies",
        "chrome://settings",
        "javascript:alert(1)",
        "http://",
    ):
        assert "Give an http" in use(client, session, provider, "open", url=url)
    assert refusal(client.allow_hosts, session, ["*"]) == (422, "invalid_request")

    member = server.client_for(server.new_key("member"))
    own = member.create_session().id
    member.update_session(own, always_allowed=[f"host:{site.host}"])
    assert "desktop.approvers" in use(member, own, provider, "open", url=site.url)
    assert refusal(member.allow_hosts, own, [site.host]) == (403, "hosts_not_granted")
    assert (member.get_desktop(own).may_approve, site.paths) == (False, [])
