"""Operators add MCP servers, and everyone in their tenant may choose them."""

import sys

import pytest

from tests.support.reading import refusal

URL = "http://127.0.0.1:1/mcp"
KEY = "a-planted-key-0123456789"


@pytest.mark.parametrize("database_url", ["sqlite", "postgres"], indirect=True)
def test_only_an_operator_changes_servers_or_sees_their_setup(server, client):
    added = client.add_mcp_server("shop", description="Tools", url=URL, headers={"X-Key": KEY})
    assert (added.setup.url, added.setup.header_names, added.setup.trusted) == (URL, ["X-Key"], False)
    assert KEY not in server.http.get("/mcp-servers").text + server.everything_stored()

    key = server.new_key("other", role="admin")
    admin, stranger = server.client_for(key), server.client_for(server.new_key("other", tenant="other"))
    assert server.http_for(key).get("/mcp-servers").json()["items"] == [
        {"name": "shop", "description": "Tools", "setup": None}
    ]
    assert (
        refusal(admin.add_mcp_server, "more", url=URL)
        == refusal(admin.update_mcp_server, "shop", trusted=True)
        == refusal(admin.remove_mcp_server, "shop")
        == (403, "operator_only")
    )
    assert refusal(stranger.list_mcp_tools, "shop") == (404, "mcp_server_not_found")

    edited = client.update_mcp_server("shop", trusted=True)
    assert edited.setup == added.setup.model_copy(update={"trusted": True})
    assert server.restart().client.get_mcp_server("shop") == edited
    client.remove_mcp_server("shop")
    assert refusal(client.remove_mcp_server, "shop") == (404, "mcp_server_not_found")


def test_bad_input_is_refused_and_changes_nothing(server, client, session):
    added = client.add_mcp_server("shop", url=URL)
    for fields in [
        {},
        {"url": URL, "command": sys.executable},
        {"url": "ftp://127.0.0.1/mcp"},
        {"url": "http://127.0.0.1:port/mcp"},
        {"url": f"http://user:{KEY}@127.0.0.1/mcp"},
        {"url": URL, "env": {"KEY": KEY}},
        {"url": URL, "headers": {"X-Key": f"{KEY}\r\nHost: other"}},
        {"url": URL, "oauth": {"issuer": "nowhere", "client_id": "id"}},
        {"url": URL, "name": "under_score"},
        {"command": "no-such-program --flag"},
        {"command": sys.executable, "args": ["\0"]},
    ]:
        response = server.http.post("/mcp-servers", json={"name": "more", **fields})
        assert (response.status_code, KEY in response.text) == (422, False), fields

    assert refusal(client.add_mcp_server, "shop", url=URL) == (409, "mcp_server_exists")
    assert refusal(client.update_mcp_server, "shop", url=None) == (422, "invalid_mcp_server")
    assert (
        refusal(client.create_agent, "helper", mcp_servers=["more"])
        == refusal(client.send, session, "Go", mcp_servers=["more"])
        == (422, "unknown_mcp_server")
    )
    assert client.list_mcp_servers().items == [added]


def test_a_server_sealed_with_another_key_stops_no_turn_and_can_be_removed(server, client, session, provider):
    client.add_mcp_server("shop", url=URL)
    client.update_agent("assistant", mcp_servers=["shop"])
    server.restart(secret_key="another long key that nothing was sealed with")

    assert refusal(client.get_mcp_server, "shop") == (409, "mcp_server_unreadable")
    assert client.ask(session, "Go").wait().status == "completed"
    client.remove_mcp_server("shop")
    assert client.ask(session, "Go").wait().status == "completed"
    assert "shop is unavailable" in provider.requests[-1]["messages"][0]["content"]
