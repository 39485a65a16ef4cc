"""The settings pages, each driven as a person would, and checked against what the server then holds."""

import tomllib

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, button, check_accessible, follow
from tests.support.mcp_http import Authority, HttpWorkshop
from tests.support.provider import Call
from tests.support.reading import call_once
from tests.support.servers import eventually
from tests.tools.skills.zips import install, skill
from tests.web.forms import dialog, field, fill, go


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "turnkeep.toml"
    path.write_text('# Ours\nmodel = "openai:scripted"\n')
    return path


@pytest.fixture
def settings(config):
    return {"config": config, "model": None, "tools": []}


def save(page, label="Save"):
    button(page, label).click()
    expect(button(page, label)).to_have_count(0)


def test_a_member_on_a_phone_sets_theme_zone_and_secrets_and_only_sees_the_rest(server, client, visit):
    client.add_mcp_server("shop", url="http://127.0.0.1:9/mcp", description="Sells things.")
    key = server.new_key("ann")
    page, ann = visit(server, "/settings", key, viewport=PHONE), server.client_for(key)

    field(page, "Time zone").select_option("Asia/Tokyo")
    eventually(lambda: ann.get_me().timezone == "Asia/Tokyo")
    button(page, "Add secret").click()
    page.keyboard.type("api_token")
    page.keyboard.press("Tab")
    page.keyboard.type("hush-hush\n")
    expect(page.get_by_role("list", name="Secrets")).to_contain_text("api_token")
    expect(page.get_by_role("dialog")).to_have_count(0)
    check_accessible(page)
    button(page, "Delete api_token").click()
    button(page, "Delete").click()
    expect(page.get_by_text("No secrets yet")).to_be_visible()
    assert ann.list_secrets().items == []
    field(page, "Dark").check()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")

    go(page, "Tools")
    field(page, "Search tools").fill("write_file")
    expect(page.get_by_role("list", name="Tools").get_by_role("listitem")).to_contain_text(["Changes files"])
    check_accessible(page)
    go(page, "MCP servers")
    expect(page.get_by_text("Sells things.")).to_be_visible()
    expect(button(page, "Add server").or_(button(page, "More for shop"))).to_have_count(0)
    follow(page, "/settings/models")
    expect(page.get_by_text("This page is for operators")).to_be_visible()
    expect(page.get_by_role("link", name="Server", exact=True)).to_have_count(0)


def test_an_agent_is_made_from_a_persona_edited_and_deleted(server, client, visit):
    client.update_agent("assistant", instructions="Be odd.")
    page = visit(server, "/settings/agents")
    button(page, "New agent").click()
    field(page, "Start from").select_option("translator")
    fill(page, Name="to french", Language="French")
    button(page, "Create").click()
    expect(field(page, "{{language}}")).to_have_value("French")

    fill(page, **{"Instructions": "Be {{tone}}.", "{{tone}}": "brief", "Hosts": " a.example \n\nb.example"})
    field(page, "Every tool, also those added later").uncheck()
    page.get_by_role("group", name="Tools", exact=True).get_by_label("write_file").uncheck()
    field(page, "Model").select_option("Type a name…")
    field(page, "The model’s name").fill("nowhere:a")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("There is no provider")
    check_accessible(page)

    page.reload()
    field(page, "Model").select_option("openai:scripted")
    save(page)
    agent = client.get_agent("to-french")
    assert (agent.variables, agent.model) == ({"tone": "brief"}, "openai:scripted")
    assert agent.sandbox.hosts == ["a.example", "b.example"]
    assert {"read_file", "write_file"} & set(agent.tools) == {"read_file"}

    button(page, "Delete").click()
    button(dialog(page), "Delete").click()
    expect(page.get_by_role("list", name="Agents").get_by_role("link")).to_have_text(["assistant", "quick"])
    page.get_by_role("link", name="assistant").click()
    button(page, "Reset").click()
    button(dialog(page), "Reset").click()
    expect(field(page, "Instructions")).to_have_value("You are a helpful assistant.")


def test_an_mcp_server_is_added_tested_edited_and_removed(server, client, visit, tmp_path):
    page = visit(server, "/settings/mcp")
    button(page, "Add server").click()
    field(page, "A program").check()
    fill(page, Name="shop", Command="no-such-program")
    button(page, "Save and test").click()
    expect(page.get_by_role("alert")).to_contain_text("finds no such program")

    with HttpWorkshop(tmp_path / "traces") as shop:
        field(page, "At an address").check()
        button(page, "Add header").click()
        fill(page, **{"Address": shop.url, "Name of header 1": "X-Key", "Value of header 1": "hush-hush"})
        check_accessible(page)
        button(page, "Save and test").click()
        expect(dialog(page).get_by_role("list", name="Tools")).to_contain_text("shop_note")
        button(page, "Done").click()

    button(page, "More for shop").click()
    page.get_by_role("menuitem", name="Edit").click()
    field(page, "Address").fill("http://127.0.0.1:9/mcp")
    expect(field(page, "Value of header 1")).to_have_value("")
    field(page, "Address").fill(f"{shop.url}/moved")
    page.get_by_label("Trust it").check()
    button(page, "Save and test").click()
    expect(button(page, "Try again")).to_be_visible()
    setup = client.get_mcp_server("shop").setup
    assert (setup.trusted, setup.header_names) == (True, ["X-Key"])

    page.keyboard.press("Escape")
    button(page, "More for shop").click()
    page.get_by_role("menuitem", name="Remove").click()
    button(page, "Remove").click()
    expect(page.get_by_text("No MCP servers yet")).to_be_visible()


