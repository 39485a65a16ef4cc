"""A command that runs the engine itself disturbs nothing that a server left behind."""

from tests.support.provider import Hold
from tests.support.reading import asked
from tests.support.servers import provider_environment, run_turnkeep


def ask(server, provider, *arguments):
    options = ["--data-dir", server.data_dir, "--model", "openai:this-shells"]
    return run_turnkeep("ask", *arguments, *options, env=provider_environment(provider)).stdout


def test_it_leaves_other_turns_and_the_owners_key_alone(server, provider):
    (server.data_dir / "owner.key").unlink()
    member = server.restart(owner_key="supplied-by-the-operator").client_for(server.new_key("member"))
    provider.script(hold := Hold())
    answer = member.ask(member.create_session().id, "A private matter")
    hold.reached.wait()
    server.stop()

    assert ask(server, provider, "Hi") == "You said: Hi\n"
    assert [asked(body) for body in provider.requests if body["model"] == "this-shells"] == [["Hi"]]
    assert server.start().client_for("supplied-by-the-operator").list_sessions().total == 1
    assert (answer.wait().model, answer.turn.attempt_count) == ("openai:scripted", 1)


def test_it_takes_up_the_turn_that_its_own_prompt_waits_behind(server, client, session, provider):
    provider.script(hold := Hold())
    client.send(session, "A")
    hold.reached.wait()
    server.stop()

    assert ask(server, provider, "B", "--session", session) == "You said: B\n"
