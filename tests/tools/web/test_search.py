"""`web_search`, against stand-ins for SearXNG and Brave, and the settings that enable it."""

import json
import logging

import pytest
from aiohttp import web

from tests.support.servers import ServerThread
from turnkeep.domain.errors import SetupError
from turnkeep.settings import load_settings
from turnkeep.tools.web import searching, web_tools

KEY = "BSA-planted-key"


@pytest.fixture
def server(tmp_path, provider, site, monkeypatch, service):
    monkeypatch.setattr(searching, "BRAVE_URL", f"{site.origin}/res/v1/web/search")
    settings = {"searxng": {"searxng_url": f"{site.origin}/searx/"}, "brave": {"brave_key": KEY}}
    with ServerThread(tmp_path / "data", provider, web=settings[service]) as server:
        yield server.start()


@pytest.mark.parametrize("service", ["searxng"])
def test_searxng_gives_results_and_its_faults_say_what_to_fix(use, site):
    hits = [{"url": f"https://{name}.test/", "title": name, "content": f"On\n{name}"} for name in "abc"]
    site.serve("/searx/search", json.dumps({"results": [{"url": None}, *hits]}), "application/json")
    found = use("web_search", query="tea & milk", count=2).result
    assert found == "1. a\nhttps://a.test/\nOn a\n\n2. b\nhttps://b.test/\nOn b"
    assert dict(site.requests[0].query) == {"q": "tea & milk", "format": "json"}

    outage = {"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]}
    for status, body, advice in [
        (403, "Forbidden", "search.formats"),
        (429, "Too many", "pass_ip"),
        (404, "", "check searxng_url"),
        (200, "<html>", "does not answer as SearXNG"),
        (200, json.dumps(outage), "google (CAPTCHA)"),
    ]:
        site.serve("/searx/search", body, status=status)
        call = use("web_search", query="tea")
        assert (call.status, advice in call.result) == ("error", True), call.result


@pytest.mark.parametrize("service", ["brave"])
def test_brave_gives_results_and_its_key_goes_nowhere_else(use, site, other_site, server, provider, caplog):
    async def search(request):
        assert request.headers["X-Subscription-Token"] == KEY
        hit = {"url": "https://a.test/", "title": "Tea &amp; milk", "description": "It&#x27;s good"}
        return web.json_response(
            {"web": {"results": [hit]}} if request.query["q"] == "tea" else {"type": "search"}
        )

    async def hang_up(request):
        request.transport.close()
        return web.Response()

    caplog.set_level(logging.DEBUG)
    site.pages["/res/v1/web/search"] = search
    assert use("web_search", query="tea").result == "1. Tea & milk\nhttps://a.test/\nIt's good"
    assert use("web_search", query="nonsense").result == "Nothing was found."

    refusal = json.dumps({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID", "detail": KEY}})
    for status, body, advice in [
        (422, refusal, "check brave_key"),
        (429, KEY, "quota"),
        (302, KEY, "status 302"),
    ]:
        site.serve("/res/v1/web/search", body, status=status, Location=other_site.origin)
        assert advice in use("web_search", query="tea").result
    site.pages["/res/v1/web/search"] = hang_up
    assert "cannot be reached" in use("web_search", query="tea").result

    assert other_site.requests == []
    assert KEY not in server.everything_stored() + caplog.text + json.dumps(provider.requests)


def test_the_config_file_and_the_environment_enable_the_tools_together(tmp_path, monkeypatch):
    config = tmp_path / "config.toml"
    config.write_text('[web]\nsearxng_url = "http://localhost:8888"')
    monkeypatch.setenv("TURNKEEP_WEB__FETCH", "true")
    assert [tool.name for tool in web_tools(load_settings(config).web)] == ["web_fetch", "web_search"]

    monkeypatch.setenv("TURNKEEP_WEB__BRAVE_KEY", KEY)
    with pytest.raises(SetupError, match="not both") as refused:
        load_settings(config)
    assert KEY not in str(refused.value) + repr(load_settings())
