"""A real Chromium in front of a real server. Every test fails on an error of the page's, or a request elsewhere."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks import chromium
from tests.support.servers import ServerProcess, ServerThread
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


@pytest.fixture
def server(tmp_path, provider):
    with ServerThread(tmp_path / "data", provider, **_SETTINGS) as server:
        yield server.start()


@pytest.fixture
def process(tmp_path, provider):
    with ServerProcess(tmp_path / "data", provider, **_SETTINGS) as process:
        yield process


@pytest.fixture
def visit(browser):
    """Opens a server in a new browser profile, signed in as the owner unless `key` is another's, or None.

    `prepare` is given the page before it loads.
    """
    contexts, faults = [], []

    def visit(server, path="/", key="owner", prepare=lambda page: None, **options):
        context = browser.new_context(
            **{"viewport": {"width": 1280, "height": 800}, "base_url": server.url, "reduced_motion": "reduce"}
            | options
        )
        context.set_default_timeout(20_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
        )
        context.on(
            "request",
            lambda sent: (
                urlsplit(sent.url).hostname not in ("127.0.0.1", "localhost", None)
                and faults.append(sent.url)
            ),
        )
        contexts.append(context)

        client = server.client if key in ("owner", None) else server.client_for(key)
        page = context.new_page()
        prepare(page)
        page.goto(path if key is None else f"{path}#code={client.create_sign_in_code().code}")
        page.get_by_role("heading", level=1).wait_for()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(server, visit):
    """The start page, as the owner."""
    return visit(server)
