"""Brings what the driver leaves in its folder into the workspace, to which the browser itself cannot write."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pydantic_core import PydanticCustomError

from turnkeep.domain.attachments import base_name
from turnkeep.domain.sandbox import SandboxLimits
from turnkeep.domain.workspaces import Grants, Workspace
from turnkeep.sandbox import paths
from turnkeep.sandbox.desktop.desktop import Desktop
from turnkeep.sandbox.desktop.folder import take_parcel
from turnkeep.sandbox.desktop.messages import Downloaded
from turnkeep.sandbox.waiting import to_the_end
from turnkeep.sandbox.walking import why_full


def download_path(suggested: str) -> str:
    with suppress(PydanticCustomError):
        return f"downloads/{base_name(suggested)}"
    return "downloads/download"


def keep(
    desktop: Desktop,
    workspace: Workspace,
    limits: SandboxLimits,
    path: str,
    *,
    may_replace: bool,
    name: str = "parcel",
) -> str:
    """It blocks, and says what it did. A parcel that cannot be kept is dropped, with a `PathError`."""
    with take_parcel(desktop.folder, name) as parcel:
        if full := why_full(workspace, limits):
            raise paths.PathError(full)
        size = os.fstat(parcel.fileno()).st_size
        path = path if may_replace else paths.free_path(workspace, path)
        paths.write_file(workspace, path, parcel)
    return f"Saved {size:,} bytes as {path}."


async def keep_downloads(desktop: Desktop, workspace: Workspace, limits: SandboxLimits) -> None:
    """Those that a person makes, until it is cancelled. Any that wait then are still kept."""
    # A project's private names are kept from the agent, not from its owner.
    save = partial(_keep_download, desktop, replace(workspace, grants=Grants(reveal=["*"])), limits)
    try:
        while True:
            await save(await desktop.downloads.get())
    finally:
        while not desktop.downloads.empty():
            await save(desktop.downloads.get_nowait())


async def _keep_download(
    desktop: Desktop, workspace: Workspace, limits: SandboxLimits, download: Downloaded
) -> None:
    path = download_path(download.name)
    try:
        await to_the_end(
            partial(keep, desktop, workspace, limits, path, may_replace=False, name=download.parcel)
        )
    except (paths.PathError, OSError) as error:
        cause = f"{error.strerror}." if isinstance(error, OSError) else error
        desktop.notice = f"{path} was not saved. {cause}"
    else:
        desktop.notice = None
