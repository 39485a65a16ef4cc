"""The workspace panel, its previews and its terminal, and the library of artifacts."""

import re
import wave

from playwright.sync_api import expect

from tests.support.browser import PHONE, button, check_accessible, tapping
from tests.support.provider import Call
from tests.support.sandbox import needs_bubblewrap

ODD_NAME = "<b>50% #1?.txt"
HTML = """<!doctype html><meta http-equiv="refresh" content="0;url=/fetched">
<link rel="stylesheet" href="/fetched">
<style>h1 { color: rgb(1, 2, 3) }</style>
<h1>Report</h1><img src="/fetched" alt="Chart"><a href="/fetched">Onwards</a>
<script>document.querySelector("h1").textContent = "Ran"</script>"""
# Its font is not embedded, so its text can be read only with one of the CMaps that the server has to serve.
JAPANESE_PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>> endobj
4 0 obj <</Length 41>> stream
BT /F 20 Tf 20 50 Td <93fa967b8cea> Tj ET
endstream endobj
5 0 obj <</Type/Font/Subtype/Type0/BaseFont/Mincho/Encoding/90ms-RKSJ-H/DescendantFonts[6 0 R]>> endobj
6 0 obj <</Type/Font/Subtype/CIDFontType0/BaseFont/Mincho/FontDescriptor<</FontName/Mincho/Flags 4>>
/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>>> endobj
trailer <</Root 1 0 R>>"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle r="20" cx="20" cy="20"/></svg>'


def write(server, provider, session, path, content):
    provider.script(Call("write_file", {"path": path, "content": content}))
    provider.script("Done.")
    server.client.ask(session, "Write it").wait()


def open_panel(page, tab="Files"):
    button(page, "Workspace").click()
    panel = page.get_by_role("region", name="Workspace")
    panel.get_by_role("tab", name=tab).click()
    return panel


def entry(panel, name):
    return panel.get_by_role("treeitem", name=name)


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path().read_text()


