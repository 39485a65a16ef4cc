"""A person's downloads on their way into the workspace."""

import asyncio
from types import SimpleNamespace
from uuid import uuid4

from turnkeep.domain.sandbox import SandboxLimits
from turnkeep.domain.workspaces import Grants, Workspace
from turnkeep.sandbox.desktop.messages import Downloaded
from turnkeep.sandbox.desktop.parcels import keep_downloads
from turnkeep.sandbox.waiting import end_tasks


async def test_downloads_that_wait_when_the_browser_ends_are_kept(tmp_path):
    (root := tmp_path / "workspace").mkdir()
    desktop = SimpleNamespace(folder=tmp_path, downloads=asyncio.Queue(), notice=None)
    for name in "abc":
        (parcel := tmp_path / f"parcel-{uuid4().hex}").write_text(name)
        desktop.downloads.put_nowait(Downloaded(type="downloaded", parcel=parcel.name, name=name))

    workspace = Workspace(uuid4(), root, is_project=False, grants=Grants())
    saving = asyncio.create_task(keep_downloads(desktop, workspace, SandboxLimits()))
    await asyncio.sleep(0)
    await end_tasks(saving)

    assert [(root / "downloads" / name).read_text() for name in "abc"] == ["a", "b", "c"]
