"""Agents that have a loop of their own: a remote service, and a function in the server's program."""

from types import SimpleNamespace

import pytest
from aiohttp import web
from playwright.sync_api import expect

from tests.support.browser import button, check_accessible, converse, follow, turns
from tests.support.hosting import hosting
from tests.support.loopback import Loopback
from tests.support.servers import provider_environment
from turnkeep import Turnkeep
from turnkeep.client import Client

KEY = "k" * 40


class Service(Loopback):
    async def handle(self, request):
        if request.path == "/health":
            return web.json_response({"status": "ok", "service": "orders", "version": "1.2"})
        if request.path != "/agent/chat":
            return web.Response(status=404)
        answer = {
            "text": f"About {(await request.json())['message']}",
            "structured_data": {"order": "<b>17</b>"},
            "follow_up_suggestions": ["Where is it?", "Cancel it"],
        }
        return web.json_response({"status": "success", "answer": answer})


@pytest.fixture
def server(tmp_path, provider, monkeypatch):
    for name, value in provider_environment(provider).items():
        monkeypatch.setenv(name, value)
    settings = {"model": "openai:scripted", "knowledge": {"embedder": "none"}}
    app = Turnkeep(data_dir=tmp_path / "data", owner_key=KEY, **settings)

    @app.agent("parrot", description="Says it again.")
    async def parrot(run):
        return run.prompt

    with hosting(app) as url, Client(url, KEY) as client:
        yield SimpleNamespace(url=url, client=client)


def test_a_remote_agent_is_set_up_checked_and_asked_and_one_in_code_is_only_read(server, visit):
    server.client.create_agent("orders")
    page = visit(server, "/settings/agents/parrot")
    expect(page.get_by_label("Description")).to_be_disabled()
    expect(page.get_by_label("Turns of history")).to_be_disabled()
    for absent in (button(page, "Delete"), button(page, "Check health"), page.get_by_text("Abilities")):
        expect(absent).to_have_count(0)

    with Service() as service:
        follow(page, "/settings/agents/orders")
        page.get_by_label("A remote service").check()
        for absent in ("Instructions", "Reasoning effort", "Steps in a turn", "Hosts"):
            expect(page.get_by_label(absent)).to_have_count(0)
        page.get_by_label("Turns of history").fill("0")
        page.get_by_label("Seconds to wait for it").fill("0.5e2")
        for path, outcome in (("/wrong", "answered with HTTP 404"), ("/", "It is healthy: orders 1.2.")):
            page.get_by_label("Address").fill(service.origin + path)
            expect(button(page, "Save to check it")).to_be_disabled()
            button(page, "Save").click()
            button(page, "Check health").click()
            expect(page.get_by_text(outcome)).to_be_visible()
        check_accessible(page)
        agent = server.client.get_agent("orders")
        assert (agent.remote_url, agent.remote_timeout, agent.history_turns) == (service.origin, 50, 0)

        follow(page, "/")
        page.get_by_label("Agent", exact=True).select_option("orders")
        expect(page.get_by_label("Model", exact=True)).to_have_count(0)
        converse(page, "my order")
        page.get_by_text("Structured data").click()
        expect(turns(page)).to_contain_text('"order": "<b>17</b>"')
        button(page, "Where is it?").click()
        expect(turns(page).last).to_contain_text("About Where is it?")