def test_a_sign_in_that_cannot_come_back_is_finished_by_pasting_its_address(
    server, client, session, provider, visit, tmp_path
):
    with HttpWorkshop(tmp_path / "traces", Authority()) as shop:
        client.add_mcp_server("shop", url=shop.url, trusted=True)
        answer = call_once(client, session, provider, Call("shop_sign_in", {}), mcp_servers=["shop"])
        address = server.http_for(None).get(answer.gates[0].url).headers["location"]

        card = visit(server, f"/chat/{session}").get_by_role("form", name="Credential")
        card.get_by_label("Or paste the address").fill(address)
        button(card, "Send").click()
        assert answer.wait().tool_calls[0].status == "ok"


def test_a_skill_is_previewed_before_it_is_installed_and_can_be_taken_back(server, client, visit):
    def upload(data):
        with page.expect_file_chooser() as chooser:
            button(page, "Upload skill").click()
        chooser.value.set_files({"name": "skill.zip", "mimeType": "application/zip", "buffer": data})

    install(client, skill())
    page = visit(server, "/settings/skills")
    upload(b"junk")
    expect(page.get_by_role("alert")).to_contain_text("zip")
    upload(skill(("fill.py", "print()"), body="Use <b>red</b> ink.\U000e0041"))
    expect(dialog(page)).to_contain_text("Use <b>red</b> ink.U+E0041")
    expect(dialog(page)).to_contain_text("It has 1 script")
    check_accessible(page)
    assert client.get_skill("pdf-forms").version == 1
    save(page, "Update")
    assert client.get_skill("pdf-forms").version == 2

    field(page, "Enable pdf-forms").click()
    eventually(lambda: not client.get_skill("pdf-forms").enabled)
    button(page, "pdf-forms").click()
    button(page, "Use version 1").click()
    expect(dialog(page)).to_contain_text("Use blue ink.")
    button(page, "Remove skill").click()
    button(page, "Remove").click()
    expect(page.get_by_text("No skills yet")).to_be_visible()


def test_a_provider_is_tested_and_becomes_the_default_and_a_fallback(
    server, client, session, provider, visit
):
    page = visit(server, "/settings/models")
    button(page, "Add provider").click()
    field(page, "Kind").select_option("OpenAI-compatible server")
    fill(page, **{"Name": "lab", "Address": provider.url, "API key": "sk-wrong"})
    button(page, "Test").click()
    expect(page.get_by_role("alert")).to_contain_text("refused the API key")
    expect(button(page, "Test")).to_be_focused()

    field(page, "API key").fill(provider.key)
    button(page, "Test").click()
    field(page, "Model").select_option("scripted")
    button(page, "Test the model").click()
    expect(dialog(page)).to_contain_text("scripted answered.")
    field(page, "Make it the default model").check()
    check_accessible(page)
    save(page)
    assert client.ask(session, "Hi").wait().model == "lab:scripted"

    button(page, "Edit lab").click()
    button(page, "Test").click()
    expect(dialog(page)).to_contain_text("It lists 1 model.")
    field(page, "Address").fill(f"{provider.url}/other")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Enter it again")

    field(page, "Address").fill(provider.url)
    client.update_config({"models": ["lab:*"]}, etag=client.get_config().etag)
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("someone has changed models")
    save(page)
    assert client.get_config().values["models"] == ["lab:*"]

    button(page, "Add profile").click()
    field(page, "Name").fill("safe")
    field(page, "Model").select_option("Type a name…")
    field(page, "The model’s name").fill("openai:first")
    field(page, "Fallback").select_option("lab:scripted")
    save(page)
    field(page, "Default model").select_option("safe")
    save(page)
    default = client.list_models().items[0]
    assert (default.id, default.profile.model, default.profile.fallback) == (
        "safe",
        "openai:first",
        "lab:scripted",
    )

    button(page, "Remove lab").click()
    expect(page.get_by_role("alert")).to_contain_text("Change the profile safe first")
    check_accessible(page)


def test_the_servers_settings_survive_a_conflict_and_say_what_waits(server, config, visit):
    page = visit(server, "/settings/server")
    expect(page.get_by_text("Set by --port")).to_be_visible()
    expect(field(page, "Port")).to_be_disabled()
    field(page, "Read web pages").check()
    button(page, "Add hook").click()
    fill(page, **{"Regular expression": "secret", "Reason to show": "Not that."})
    button(page, "Done").click()

    config.write_text(config.read_text() + "model_retries = 9\n")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("someone has changed model_retries")
    expect(field(page, "Model retries")).to_have_value("9")
    check_accessible(page)
    save(page)
    expect(page.get_by_text("Restart the server to apply: Read web pages, Hooks.")).to_be_visible()
    assert tomllib.loads(config.read_text()) == {
        "model": "openai:scripted",
        "model_retries": 9,
        "web": {"fetch": True},
        "hooks": [{"on": "prompt", "pattern": "secret", "reject": "Not that."}],
    }

    field(page, "Model retries").fill("1")
    go(page, "General")
    config.write_text(config.read_text().replace("= 9", "= 8"))
    go(page, "Server")
    expect(page.get_by_text("edited by hand")).to_be_visible()
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("someone has changed model_retries")
    save(page)
    assert tomllib.loads(config.read_text())["model_retries"] == 1

    config.write_text("model_retries = ")
    button(page, "Reload").click()
    expect(page.get_by_role("alert")).to_contain_text("keeps its old settings")
    config.write_text('model = "openai:scripted"\nmodel_retries = 4')
    button(page, "Reload").click()
    expect(field(page, "Model retries")).to_have_value("4")
