"""Named providers, profiles with a fallback, and the state of the default model."""

import json

import psutil
import pytest

from tests.support import documents
from tests.support.anthropic import Anthropic
from tests.support.hub import Hub
from tests.support.provider import Call, Cut, Hold, Refuse, Whole
from tests.support.reading import call_once, converse, refusal, types, until, whole_log
from tests.support.servers import eventually
from tests.support.tiny_model import write_gguf
from turnkeep.domain.configuration import REDACTED


@pytest.fixture
def safe(edit, other):
    """A profile that falls back from `provider` to `other`."""
    profile = {"model": "openai:scripted", "fallback": "work:spare", "reasoning_effort": "low"}
    edit(providers={"work": other.setting}, profiles={"safe": profile})


def names(client):
    return [each.id for each in client.list_models().items]


def test_a_provider_works_at_once_and_a_live_answer_outlasts_it(client, session, edit, other, provider):
    edit(providers={"work": other.setting}, model="work:scripted")
    other.script("Hel", hold := Hold(), "lo")
    answer = client.ask(session, "Hi")
    assert hold.reached.wait(30)

    edit(providers={"work": None}, model="openai:scripted", context_window=9000)
    hold.release()
    turn = answer.wait()
    assert (turn.status, turn.model, answer.text) == ("completed", "work:scripted", "Hello")
    assert client.ask(session, "Again").wait().model == "openai:scripted"
    assert refusal(client.send, session, "Hi", model="work:scripted") == (422, "unknown_provider")


def test_a_provider_gets_its_own_key_and_no_other(client, session, edit, other):
    edit(providers={"work": other.setting | {"key": None}})
    assert "Set the key of work" in client.ask(session, "Hi", model="work:a").wait().error.message
    assert not any("Authorization" in headers for _, headers in other.visits)

    edit(providers={"work": {"key": f" {other.key}\n"}})
    assert client.ask(session, "Hi", model="work:a").wait().status == "completed"


def test_a_new_key_is_masked_in_what_tools_return(client, session, edit, other, provider):
    call_once(
        client, session, provider, Call("write_file", {"path": "note.txt", "content": other.key})
    ).wait()
    edit(providers={"work": other.setting})
    turn = call_once(client, session, provider, Call("read_file", {"path": "note.txt"})).wait()
    assert "[secret]" in turn.tool_calls[0].result


@pytest.mark.usefixtures("safe")
def test_a_member_picks_profiles_and_only_the_providers_that_are_opened(server, client, edit):
    member = server.client_for(server.new_key("ann"))
    assert names(client) == ["openai:scripted", "safe", "work:scripted"]
    assert names(member) == ["openai:scripted", "safe"]
    assert member.list_models().items[1].profile.fallback == "work:spare"
    assert member.create_session(model="safe").model == "safe"
    assert refusal(member.create_session, model="work:scripted") == (403, "model_not_allowed")

    edit(models=["work:*"])
    assert names(member) == names(client)


def test_a_trial_lists_models_makes_one_call_and_names_a_fault(client, other, config):
    before = config.read_text()
    listed = client.test_provider(**other.setting)
    assert (listed.ok, listed.models, other.requests) == (True, ["scripted"], [])
    assert client.test_provider(**other.setting, model="scripted").ok
    assert [request["max_tokens"] for request in other.requests] == [16]

    wrong = client.test_provider(**other.setting | {"key": "sk-wrong-0123456789"})
    assert (wrong.ok, wrong.error_code, "sk-wrong" in wrong.error) == (False, "model_unauthorized", False)
    assert "ends in /v1" in client.test_provider(**other.setting | {"base_url": other.origin}).error
    other.script(Refuse(402, "Pay up."))
    assert client.test_provider(**other.setting, model="a").error_code == "model_out_of_credit"

    other.pages["/v1/models"] = Whole("<title>Welcome</title>", content_type="text/html")
    assert "no model API" in client.test_provider(**other.setting).error
    assert client.test_provider(**other.setting, model="unlisted").ok
    assert config.read_text() == before


def test_a_provider_behind_its_makers_sdk_is_tried_and_used(client, session, edit):
    with Anthropic() as service:
        setting = {"kind": "anthropic", "base_url": service.origin, "key": service.key}
        trial = client.test_provider(**setting, model="scripted")
        assert (trial.error, trial.models) == (None, ["scripted"])

        edit(providers={"claude": setting})
        assert client.ask(session, "Hi", model="claude:scripted").wait().status == "completed"


