"""A start pays in time and memory for every library that it loads, so each is named here."""

import re
import sys
from importlib.util import find_spec

from tests.support.servers import ServerProcess

# Any other is imported where it is first used, on a thread.
NEEDED = """
    aiohappyeyeballs aiohttp aiosignal annotated_doc annotated_types anyio attr click cronsim cryptography
    dotenv fastapi filelock frozenlist genai_prices httptools httpx2 idna msgspec multidict opentelemetry
    pathspec platformdirs propcache pydantic pydantic_core pydantic_settings python_multipart regex
    shellingham sniffio sqlalchemy starlette Stemmer turnkeep typer typing_extensions typing_inspection
    uvicorn uvloop websockets yarl
"""


def test_a_later_start_and_its_first_turn_load_only_what_they_need(tmp_path, provider, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    with ServerProcess(tmp_path / "data", provider) as process:
        client = process.start().client
        assert client.ask(client.create_session().id, "Hi").wait().status == "completed"

    modules = set(re.findall(r"^import time:.*\| +([\w.]+)$", process.log, re.MULTILINE))
    assert "turnkeep.app" in modules
    assert not modules & {"turnkeep.client", "turnkeep.cluster", "turnkeep.protocols"}

    # The log also names what a library looked for and did not find.
    named = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"sitecustomize"}
    assert {name for name in named if name[0] != "_" and find_spec(name)} - set(NEEDED.split()) == set()
