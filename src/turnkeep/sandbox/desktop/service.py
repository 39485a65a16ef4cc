"""What people and agents do with a session's desktop."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from uuid import UUID

from turnkeep.access.vault import Vault
from turnkeep.domain.desktop import DesktopStatus, hosts_in
from turnkeep.domain.gates import PAUSE, GateRequest
from turnkeep.domain.identity import Caller, Role
from turnkeep.domain.tools import GateNeededError, ToolContext
from turnkeep.engine import takeovers
from turnkeep.sandbox.desktop import reach
from turnkeep.sandbox.desktop.desktop import Desktop
from turnkeep.sandbox.desktop.reach import Standing
from turnkeep.sandbox.desktop.registry import Registry
from turnkeep.sandbox.desktop.states import NotRunningError
from turnkeep.sandbox.desktop.viewer import Viewer, viewing
from turnkeep.store.database import Database

_RUNNING = "The browser is running."


class Desktops:
    def __init__(self, registry: Registry, database: Database, vault: Vault, approvers: Role) -> None:
        self._registry = registry
        self._database = database
        self._vault = vault
        self._approvers = approvers

    async def status(self, caller: Caller, session_id: UUID) -> DesktopStatus:
        now = await self._standing(caller, session_id)
        known = {"taken_over": now.taken_over, "may_approve": now.may_approve}
        try:
            desktop = await self._registry.find(session_id)
        except NotRunningError as why:
            return DesktopStatus(state=why.state, message=why.message, blocked_hosts=[], notice=None, **known)
        blocked = reach.beyond(desktop.hosts(now.approved), desktop.wanted)
        return DesktopStatus(
            state="running", message=_RUNNING, blocked_hosts=blocked, notice=desktop.notice, **known
        )

    async def start(self, caller: Caller, session_id: UUID) -> None:
        """Returns once it is ready."""
        await self._standing(caller, session_id)
        await (await self._registry.start(caller, session_id)).ready()
        await self._lend_if_taken(caller, session_id)

    async def take_over(self, caller: Caller, session_id: UUID) -> None:
        """Returns once the action that the agent had begun is over."""
        await self.start(caller, session_id)
        await self._database.write(takeovers.take_over, caller, session_id)
        await self._lend_if_taken(caller, session_id)

    async def hand_back(self, caller: Caller, session_id: UUID) -> None:
        await self._database.write(takeovers.hand_back, self._vault, caller, session_id)

    async def allow(self, caller: Caller, session_id: UUID, hosts: Sequence[str]) -> None:
        await self._database.write(reach.approve, caller, session_id, self._approvers, hosts)

    async def reset(self, caller: Caller, session_id: UUID) -> None:
        await self._standing(caller, session_id)
        await self._registry.erase(session_id)

    @asynccontextmanager
    async def view(self, caller: Caller, session_id: UUID, *, replace: bool) -> AsyncIterator[Viewer]:
        await self._standing(caller, session_id)
        async with viewing(await self._registry.find(session_id), replace=replace) as viewer:
            yield viewer

    @asynccontextmanager
    async def drive(self, context: ToolContext, hosts: Sequence[str] = ()) -> AsyncIterator[Desktop]:
        """For a tool that needs these hosts. Before anything is done, it may turn out to need a gate."""
        assert context.workspace
        owner, session_id = context.owner, context.session_id
        now = await self._standing(owner, session_id)
        in_advance = hosts_in(context.mandate.rights.approved) if now.may_approve else []
        granted = [*context.workspace.grants.hosts, *in_advance]
        if new := reach.beyond([*granted, *now.approved], hosts):
            now.require_approver(new)
            prompt = f"May the browser reach {', '.join(new)}, for the rest of this session?"
            raise GateNeededError(GateRequest("approval", prompt, hosts=tuple(new)))

        desktop = await self._registry.start(owner, session_id)
        async with desktop.alone():
            # It may have been taken since the call began.
            now = await self._standing(owner, session_id)
            await desktop.lend(now.taken_over)
            if now.taken_over:
                raise GateNeededError(PAUSE)
            desktop.granted = granted
            desktop.keep_to(now.approved)
            yield desktop

    async def _standing(self, caller: Caller, session_id: UUID) -> Standing:
        return await self._database.read(reach.standing, caller, session_id, self._approvers)

    async def _lend_if_taken(self, caller: Caller, session_id: UUID) -> None:
        if (await self._standing(caller, session_id)).taken_over:
            desktop = await self._registry.find(session_id)
            async with desktop.alone():
                await desktop.lend((await self._standing(caller, session_id)).taken_over)
