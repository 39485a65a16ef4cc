"""The knowledge page and the memory page."""

import re

from playwright.sync_api import expect

from tests.support import documents
from tests.support.aides import Aides
from tests.support.browser import PHONE, button, check_accessible, come_back, converse, session_of, turns
from tests.support.knowledge import service, shelve
from tests.support.provider import Hold, Refuse
from tests.support.servers import eventually
from tests.web import forms
from tests.web.forms import agree
from turnkeep.domain.formats import DOCUMENTS
from turnkeep.scanning import scan


def rows(page, name="Documents"):
    return forms.rows(page, name)


def choose(page, menu, item):
    button(page, menu).click()
    page.get_by_role("menuitem", name=item).click()


def pick(page, name, files):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files(files)


def drop(page, *paths):
    """As the desktop does it, which alone can drop a folder."""
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(each) for each in paths], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 700, "y": 400, "data": data})


def test_a_base_is_made_filled_filed_searched_asked_and_deleted(server, provider, visit, tmp_path):
    page = visit(server, "/knowledge")
    button(page, "New base").click()
    page.get_by_label("Name").fill("<b>Manuals</b>")
    agree(page, "Create")
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>Manuals</b>")

    (tmp_path / "<img src=x>.md").write_text("The warranty of the Orion pump lasts 42 months.")
    (tmp_path / "locked.pdf").write_bytes(documents.pdf(["Secret"], owner_password="a", user_password="b"))
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(65 * 2**20)
    held = []
    page.route("**/documents", lambda route: held.append(route), times=1)
    pick(page, "Add files", [tmp_path / name for name in ("<img src=x>.md", "locked.pdf", "huge.txt")])
    expect(page.get_by_role("progressbar", name="Uploading")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("huge.txt: A file may be at most 64 MiB.")
    held[0].abort()
    button(page, "Try again").click()
    expect(rows(page).filter(has_text="locked.pdf")).to_contain_text("password")
    expect(rows(page)).to_have_count(2)
    check_accessible(page)
    button(page, "Dismiss").click()
    with page.expect_response("**/retry") as retried:
        button(page, "Retry locked.pdf").click()
    assert retried.value.json()["status"] == "pending"

    button(page, "Paste text").click()
    page.get_by_label("Title", exact=True).fill("Leave")
    page.get_by_label("Text", exact=True).fill("Thirty days a year.")
    agree(page, "Add")
    expect(rows(page).first).to_contain_text("Leave")

    choose(page, "More for Leave", "Folder and tags")
    page.get_by_label("Tags", exact=True).fill("HR, rules")
    page.get_by_label("Folder", exact=True).fill("../People")
    button(page, "Save").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("no ..")
    page.get_by_label("Folder", exact=True).fill("People")
    agree(page, "Save")
    page.get_by_label("With the tag").select_option("hr")
    expect(rows(page)).to_have_text([re.compile("Leave.*People.*hr.*rules")])
    page.get_by_label("In the folder").select_option("People")
    button(page, "Delete this folder").click()
    agree(page, "Delete")
    button(page, "Clear the filters").click()
    expect(rows(page)).to_have_count(2)

    page.get_by_role("tab", name="Search").click()
    page.get_by_label("Search this base").fill("warranty (pump")
    expect(rows(page, "Passages").locator("mark")).to_have_text(["warranty", "pump"])
    button(page, "<img src=x>.md").click()
    expect(page.get_by_role("dialog").locator("mark")).to_contain_text("lasts 42 months")
    page.keyboard.press("Escape")

    button(page, "Ask").click()
    assert server.client.get_session(session_of(page)).agent == "quick"
    expect(page.get_by_role("main")).to_contain_text("<b>Manuals</b>")
    provider.script("42 months [1].")
    converse(page, "How long is the warranty?")
    expect(turns(page).get_by_role("button", name="Source 1: <img src=x>.md")).to_be_visible()

    page.go_back()
    choose(page, "More for this base", "Delete the base")
    agree(page, "Delete")
    expect(page.get_by_text("Get answers from your documents")).to_be_visible()
    assert server.client.list_knowledge_bases().total == 0


def test_a_folder_gives_what_the_command_takes_and_many_are_deleted_at_once(server, visit, tmp_path):
    folder = tmp_path / "handbook"
    unwanted = [".env", "id_rsa.txt", "~$a.docx", "logo.png", "server.pem", ".git/a.md", "node_modules/a.md"]
    for name in [*(f"kinds/a{ending}" for ending in DOCUMENTS), "top.md", *unwanted]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"About {name}")
    wanted = {str(each.relative_to(tmp_path)) for each in scan(folder).files}

    client = server.client
    base = client.create_knowledge_base("Handbook").id
    page = visit(server, f"/knowledge/{base}")
    for add in (lambda: pick(page, "Add a folder", folder), lambda: drop(page, folder)):
        add()
        expect(page.get_by_text("Left out of the folder: 7 items")).to_be_visible()
        expect(page.get_by_role("progressbar", name="Uploading")).to_have_count(0)
        assert {f"{each.folder}/{each.title}" for each in client.list_documents(base).items} == wanted
        button(page, "Dismiss").click()

    for number in range(52):
        client.add_text(base, f"Note {number}", folder="notes")
    come_back(page)
    page.get_by_label("In the folder").select_option("notes")
    expect(page.get_by_text("50 of 52")).to_be_visible()
    expect(rows(page).first).to_contain_text("Note 51")
    button(page, "Older").click()
    expect(rows(page)).to_contain_text(["Note 1", "Note 0"])
    page.get_by_role("checkbox", name="Select", exact=True).check()
    button(page, "Select all 52").click()
    expect(page.get_by_text("52 selected")).to_be_visible()
    button(page, "Delete the selected").click()
    agree(page, "Delete")
    expect(page.get_by_text("No document matches")).to_be_visible()
    assert client.list_documents(base).total == len(wanted)


