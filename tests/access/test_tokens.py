"""An end user's token reaches what it lists, by whatever way its turns come to run."""

import json

import pytest

from tests.support import snippets
from tests.support.accounts import code_of, on_both, refusal, sign_in
from tests.support.automation import answering, delegate, tools_of
from tests.support.knowledge import shelve, titles
from tests.support.provider import Call, Hold


@pytest.fixture
def shop(shared, server, company):
    """An app's backend, with two agents, and two bases of which one has a public folder."""

    class Shop:
        client = company.user("app")
        faq, books = client.create_knowledge_base("FAQ").id, client.create_knowledge_base("Books").id
        shelve(client, faq, ("Opening", "Tea is served from nine."))
        shelve(client, books, ("Prices", "Tea costs two coins."), folder="Public")
        (margin,) = shelve(client, books, ("Margins", "Tea has a margin of half."))
        public = client.list_folders(books).items[0].id
        client.create_agent("helper", instructions="Hidden orders.")
        client.create_agent("auditor", knowledge_base_ids=[books])
        client.create_share(knowledge_base_id=books, tenant=company.name)

        def visitor(self, name="visitor", **lists):
            lists = {"agents": ["helper"], "knowledge_base_ids": [self.faq]} | lists
            return server.client_for(self.client.create_token(name, **lists).token)

    answering(
        shared.provider, Search=[Call("search_knowledge", {"query": "tea"})], Share=[delegate("Search")]
    )
    return Shop()


def found_by(provider):
    """The titles of the documents that the model has been shown since this was last asked."""
    shown, provider.requests[:] = json.dumps(provider.requests), []
    return [title for title in ("Opening", "Prices", "Margins") if title in shown]


@on_both
def test_a_token_reaches_only_the_agents_and_knowledge_that_it_lists(shared, server, shop):
    visitor, provider = shop.visitor(folder_ids=[shop.public]), shared.provider
    session = visitor.create_session()
    (agent,) = visitor.list_agents().items
    assert (session.agent, agent.id, agent.instructions, visitor.get_me().name) == (
        "helper",
        "helper",
        "",
        "app/visitor",
    )
    assert visitor.update_session(session.id, agent=None).agent == "helper"
    assert sorted(titles(visitor, "tea")) == ["Opening", "Prices"]
    assert refusal(visitor.get_document_text, shop.margin.id) == (404, "document_not_found")

    for prompt in ("Search", "Share it"):
        visitor.follow(visitor.send(visitor.create_session().id, prompt)).wait()
        assert not {"set_routine", "list_routines"} & set().union(*map(tools_of, provider.requests))
        assert found_by(provider) == ["Opening", "Prices"]
    for name in ("assistant", "auditor"):
        assert refusal(visitor.send, session.id, "Hi", agent=name) == (404, "agent_not_found")
        assert refusal(visitor.create_session, agent=name) == (404, "agent_not_found")
    answering(provider, Share=[delegate("Search", agent="auditor")])
    assert "The agents are: helper." in visitor.follow(visitor.send(session.id, "Share it")).wait().completion

    # It borrows from its host, and loses what the host loses.
    shop.client.delete_knowledge_base(shop.faq)
    assert titles(visitor, "tea") == ["Prices"]


def test_a_token_has_no_model_choice_commands_terminal_or_routines_unless_granted(
    shared, server, company, shop
):
    plain, granted = shop.visitor(), shop.visitor(grants=["models", "commands", "routines"])
    session = plain.create_session().id
    for call in (
        lambda client: client.send(session, "Hi", model="openai:scripted", wait=True),
        lambda client: client.submit(session, "/debug"),
        lambda client: client.create_routine("Go", {"type": "webhook"}, agent="helper"),
    ):
        assert refusal(call, plain) == (403, "missing_scope")
        call(granted)
    for call in (
        lambda: granted.terminal_ticket(session),
        lambda: granted.create_session(project_dir="/srv"),
        lambda: granted.send(session, "Hi", mcp_servers=["any"]),
        lambda: granted.add_text(shop.faq, "Mine"),
        lambda: granted.create_token("another"),
        granted.create_key,
        granted.create_sign_in_code,
        granted.list_projects,
    ):
        assert refusal(call)[0] == 403

    # End users are kept apart, also from another app's of the same id.
    granted.save_memory("Likes tea.")
    other_app = server.client_for(company.user("other").create_token("visitor").token)
    for other in (shop.visitor("another"), other_app, shop.client):
        assert (other.list_sessions().total, other.list_memories().total) == (0, 0)

    token = shop.client.create_token("visitor")
    assert code_of(sign_in(server, key=token.token)[1]) == (403, "end_user")
    shop.client.revoke_key(token.id)
    assert server.http_for(token.token).get("/me").status_code == 401
    minter = server.client_for(shop.client.create_key(scopes=["tokens", "chat"]).key)
    for wider in ({"grants": ["terminal"]}, {"knowledge_base_ids": [shop.faq]}):
        assert refusal(minter.create_token, "visitor", **wider) == (403, "missing_scope")


def test_a_narrow_token_gains_nothing_from_what_a_wider_one_of_the_same_end_user_has_begun(shared, shop):
    provider, grants = shared.provider, ["routines", "commands"]
    narrow = shop.visitor(grants=grants)
    wide = shop.visitor(
        agents=["helper", "auditor"], knowledge_base_ids=[shop.faq, shop.books], grants=grants
    )
    session = wide.create_session().id
    wide.update_scope(session, add_documents=[shop.margin.id])
    provider.script(hold := Hold())
    first = wide.send(session, "Hi")
    assert hold.reached.wait(30)
    queued = wide.send(session, "Later")

    assert refusal(narrow.send, session, "Search", delivery="inject") == (409, "session_busy")
    assert refusal(narrow.update_queued, session, queued.id, prompt="Search") == (409, "session_busy")
    assert narrow.stop(session).total == 2
    hold.release()

    # The history is the end user's own, but nothing new is found: not in the session, a fork, a job or an import.
    fork = narrow.fork(session, first.id, before=True).id
    narrow.clear(session)
    found_by(provider)
    for each in (session, fork):
        narrow.send(each, "Search", wait=True)
    narrow.wait_for_job(narrow.start_job([{"prompt": "Search"}], session_id=session).id)
    assert found_by(provider) == []
    audit = wide.create_session(agent="auditor").id
    imported = narrow.import_session(wide.export_session(audit).encode()).id
    assert (
        refusal(narrow.send, audit, "Hi")
        == refusal(narrow.send, imported, "Hi", agent="auditor")
        == (404, "agent_not_found")
    )
    assert narrow.send(imported, "Hi", wait=True).status == "completed"
    found_by(provider)

    # A routine runs within the token that made it.
    broad, slim = (
        each.create_routine("Search", {"type": "webhook"}, agent="helper").id for each in (wide, narrow)
    )
    assert (
        refusal(narrow.run_routine, broad)
        == refusal(narrow.update_routine, broad, prompt="Go")
        == (403, "wider_token")
    )
    wide.wait_for_job(wide.run_routine(slim).id)
    assert found_by(provider) == ["Opening"]
    job = wide.wait_for_job(wide.run_routine(broad).id)
    assert found_by(provider) == ["Opening", "Prices", "Margins"]
    assert refusal(narrow.give_feedback, job.id, "Again") == (403, "wider_token")


def test_the_manuals_snippet_runs(shared, server, company):
    (code,) = snippets.blocks("docs/developing/end-users.md")
    assert snippets.run(code, server.url, company.key("app")) == "You said: Hello\n"
