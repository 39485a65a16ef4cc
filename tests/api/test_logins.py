"""A browser's cookie, and the page's own files."""

import pytest

from tests.support.servers import run_turnkeep
from turnkeep.access import logins
from turnkeep.api import pages
from turnkeep.folder import DataFolder


def sign_in(server, **given):
    browser = server.http_for(None)
    response = browser.post("/sign-in", json=given)
    return browser, response


def test_the_cookie_reads_and_only_the_token_changes(server):
    browser, response = sign_in(server, key=server.key)
    token = {"X-Turnkeep-Token": response.json()["token"]}
    assert all(
        each in response.headers["set-cookie"] for each in ("HttpOnly", "SameSite=strict", "Path=/api/v1")
    )

    server.restart()
    assert browser.get("/me").json()["name"] == "owner"
    assert browser.post("/sessions").json()["error_code"] == "invalid_token"
    assert browser.post("/socket-ticket", headers={"X-Turnkeep-Token": "guess"}).status_code == 401
    assert browser.post("/sessions", headers=token).status_code == 201
    for sign in ({"Sec-Fetch-Site": "same-site"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert browser.get("/me", headers=sign).status_code == 401
        assert browser.post("/sign-in", json={"key": server.key}, headers=sign).status_code == 403

    cookies = dict(browser.cookies)
    assert not any(secret in server.everything_stored() for secret in (*cookies.values(), *token.values()))
    assert browser.post("/sign-out", headers=token).status_code == 204
    browser.cookies.update(cookies)
    assert browser.get("/me").json()["error_code"] == "signed_out"


def test_a_login_has_the_rights_of_its_key_and_ends_with_it(server):
    key = server.new_key("member")
    codes = [server.client_for(key).create_sign_in_code().code for _ in range(2)]
    browser, _ = sign_in(server, code=codes[0])
    assert browser.get("/me").json()["role"] == "member"
    assert sign_in(server, code=codes[0])[1].status_code == sign_in(server)[1].status_code == 401

    with server.sql() as connection:
        connection.exec_driver_sql("UPDATE keys SET revoked_at = 1 WHERE role = 'member'")
    assert browser.get("/me").status_code == sign_in(server, code=codes[1])[1].status_code == 401


def test_codes_and_logins_expire(server, monkeypatch):
    monkeypatch.setattr(logins, "CODE_SECONDS", -1)
    monkeypatch.setattr(logins, "LOGIN_SECONDS", -1)

    assert sign_in(server, code=server.client.create_sign_in_code().code)[1].status_code == 401
    assert sign_in(server, key=server.key)[0].get("/me").status_code == 401


def test_a_command_prints_a_new_link(server):
    with DataFolder(server.data_dir).announcing(server.url):
        address, _, code = (
            run_turnkeep("link", "--data-dir", server.data_dir).stdout.strip().partition("/#code=")
        )
    assert (address, sign_in(server, code=code)[1].status_code) == (server.url, 200)


@pytest.fixture
def built(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "FOLDER", tmp_path / "page")
    (tmp_path / "page/assets").mkdir(parents=True)
    (tmp_path / "page/index.html").write_text("<meta nonce=NONCE_OF_THE_RESPONSE>")
    (tmp_path / "page/assets/app.js").write_text("run()")
    (tmp_path / "secret.txt").write_text("Not for anyone.")


def test_the_page_is_public_under_a_policy_and_nothing_else_is(server, built):
    def get(path, **headers):
        return server.http_for(None).get(server.url + path, headers=headers)

    page = get("/chat/any", accept="text/html")
    nonce = page.text.removeprefix("<meta nonce=").removesuffix(">")
    policy = page.headers["content-security-policy"]
    assert (f"'nonce-{nonce}'" in policy, "unsafe" in policy, nonce in get("/").text) == (True, False, False)
    assert get("/assets/app.js").headers["content-type"].startswith("text/javascript")

    for path in (
        "/assets/%2e%2e/%2e%2e/secret.txt",
        "/assets/..%5c..%5csecret.txt",
        "/assets/a%00",
        "/assets/",
        "/assets/" + "a" * 999,
    ):
        assert get(path).status_code == 404
    assert get("/api/v1/me", accept="text/html").status_code == get("/chat/any").status_code == 401

    (pages.FOLDER / "index.html").unlink()
    assert "Node.js" in get("/").text
