"""A real server process dies in the middle of a tool, or while a turn waits."""

import json

from tests.support.provider import Call
from tests.support.reading import call_once, converse, results, until
from tests.tools.test_secrets import SECRET


def kill_during(process, provider, session, *calls):
    provider.script(*calls)
    provider.script("Done")
    answer = process.client.ask(session, "Go")
    until(answer, "tool.output")
    process.kill()
    return answer


def test_kill_9_in_a_tool_runs_it_once_unless_it_is_repeatable(
    process, provider, new_session, traces, tmp_path
):
    session = new_session(process.start().client)
    answer = kill_during(
        process,
        provider,
        session,
        Call("append", {"text": "a", "until": "never"}),
        Call("append", {"text": "b"}),
    )
    process.start()

    assert [call.status for call in answer.wait().tool_calls] == ["interrupted", "ok"]
    assert (answer.text, traces()) == ("Done", ["a", "b"])
    assert "outcome is unknown" in results(provider.requests[-1])[0]
    assert converse(process.client, session, "hi")[0].completion == "You said: hi"

    answer = kill_during(process, provider, session, Call("upsert", {"until": "go"}))
    (tmp_path / "go").touch()
    process.start()
    assert answer.wait().tool_calls[0].status == "ok"
    first_call_id, second_call_id = traces()[2:]
    assert first_call_id == second_call_id


def test_an_approval_given_after_any_number_of_crashes_runs_its_tool(process, provider, new_session, traces):
    client = process.start().client
    answer = call_once(client, new_session(client), provider, Call("send_mail", {"to": "ops@example.com"}))
    for _ in range(3):
        process.kill()
        process.start()

    client.answer_gate(answer.gates[0].id, "approve")
    assert (answer.wait().completion, answer.turn.attempt_count, traces()) == (
        "Done",
        1,
        ["1 to ops@example.com"],
    )


def test_planted_secrets_are_in_no_file_log_or_model_request(process, provider, new_session):
    planted = {"owner_key": "planted-owner-key-71c4", "secret_key": "planted-secret-key-05be"}
    process.provider_environment |= {
        "VENDOR_TOKEN": "planted-token-3d9a",
        "CACHE_URL": "redis://app:planted-pass-88@cache",
    }
    client = process.start(**planted, auto_titles=True).client
    session = new_session(client)
    answer = call_once(client, session, provider, Call("environment"), Call("use_token"))
    client.submit(session, SECRET)
    assert "VENDOR_TOKEN=[secret]" in client.list_calls(session, answer.wait().id).items[0].result

    client.compact(session)
    seen = client.export_session(session) + process.everything_stored() + json.dumps(provider.requests)
    process.kill()
    seen += process.log + process.stored_bytes().decode(errors="replace")
    assert [each for each in ("planted-", provider.key, SECRET[4:]) if each in seen] == []