def test_files_are_browsed_by_keys_and_each_kind_is_previewed(server, provider, visit):
    session = server.client.create_session().id
    write(server, provider, session, "src/main.py", "print('one')\n")
    folder = server.data_dir / "workspaces" / str(session)
    files = {
        ODD_NAME: b"<i>Plain</i>",
        "costs.csv": 'sep=;\r\nPart;Cost\r\n"Filter; größer";12,50\r\n'.encode("utf-16"),
        "data.bin": bytes(range(256)),
        "dot.svg": SVG.encode(),
        "long.log": "字".encode() * 500_000,
        "notes.md": b"# Plan",
        "page.html": HTML.encode(),
        "paper.pdf": JAPANESE_PDF,
        "torn.pdf": b"%PDF-1.7",
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    with wave.open(str(folder / "quiet.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16_000))

    page = visit(server, f"/chat/{session}")
    asked = []
    page.on("request", lambda sent: asked.append(sent.url))
    panel = open_panel(page)
    entry(panel, "src").wait_for()
    check_accessible(page)
    assert not any("path=src" in each for each in asked)

    for key in ("Tab", "ArrowRight"):
        page.keyboard.press(key)
    entry(panel, "main.py").wait_for()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(panel.locator("pre")).to_have_text("print('one')")
    write(server, provider, session, "src/main.py", "print('second')\n")
    expect(panel.locator("pre")).to_have_text("print('second')")
    page.keyboard.press("Enter")
    expect(entry(panel, "main.py")).to_be_focused()
    page.keyboard.press("ArrowLeft")
    expect(entry(panel, "src")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    expect(panel.get_by_role("tab", name="Files")).to_be_focused()

    def show(name):
        if button(panel, "Back").is_visible():
            button(panel, "Back").click()
        entry(panel, name).click()
        return panel

    expect(show(ODD_NAME).locator("pre")).to_have_text("<i>Plain</i>")
    assert downloaded(page, panel.get_by_role("link", name="Download")) == "<i>Plain</i>"
    expect(show("costs.csv").get_by_role("cell")).to_have_text(["Filter; größer", "12,50"])
    expect(show("data.bin")).to_contain_text("not text")
    expect(show("dot.svg").get_by_role("img", name="dot.svg")).to_have_js_property("naturalWidth", 40)
    expect(show("long.log")).to_contain_text("These are the first 200 KB")
    expect(show("notes.md").get_by_role("heading", name="Plan")).to_be_visible()
    expect(show("paper.pdf").get_by_role("group", name="Page 1")).to_have_text("日本語")
    expect(show("torn.pdf")).to_contain_text("damaged")
    expect(show("quiet.wav").locator("audio")).to_have_js_property("duration", 1)

    frame = show("page.html").frame_locator("iframe")
    frame.get_by_text("Onwards").click()
    expect(frame.get_by_role("heading", name="Report")).to_have_css("color", "rgb(1, 2, 3)")
    assert not any("fetched" in each for each in asked)

    button(panel, "Back").click()
    (folder / "src/main.py").write_text("mine")
    server.client.undo(session)
    panel.get_by_role("region", name="Your saved edits").get_by_role("button", name="src/main.py").click()
    expect(panel.locator("pre")).to_have_text("mine")


def test_artifacts_have_versions_in_the_panel_and_in_the_library(server, provider, visit):
    session = server.client.create_session(title="Planning").id
    for path, content in (
        ("plan.md", "First"),
        ("plan.md", "Second"),
        ("plan.md", "Third"),
        ("<b>.csv", "a,b"),
    ):
        write(server, provider, session, f"output/{path}", content)

    page = visit(server, f"/chat/{session}")
    page.get_by_role("article").nth(1).get_by_role("button", name=re.compile(r"^plan\.md")).click()
    content = page.get_by_role("group", name="Content")
    expect(content).to_have_text("Second")
    page.get_by_label("Version").select_option(label="Version 1")
    expect(content).to_have_text("First")
    button(page, "More for this artifact").click()
    page.get_by_role("menuitem", name="Delete this version").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_label("Version", exact=True).get_by_role("option")).to_have_text(
        ["Version 3", "Version 2"]
    )
    expect(page.get_by_text("That version is deleted. This is version 3.")).to_be_visible()

    page.get_by_role("link", name="Artifacts").click()
    page.set_viewport_size(PHONE)
    rows = page.get_by_role("list", name="Artifacts").get_by_role("listitem")
    expect(rows).to_contain_text(["<b>.csv", "Planning"])
    check_accessible(page)
    page.get_by_label("Type").select_option("csv")
    expect(rows).to_have_count(1)
    button(page, "Delete <b>.csv").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_text("No artifact matches")).to_be_visible()

    page.get_by_label("Type").select_option("")
    page.get_by_label("Search by name").fill("pla")
    assert downloaded(page, page.get_by_role("link", name="Download plan.md")) == "Third"
    button(page, "plan.md").click()
    expect(content).to_have_text("Third")
    page.get_by_role("link", name="Open the chat").click()
    page.wait_for_url(f"**/chat/{session}")
    assert [each.version for each in server.client.list_artifacts(all_versions=True).items] == [3, 2]


@needs_bubblewrap
def test_the_terminal_is_resized_mended_left_and_ended(server, visit):
    sockets = []
    page = visit(server, f"/chat/{server.client.create_session().id}", prepare=tapping("/terminal", sockets))
    panel = open_panel(page, "Terminal")
    screen = panel.locator(".xterm-rows")
    connected = panel.get_by_text("Shift-Esc leaves")

    def run(command):
        connected.wait_for()
        page.keyboard.insert_text(command)
        page.keyboard.press("Enter")

    run(r"kept=$((6*7)); touch made; was=$(stty size); printf '\e[38;2;0;0;200m%s\e[0m\n' col$kept")
    expect(screen.get_by_text("col42")).to_have_css("color", "rgb(0, 0, 200)")
    light = screen.evaluate("rows => getComputedStyle(rows).color")
    page.emulate_media(color_scheme="dark")
    expect(screen).not_to_have_css("color", light)
    check_accessible(page)

    page.set_viewport_size({"width": 1280, "height": 600})
    run('while [ "$(stty size)" = "$was" ]; do sleep 0.05; done; echo resized$kept')
    expect(screen).to_contain_text("resized42")

    for end in sockets[0]:
        end.close()
    panel.get_by_text("Reconnecting").wait_for()
    run("echo again$kept")
    expect(screen).to_contain_text("again42")
    expect(screen.get_by_text("col42")).to_have_count(1)

    run("exit 3")
    expect(panel).to_contain_text("The shell has exited with code 3.")
    button(panel, "Start a new shell").click()
    run("echo new${kept}shell")
    expect(screen).to_contain_text("newshell")
    page.keyboard.press("Shift+Escape")
    page.keyboard.press("Tab")
    expect(panel.get_by_label("Screen reader mode")).to_be_focused()

    panel.get_by_role("tab", name="Files").click()
    expect(entry(panel, "made")).to_be_visible()
    panel.get_by_role("tab", name="Terminal").click()
    server.restart(sandbox="none")
    expect(panel).to_contain_text('There is no terminal while sandbox is "none".')
