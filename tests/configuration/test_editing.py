"""Reading, editing and reloading the settings of a running server."""

import stat
import tomllib

import pytest

from tests.support.reading import refusal
from tests.support.servers import ServerThread
from turnkeep.domain.configuration import REDACTED

SECRETS = """
[providers.work]
kind = "openai"
base_url = "http://ann:hush-1@127.0.0.1:9/v1?token=hush-2"
key = "hush-3"

[knowledge]
reranker = "openai:rank"
reranker_key = "hush-4"

[[hooks]]
on = "outbound"
url = "http://hush-5@127.0.0.1:9/check"
secret = "hush-6"
"""


@pytest.fixture
def with_secrets(client, config):
    config.write_text(config.read_text() + SECRETS)
    return client.reload_config()


def test_only_an_operator_reaches_the_settings(server, client):
    admin = server.client_for(server.new_key("ann", role="admin"))
    for call in (admin.get_config, admin.get_config_schema, admin.reload_config):
        assert refusal(call) == (403, "operator_only")
    assert refusal(admin.update_config, {}, etag=client.get_config().etag) == (403, "operator_only")
    assert refusal(admin.test_provider, "openai") == (403, "operator_only")
    assert admin.get_model_status().state == "ready"
    assert server.http_for(None).get("/models/status").status_code == 401

    properties = client.get_config_schema()["properties"]
    assert properties.keys() == client.get_config().values.keys()
    assert properties["port"]["readOnly"]


def test_an_edit_keeps_comments_is_private_and_says_what_waits_for_a_restart(server, client, config, edit):
    real = config.rename(config.with_name("real.toml"))
    config.symlink_to(real)
    shown = edit(model="openai:next", model_retries=None, web={"fetch": True})

    assert real.read_text() == '# Our settings\nmodel = "openai:next"  # cheap\n\n[web]\nfetch = true\n'
    assert (config.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o600)
    assert [name for name, state in shown.settings.items() if state.pending] == ["web", "web.fetch"]
    assert [shown.settings[name].needs_restart for name in ("model", "web.fetch")] == [False, True]

    server.restart()
    assert "web_fetch" in [tool.name for tool in client.list_tools().items]
    assert not any(state.pending for state in client.get_config().settings.values())


def test_a_table_is_added_among_dotted_keys(config, edit):
    config.write_text('providers.a.kind = "ollama"\nproviders.a.key = "k"\nmodel = "a:b"\n')
    edit(providers={"b": {"kind": "ollama"}}, web={"fetch": True})
    assert tomllib.loads(config.read_text()) == {
        "providers": {"a": {"kind": "ollama", "key": "k"}, "b": {"kind": "ollama"}},
        "model": "a:b",
        "web": {"fetch": True},
    }


def test_an_edit_needs_the_etag_of_the_file_as_it_is(server, client, config):
    etag = server.http.get("/config").headers["ETag"]
    assert server.http.patch("/config", json={"model_retries": 1}).status_code == 428

    later = client.update_config({"model_retries": 1}, etag=f"W/{etag}").etag
    assert refusal(client.update_config, {"model_retries": 2}, etag=etag) == (412, "config_changed")
    config.write_text(by_hand := config.read_text() + "# By hand\n")
    assert refusal(client.update_config, {"model_retries": 2}, etag=later) == (412, "config_changed")
    assert config.read_text() == by_hand


def test_no_secret_is_shown_and_what_is_shown_can_be_sent_back(server, config, edit, with_secrets):
    assert "hush" not in server.http.get("/config").text
    address = f"http://ann:{REDACTED}@127.0.0.1:9/v1?token={REDACTED}"
    assert with_secrets.values["providers"]["work"] == {
        "kind": "openai",
        "base_url": address,
        "key": REDACTED,
    }

    before = config.read_text()
    edit(**with_secrets.values)
    assert config.read_text() == before

    rule = {"on": "prompt", "pattern": "a", "reject": "No."}
    edit(hooks=[rule, with_secrets.values["hooks"][0] | {"timeout": 9}])
    hook = tomllib.loads(config.read_text())["hooks"][1]
    assert (hook["url"], hook["secret"], hook["timeout"]) == ("http://hush-5@127.0.0.1:9/check", "hush-6", 9)


