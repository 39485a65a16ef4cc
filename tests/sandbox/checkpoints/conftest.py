"""A store, a workspace, and a folder that an ordinary user can reach."""

from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import pytest

from tests.sandbox.checkpoints.disk import write
from turnkeep.sandbox.checkpoints import Checkpoints


@pytest.fixture
def store(tmp_path):
    return Checkpoints(tmp_path / "store")


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "workspace", {})


@pytest.fixture
def save(store, root):
    """Writes these files into the workspace, and saves it."""

    def save(state=None, *, project=False):
        return store.save(write(root, state or {}), project=project, name="workspace")

    return save


@pytest.fixture
def tree_of(store, tmp_path):
    return lambda state: store.save(write(Path(mkdtemp(dir=tmp_path)), state), project=False, name="scratch")


@pytest.fixture
def state_of(store):
    def entry(node):
        if node.kind == "folder":
            return ("folder", node.mode, None)
        with store.open(node.digest) as file:
            content = file.read()
        return ("file", node.mode, content) if node.kind == "file" else ("link", None, content.decode())

    return lambda tree: {change.path: entry(change.new) for change in store.changes(None, tree)}


@pytest.fixture
def public_folder():
    with TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o777)
        yield Path(name)
