"""What is looked after for as long as a desktop runs."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from turnkeep.domain.errors import TurnkeepError
from turnkeep.domain.sandbox import SandboxLimits
from turnkeep.domain.workspaces import Workspace
from turnkeep.sandbox.desktop import states
from turnkeep.sandbox.desktop.desktop import Desktop
from turnkeep.sandbox.desktop.reach import Standing
from turnkeep.sandbox.paths import PathError
from turnkeep.sandbox.walking import why_full
from turnkeep.store import bell
from turnkeep.store.journal import Change

_TELLING = ("gate.closed", "session.updated")
# For what changes no session, such as its owner's role.
_LOOK_SECONDS = 30
_RETRY_SECONDS = 1
_MEASURE_SECONDS = 30


def may_concern_a_desktop(change: Change) -> bool:
    """Taking over and handing back have no event of their own."""
    return not change.events or any(event.type in _TELLING for event in change.events)


async def follow(desktop: Desktop, standing: Callable[[], Awaitable[Standing]]) -> None:
    """Any door can hand the browser back, or take a host's approval away, and none of them knows of desktops."""
    while True:
        ring = desktop.bell.listen()
        try:
            now = await standing()
            desktop.keep_to(now.approved)
            if now.taken_over != desktop.is_lent:
                async with desktop.alone():
                    await desktop.lend((await standing()).taken_over)
        except TurnkeepError:
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            await bell.wait(ring, _LOOK_SECONDS)


async def keep_small(desktop: Desktop, folder: Workspace, limits: SandboxLimits) -> None:
    """A site may store as much as the disk holds."""
    while True:
        await asyncio.sleep(_MEASURE_SECONDS)
        with suppress(PathError):
            if await asyncio.to_thread(why_full, folder, limits):
                cause = f"Its profile is over {limits.workspace_mb} MB. Reset the browser."
                return desktop.settle(states.failed(cause))
