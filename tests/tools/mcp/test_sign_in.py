"""OAuth goes through a gate."""

import json

import pytest
from mcp.shared.auth import OAuthClientInformationFull

from tests.support.mcp_http import Authority
from tests.support.mcp_server import TOOLS


@pytest.fixture
def authority():
    return Authority()


@pytest.fixture
def shop(serve, authority, client):
    shop = serve(authority)
    client.add_mcp_server("shop", url=shop.url, trusted=True)
    return shop


@pytest.fixture
def browser(server):
    return server.http_for(None)


@pytest.fixture
def consent(browser):
    """Opens a gate's link, and returns the address that the browser is sent back to."""
    return lambda answer: browser.get(answer.gates[0].url).headers["location"]


@pytest.fixture
def finish(browser, consent):
    def finish(answer):
        assert browser.get(consent(answer)).status_code == 200
        turn = answer.wait()
        assert turn.status == "completed"
        return turn.tool_calls[0]

    return finish


def names(client):
    return [each.name for each in client.list_mcp_tools("shop").items]


def test_a_sign_in_outlasts_a_restart_and_is_one_users_alone(
    server, client, provider, shop, authority, browser, consent, ask, use
):
    assert names(client) == ["shop_sign_in"]
    answer = ask(client, "sign_in")
    back = consent(answer)
    server.restart()

    assert browser.get(back.replace("state=", "state=x")).status_code == 400
    assert [browser.get(back).status_code for _ in range(2)] == [200, 400]
    assert answer.wait().tool_calls[0].status == "ok"
    assert names(client) == sorted(f"shop_{each.name}" for each in TOOLS)
    assert names(server.client_for(server.new_key("other"))) == ["shop_sign_in"]

    assert json.loads(use(client, "headers").result)["authorization"] == "Bearer [secret]"
    seen = str(provider.requests) + str(server.stored_bytes())
    assert [token in seen for token in authority.issued] == [False, False]

    client.delete_secret("mcp.shop.token")
    assert ask(client, "look").gates[0].kind == "credential"


@pytest.mark.parametrize("database_url", ["sqlite", "postgres"], indirect=True)
def test_a_token_is_refreshed_and_a_revoked_one_leads_to_a_new_sign_in(
    server, client, shop, authority, ask, use, finish, traces
):
    finish(ask(client, "sign_in"))
    authority.access.clear()
    assert json.loads(use(client, "headers").result)["authorization"] == "Bearer [secret]"
    assert len(authority.issued) == 4

    authority.access.clear()
    authority.refresh.clear()
    answer = ask(client, "note", text="once")
    server.restart()
    assert (finish(answer).result, traces()) == ("note: ['once']", ["headers", "note"])

    client.remove_mcp_server("shop")
    assert (client.list_secrets().total, server.rows("SELECT * FROM mcp_grants")) == (0, [])


def test_the_address_may_be_pasted_and_anything_else_fails_only_the_call(client, shop, consent, ask):
    for reply, status in [(lambda _: "hi", "error"), (consent, "ok")]:
        answer = ask(client, "sign_in")
        assert client.submit(answer.turn.session_id, reply(answer)).went_to_gate
        assert (answer.wait().status, answer.turn.tool_calls[0].status) == ("completed", status)


def test_a_refused_sign_in_fails_the_call_and_the_page_repeats_nothing(client, shop, browser, consent, ask):
    answer = ask(client, "sign_in")
    page = browser.get(consent(answer).replace("code=", "error=access_denied&error_description=planted"))
    assert ("refused" in page.text, "planted" in page.text) == (True, False)
    assert "access_denied" in answer.wait().tool_calls[0].result


def test_a_server_that_rejects_a_new_token_causes_no_loop(client, shop, authority, ask, finish):
    authority.accepts_tokens = False
    assert finish(ask(client, "sign_in")).status == "error"


def test_a_client_that_was_registered_beforehand_is_used(server, client, serve, ask, use, finish):
    shop = serve(Authority(registers=False))
    client.add_mcp_server("shop", url=shop.url, trusted=True)
    assert "has to register Turnkeep" in use(client, "sign_in").result

    registered = {"client_id": "turnkeep", "client_secret": "a-planted-secret"}
    shop.authority.clients["turnkeep"] = OAuthClientInformationFull(
        **registered,
        redirect_uris=[f"{server.url}/api/v1/oauth/callback"],
        token_endpoint_auth_method="client_secret_post",
    )
    client.update_mcp_server("shop", oauth={"issuer": shop.origin, **registered})
    assert finish(ask(client, "sign_in")).status == "ok"
    assert use(client, "look").status == "ok"


def test_a_code_is_never_sent_back_over_plain_http(server, client, shop, use):
    server.restart(public_url="http://turnkeep.example")
    assert "TURNKEEP_PUBLIC_URL" in use(client, "sign_in").result
