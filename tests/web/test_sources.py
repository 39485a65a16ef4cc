"""A citation opens its passage: in the document's text, on its PDF page, or as the turn kept it."""

import re

from playwright.sync_api import expect

from tests.support import documents
from tests.support.browser import PHONE, button, check_accessible
from tests.support.knowledge import filler, settled, shelve

WARRANTY = "The warranty of the Orion pump lasts 42 months."


def cite(server, provider):
    """The address of a chat whose answer cites what was found about the warranty, and that source."""
    provider.script("It lasts 42 months [1].")
    session = server.client.create_session(agent="quick").id
    turn = server.client.ask(session, "Orion warranty").wait()
    return f"/chat/{session}", turn.sources[0]


def open_source(page):
    page.get_by_role("button", name=re.compile("^Source 1")).click()
    return page.get_by_role("region", name="Source 1")


def test_a_passage_is_marked_in_its_text_and_outlasts_its_document(server, provider, visit):
    client = server.client
    base = client.create_knowledge_base("Manuals").id
    # Each of these is one code point, and two of JavaScript's units.
    annex = filler(150).replace("note", "𝒏𝒐𝒕𝒆")
    text = annex.replace("Paragraph 100 ", f"<b>{WARRANTY}</b> Paragraph 100 ")
    (document,) = shelve(client, base, ("<i>Annex</i>", text), origin="annex")
    address, source = cite(server, provider)

    page = visit(server, address)
    asked = []
    page.on("request", lambda sent: asked.append(sent.url))
    panel = open_source(page)
    mark = panel.locator("mark")
    expect(mark).to_be_in_viewport()
    expect(panel.get_by_role("heading", name="<i>Annex</i>")).to_be_visible()
    assert mark.text_content() == source.text
    assert not any(each.endswith(("/text", "/file")) for each in asked)
    check_accessible(page)

    shown = panel.get_by_role("group", name="Text of the document").locator("p")
    before = shown.text_content()
    assert len(before) < len(text) / 3
    for name in ("Show earlier text", "Show more text"):
        button(panel, name).click()
        expect(shown).not_to_have_text(before)
        before = shown.text_content()
    assert " ".join(before.split()) in " ".join(text.split())

    shelve(client, base, ("Annex", text.replace("42", "12")), origin="annex")
    page.keyboard.press("Escape")
    expect(open_source(page)).to_contain_text("has since been replaced")
    expect(panel).to_contain_text(WARRANTY)

    client.delete_document(document.id)
    button(page, "Close the panel").click()
    expect(open_source(page)).to_contain_text("has since been deleted")
    expect(panel).to_contain_text(WARRANTY)


def test_a_pdf_opens_at_the_cited_page_with_the_passage_marked(server, provider, visit):
    client = server.client
    base = client.create_knowledge_base("Manuals").id
    terms = ["# Terms", WARRANTY, [["Part", "Cover"], ["Impeller", "Two years"]], *filler(3).split("\n\n")]
    data = documents.pdf(["Made for garden ponds.", terms, "Write to us."])
    settled(client, client.add_document(base, "manual.pdf", data))
    address, source = cite(server, provider)

    page = visit(server, address, viewport=PHONE)
    panel = open_source(page)
    marks = panel.get_by_role("group", name="Page 2").locator("mark")
    expect(marks.filter(has_text=WARRANTY)).to_be_in_viewport()
    assert re.findall(r"\w", "".join(marks.all_text_contents())) == re.findall(r"\w", source.text)
    check_accessible(page)

    button(panel, "Next page").click()
    expect(panel.get_by_role("group", name="Page 3")).to_have_text("Write to us.")
    expect(panel.locator("mark")).to_have_count(0)
    panel.get_by_role("textbox", name="Page").fill("1")
    expect(panel.get_by_role("group", name="Page 1")).to_have_text("Made for garden ponds.")
    button(panel, "Back to the passage").click()
    expect(marks.first).to_be_visible()

    panel.get_by_role("tab", name="Text").click()
    expect(panel.locator("mark")).to_have_text(source.text)
    with page.expect_download() as download:
        panel.get_by_role("link", name="Download").click()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == ("manual.pdf", data)