@pytest.mark.usefixtures("safe")
def test_a_trial_uses_a_saved_key_only_at_its_address(client, other, provider):
    saved = other.setting | {"key": REDACTED, "name": "work"}
    assert client.test_provider(**saved).ok
    assert refusal(client.test_provider, **saved | {"base_url": provider.url}) == (422, "secret_needed")
    assert refusal(client.test_provider, **saved | {"name": None}) == (422, "secret_needed")


@pytest.mark.usefixtures("safe")
def test_a_turn_falls_back_drops_the_cut_message_and_stays_there(client, session, provider, other):
    provider.script("Half an ans", hold := Hold(), Cut())
    other.script(Call("list_files"))
    other.script("Whole.")
    answer = client.ask(session, "Hi", model="safe")
    until(answer, "text.delta")
    hold.release()
    turn = answer.wait()

    assert (turn.status, turn.model, answer.text) == ("completed", "work:spare", "Whole.")
    assert "message.discarded" in types(whole_log(client, session))
    assert "Half" not in json.dumps(other.requests)
    assert [each["reasoning_effort"] for each in provider.requests + other.requests] == ["low"] * 3

    assert client.ask(session, "Hi", model="safe", reasoning_effort="high").wait().model == "openai:scripted"
    assert provider.requests[-1]["reasoning_effort"] == "high"


@pytest.mark.usefixtures("safe")
def test_when_both_fail_the_turn_gives_both_causes(client, session, provider, other):
    provider.script(Refuse(503, "First is down."))
    other.script(Refuse(402, "Second is broke."))
    error = client.ask(session, "Hi", model="safe").wait().error
    assert error.code == "model_out_of_credit"
    assert error.message.index("First is down") < error.message.index("Second is broke")


@pytest.mark.usefixtures("safe")
def test_the_fallback_has_its_own_window_and_sight(client, session, provider, other):
    other.window = 4096
    other.pages["/v1/models"] = {"data": [{"id": "spare", "max_model_len": other.window}]}
    provider.respond = lambda _: ["Noted."]
    converse(client, session, *["word " * 900] * 5)
    photo = client.add_attachment(session, "photo.png", documents.picture(""))

    provider.script(Refuse(503))
    other.respond = lambda body: (
        [Refuse(400, "This model does not support image input.")] if "image_url" in str(body) else ["Short."]
    )
    turn = client.ask(session, "And this?", model="safe", attachment_ids=[photo.id]).wait()
    assert (turn.status, turn.model) == ("completed", "work:spare")
    assert "work:spare cannot see images" in turn.notes[-1]
    assert not any(other.objection(request) for request in other.requests)


def test_a_default_that_cannot_be_made_ready_says_why_and_falls_back(client, session, edit, tmp_path):
    missing = f"local:{tmp_path}/missing.gguf"
    edit(model="safe", profiles={"safe": {"model": missing, "fallback": "openai:scripted"}})
    eventually(lambda: client.get_model_status().state == "failed")
    status = client.get_model_status()
    assert (status.model, status.is_tiny_default, "There is no file" in status.error) == (
        missing,
        False,
        True,
    )
    assert client.ask(session, "Hi").wait().model == "openai:scripted"


def test_a_download_shows_its_progress_and_ends_when_another_default_is_chosen(
    server, edit, tmp_path, monkeypatch
):
    def workers():
        children = psutil.Process().children()
        return [
            each for each in children if each.status() != "zombie" and "owner/tiny" in str(each.cmdline())
        ]

    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.origin)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        model = write_gguf(tmp_path).read_bytes()
        hub.repositories["owner/tiny"], hub.stall_after = {"tiny-Q8_0.gguf": model}, 100
        status = server.restart(cache_dir=tmp_path / "cache").client.get_model_status

        edit(model="local:owner/tiny")
        eventually(lambda: status().state == "downloading")
        assert (status().done_bytes, status().total_bytes, len(workers())) == (0, len(model), 1)
        (worker,) = workers()
        edit(model="openai:scripted")
        eventually(lambda: not worker.is_running())

        hub.stall_after = None
        edit(model="local:owner/tiny")
        eventually(lambda: status().state == "ready")
