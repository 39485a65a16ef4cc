import os
import shutil
import stat

import pytest

from tests.support.provider import Call
from tests.support.reading import call_once


@pytest.fixture(autouse=True)
def _needs_the_sandbox():
    if not shutil.which("bwrap"):
        pytest.skip("Needs the package bubblewrap.")


@pytest.fixture
def run(provider):
    """Have the agent run commands in one turn, approving each, and return that turn."""

    def run(client, session, *commands):
        answer = call_once(
            client, session, provider, *(Call("shell", {"command": each}) for each in commands)
        )
        while answer.turn.status == "waiting":
            client.answer_gate(answer.gates[0].id, "approve")
            answer.wait()
        return answer.turn

    return run


@pytest.fixture
def tree():
    """A folder as a value: each path with its kind, mode and content."""

    def describe(path):
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return "link", os.readlink(path)  # noqa: PTH115 - a Path would tidy the target
        return stat.filemode(mode), path.read_bytes() if stat.S_ISREG(mode) else None

    return lambda root: {str(path.relative_to(root)): describe(path) for path in root.rglob("*")}