def test_a_watch_and_the_embedder_tell_their_trouble_and_a_reader_changes_nothing(server, visit, tmp_path):
    folder = tmp_path / "rules"
    folder.mkdir()
    (folder / "leave.md").write_text("Thirty days a year.")
    with Aides() as aides:
        aides.always["embeddings"] = hold = Hold()
        client = server.restart(knowledge={"watch_interval": 0.1, **service(aides, "embedder")}).client
        base = client.create_knowledge_base("Rules").id
        client.add_text(base, "Be kind.")
        assert hold.reached.wait(60)

        page = visit(server, f"/knowledge/{base}")
        expect(page.get_by_role("progressbar", name="Indexing")).to_be_visible()
        expect(rows(page)).to_contain_text("Indexing")
        hold.release()
        expect(page.get_by_text("Indexing", exact=True).filter(visible=True)).to_have_count(0)

        aides.always["embeddings"] = Refuse(401, "The key has expired.")
        shelve(client, base, "Be on time.")
        come_back(page)
        expect(page.get_by_text("The embedder is out of reach.")).to_be_visible()
        page.get_by_role("tab", name="Watched folders").click()
        button(page, "Watch a folder").click()
        page.get_by_label("Path on the server").fill(str(folder))
        agree(page, "Watch")
        expect(rows(page, "Watched folders")).to_contain_text("Watching")
        eventually(lambda: client.list_documents(base).total == 3)

        folder.rename(tmp_path / "away")
        eventually(lambda: client.list_watches(base).items[0].paused)
        choose(page, "More for this base", "Rename")
        page.get_by_label("Name", exact=True).fill("House rules")
        agree(page, "Save")
        button(page, "Share").click()
        page.get_by_label("With", exact=True).select_option("Everyone in your tenant")
        button(page.get_by_role("dialog"), "Share").click()
        expect(rows(page, "Shared with")).to_have_count(1)
        agree(page, "Done")
        expect(rows(page, "Watched folders")).to_contain_text(client.list_watches(base).items[0].paused)
        button(page, f"Stop watching {folder}").click()
        agree(page, "Stop watching")
        expect(page.get_by_text("Keep this base in step")).to_be_visible()

        reader = visit(server, "/knowledge", key=server.new_key("reader"), viewport=PHONE)
        reader.get_by_role("link", name="House rules").click()
        expect(reader.get_by_text("Read-only")).to_be_visible()
        expect(rows(reader)).to_have_count(3)
        expect(reader.get_by_role("button", name=re.compile("^(Add|More for)"))).to_have_count(0)
        button(reader, "leave.md").click()
        expect(reader.get_by_role("dialog")).to_contain_text("Thirty days a year.")
        check_accessible(reader)


def test_notes_are_added_pinned_recalled_and_forgotten(server, visit):
    page = visit(server, "/memory")
    for text in ("I keep <b>bees</b>.", "I prefer metric units.", "My bicycle is green."):
        page.get_by_label("New note").fill(text)
        button(page, "Remember").click()
        expect(rows(page, "Notes").first).to_contain_text(text)
    button(rows(page, "Notes").nth(1), "Pin").click()
    expect(rows(page, "Notes").first).to_contain_text("metric")

    page.get_by_role("searchbox", name="Try a message").fill("When do bees swarm?")
    recalled = rows(page, "Recalled notes")
    expect(recalled).to_contain_text(["shares the words: bees", "It is pinned."])
    check_accessible(page)

    button(recalled.first, "Forget").click()
    agree(page, "Forget")
    expect(recalled).to_have_count(1)
    kept = [(each.text, each.pinned) for each in server.client.list_memories().items]
    assert kept == [("My bicycle is green.", False), ("I prefer metric units.", True)]