def test_a_stored_secret_never_follows_a_changed_address(config, edit, with_secrets):
    before, work = config.read_text(), with_secrets.values["providers"]["work"]
    elsewhere = "http://127.0.0.1:7/v1"
    for patch in [
        {"providers": {"work": {"base_url": elsewhere}}},
        {"providers": {"work": work | {"base_url": elsewhere}}},
        {"providers": {"work": {"base_url": work["base_url"].replace(":9", ":7"), "key": "new"}}},
        {"providers": {"work": {"base_url": None, "kind": "deepseek"}}},
        {"providers": {"copy": work}},
        {"knowledge": {"reranker_url": elsewhere}},
        {"knowledge": {"reranker": "openrouter:rank"}},
        {"hooks": [with_secrets.values["hooks"][0] | {"url": elsewhere}]},
    ]:
        assert refusal(edit, **patch) == (422, "secret_needed"), patch
    assert config.read_text() == before

    edit(providers={"work": {"base_url": elsewhere, "key": "hush-3"}})
    edit(knowledge={"reranker_url": elsewhere, "reranker_key": None})
    assert "hush-4" not in config.read_text()


def test_what_would_stop_the_next_start_changes_nothing(client, config, edit, tmp_path, monkeypatch):
    (tmp_path / "quits_on_import.py").write_text("raise SystemExit(1)")
    monkeypatch.syspath_prepend(tmp_path)
    before = client.get_config()
    for patch in [
        {"_env_file": "other.env"},
        {"model_retries": -1},
        {"model": "nowhere:a"},
        {"model": "openai:\ud83d"},
        {"models": [None]},
        {"web": {"fech": True}},
        {"web": "on"},
        {"public_url": "example"},
        {"stream_stall_timeout": 1e12},
        {"sandbox_limits": {"file_mb": 2**60}},
        {"providers": {"local": {"kind": "openai"}}},
        {"providers": {"Not a name": {"kind": "openai"}}},
        {"providers": {"work": {"kind": "openai", "key": "k\u200by"}}},
        {"profiles": {"fast": {"model": "openai:a", "fallback": "fast"}}},
        {"tools": ["no_such_module"]},
        {"tools": ["quits_on_import"]},
        {"hooks": [{"on": "prompt", "pattern": "(", "reject": "No."}]},
        {"projects": [str(tmp_path / "missing")]},
        {"knowledge": {"embedder": "anthropic:a"}},
        {"knowledge": {"captioner": "a"}},
    ]:
        assert refusal(edit, model_idle_timeout=5, **patch) == (422, "invalid_config"), patch
    assert refusal(edit, database_url="postgresql://127.0.0.1:9/a") == (422, "setting_not_editable")
    assert client.get_config() == before


def test_a_flag_or_variable_is_named_and_the_file_stays_good_without_it(server, edit, other, monkeypatch):
    edit(providers={"work": other.setting}, model="work:a")
    monkeypatch.setenv("TURNKEEP_WEB__TIMEOUT", "7")
    shown = server.restart(model="openai:flagged").client.get_config()

    overriders = [shown.settings[name].overridden_by for name in ("model", "web.timeout", "web.fetch")]
    assert overriders == ["--model", "TURNKEEP_WEB__TIMEOUT", None]
    assert (shown.values["model"], shown.values["web"]["timeout"]) == ("openai:flagged", 7)
    assert refusal(edit, web={"timeout": 8}) == (422, "setting_overridden")
    assert refusal(edit, providers={"work": None}) == (422, "invalid_config")


def test_a_reload_takes_up_a_good_file_and_keeps_the_old_settings_otherwise(client, config, edit):
    for text in ("model = ", 'model = "nowhere:a"'):
        config.write_text(text)
        assert refusal(client.reload_config) == (422, "invalid_config")
        assert client.get_model_status().model == "openai:scripted"

    config.write_text("model = ")
    assert "not valid TOML" in client.get_config().problem
    assert refusal(edit, model_retries=1) == (409, "config_broken")

    config.write_bytes('model = "openai:by-hand"\r\n'.encode("utf-8-sig"))
    assert client.get_config().settings["model"].pending
    assert not client.reload_config().settings["model"].pending
    assert client.get_model_status().model == "openai:by-hand"
    assert edit(model_retries=1).values["model"] == "openai:by-hand"


def test_the_file_that_all_data_folders_share_is_never_written(tmp_path, provider, monkeypatch):
    monkeypatch.delenv("TURNKEEP_CONFIG")
    monkeypatch.setattr("platformdirs.user_config_path", lambda _: tmp_path)
    shared = tmp_path / "config.toml"
    shared.write_text(text := "model_retries = 7\n" + SECRETS)

    with ServerThread(tmp_path / "data", provider) as server:
        client = server.start().client
        shown = client.update_config({"model_retries": 1}, etag=client.get_config().etag)
        for entry, code in [
            (None, "setting_inherited"),
            ({"base_url": "http://127.0.0.1:7"}, "secret_needed"),
        ]:
            assert refusal(client.update_config, {"providers": {"work": entry}}, etag=shown.etag) == (
                422,
                code,
            )
        assert server.restart().client.get_config().values["model_retries"] == 1

    assert (shared.read_text(), shown.file) == (text, str(tmp_path / "data/config.toml"))
    assert (tmp_path / "data/config.toml").read_text() == "model_retries = 1\n"
