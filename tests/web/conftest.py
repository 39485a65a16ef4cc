"""A real Chromium in front of a real server. Every test fails on an error of the page's, or a request elsewhere."""

import socket
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks import chromium
from tests.support.servers import ServerProcess, ServerThread
from tests.web.profiles import DESK, Profile
from turnkeep.api.pages import FOLDER

_SETTINGS = {"tools": ["tests.support.tools"], "knowledge": {"embedder": "none"}}

expect.set_options(timeout=20_000)


@pytest.fixture(autouse=True)
def _nothing_blocks_the_event_loop():
    """Playwright keeps an event loop of its own on the test's thread, where the test has to block."""


@pytest.fixture(scope="package")
def browser():
    program = chromium.find()
    if not (program and (FOLDER / "index.html").exists()):
        pytest.skip("Needs the package chromium, and Node.js for: make page")
    # With no graphics card, playing one takes much of the tests' time.
    flags = [*chromium.QUIET, "--disable-gpu", "--disable-software-rasterizer"]
    # Fewer processes, and no optimising of scripts that run once.
    flags += ["--in-process-gpu", "--enable-features=NetworkServiceInProcess2", "--num-raster-threads=1"]
    flags += [
        "--js-flags=--max-optimized-bytecode-size=0",
        "--disable-lcd-text",
        "--disable-smooth-scrolling",
    ]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        yield browser


@pytest.fixture(scope="package")
def port():
    """A browser's cache holds for one origin, so the servers take turns at one port."""
    with socket.socket() as reservation:
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        yield reservation.getsockname()[1]


@pytest.fixture
def settings():
    """What a test's server has beyond the usual."""
    return {}


@pytest.fixture
def server(tmp_path, provider, port, settings):
    with ServerThread(tmp_path / "data", provider, **_SETTINGS | settings, port=port) as server:
        server.port, server.url = port, f"http://127.0.0.1:{port}"
        yield server.start()


@pytest.fixture
def process(tmp_path, provider):
    with ServerProcess(tmp_path / "data", provider, **_SETTINGS) as process:
        yield process


@pytest.fixture(scope="package")
def spare_profiles(browser):
    return []


@pytest.fixture
def visit(browser, spare_profiles):
    """Opens a server in a profile of its own, signed in as the owner unless `key` is another's, or None.

    `prepare` is given the page before it loads. Neither that nor Playwright's `options` can be undone, so
    with them the profile is a new one, whose cache is empty.
    """
    lent, made = [], []

    def visit(server, path="/", key="owner", *, viewport=DESK, permissions=(), prepare=None, **options):
        is_special = prepare or options
        profile = Profile(browser, **options) if is_special or not spare_profiles else spare_profiles.pop()
        (made if is_special else lent).append(profile)
        page = profile.page
        if page.viewport_size != viewport:
            page.set_viewport_size(viewport)
        if permissions:
            page.context.grant_permissions(permissions)
        if prepare:
            prepare(page)

        client = server.client if key in ("owner", None) else server.client_for(key)
        address = urljoin(server.url, path)
        page.goto(address if key is None else f"{address}#code={client.create_sign_in_code().code}")
        page.get_by_role("heading", level=1).wait_for()
        return page

    yield visit
    for profile in made:
        profile.close()
    for profile in lent:
        profile.wipe()
    assert [fault for profile in made + lent for fault in profile.faults] == []
    spare_profiles += reversed(lent)


@pytest.fixture
def page(server, visit):
    """The start page, as the owner."""
    return visit(server)
