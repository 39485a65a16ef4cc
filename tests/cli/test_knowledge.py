"""`turnkeep knowledge`, `turnkeep memory`, and asking with files."""

import pytest

from tests.support.servers import provider_environment, run_turnkeep


@pytest.fixture
def run(tmp_path, provider):
    settings = {"TURNKEEP_DATA_DIR": str(tmp_path / "data"), "TURNKEEP_KNOWLEDGE__EMBEDDER": "none"}
    environment = provider_environment(provider) | settings | {"TURNKEEP_MODEL": "openai:scripted"}
    return lambda *arguments: run_turnkeep(*arguments, env=environment)


@pytest.fixture
def papers(tmp_path):
    (tmp_path / "papers/old").mkdir(parents=True)
    (tmp_path / "papers/kettle.txt").write_text("The kettle costs 40 euros.\x1b[2J")
    (tmp_path / "papers/old/broken.pdf").write_text("junk")
    (tmp_path / "papers/program.exe").write_text("MZ")
    return tmp_path / "papers"


def test_with_no_server_a_folder_is_added_and_then_answers(run, papers, provider):
    added = run("knowledge", "add", papers, "--tag", "Shop")
    assert added.returncode == 1
    assert all(
        each in added.stderr
        for each in ("leaving out 1 file", "papers/old/broken.pdf: The file is damaged", "Added 1 document")
    )

    provider.script("40 euros [1].")
    asked = run("ask", "--agent", "quick", "What does the kettle cost?")
    assert (asked.stdout, "[1] kettle.txt" in asked.stderr) == ("40 euros [1].\n", True)


def test_documents_are_replaced_listed_searched_and_removed(announced, run, papers, terminal):
    announced.restart(knowledge={"embedder": "none"})
    terminal("knowledge", "add", papers / "kettle.txt", "--base", "Shop").shows("Indexing").shows(
        "Added 1 document"
    )
    (papers / "kettle.txt").write_text("The kettle costs 45 euros.\x1b[2J")
    run("knowledge", "add", papers, "--base", "shop")

    assert "1 ready, 1 failed" in run("knowledge", "list").stdout
    found = run("knowledge", "search", "kettle").stdout
    assert ("45 euros" in found, "40" in found.partition("kettle.txt")[2], "\x1b" in found) == (
        True,
        False,
        False,
    )

    assert "Add --yes" in run("knowledge", "remove", papers).stderr
    assert "Removed 2 documents" in run("knowledge", "remove", "papers", "--yes").stderr
    assert (papers / "kettle.txt").exists()


def test_a_file_is_attached_and_a_note_is_kept(announced, run, papers, provider):
    announced.restart(knowledge={"embedder": "none"})
    note = run("memory", "save", "I", "pay", "in", "euros").stderr.split()[-1].rstrip(".")
    assert run("ask", "--file", papers / "kettle.txt", "How many euros?").returncode == 0
    assert all(each in str(provider.requests[0]) for each in ("costs 40 euros", "I pay in euros"))

    assert "Forgot: I pay in euros" in run("memory", "forget", note).stderr
    assert "cannot be read" in run("ask", "--file", papers / "missing.txt", "Hi").stderr
