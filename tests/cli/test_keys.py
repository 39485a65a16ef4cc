"""`turnkeep keys`, beside a running server."""

from tests.support.servers import run_turnkeep


def test_a_key_is_created_listed_and_revoked(server):
    def keys(*arguments):
        return run_turnkeep("keys", *arguments, "--data-dir", server.data_dir)

    created = keys("create", "--user", "support", "--tenant", "shop", "--role", "admin")
    (key,) = created.stdout.split()
    assert server.http_for(key).get("/sessions").status_code == 200

    listing = keys("list").stdout
    key_id, *described = listing.splitlines()[-1].split()
    assert described[:3] == ["shop", "support", "admin"]
    assert key not in listing

    assert keys("revoke", key_id[:8]).returncode == 0
    assert server.http_for(key).get("/sessions").status_code == 401
    assert server.http.get("/sessions").status_code == 200
    assert keys("revoke", "0123456789").returncode == 1
    assert keys("create", "--user", " ").returncode == 1
