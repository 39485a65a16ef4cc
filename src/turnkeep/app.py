"""The one place that wires Turnkeep together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from uuid import UUID

from fastapi import FastAPI

from turnkeep import api
from turnkeep.access.keys import Keys
from turnkeep.access.owner import ensure_owner, find_owner
from turnkeep.access.users import Users
from turnkeep.access.vault import Vault
from turnkeep.domain.identity import Caller
from turnkeep.engine.advance import Advance
from turnkeep.engine.agents import Agents
from turnkeep.engine.answering import Answerer
from turnkeep.engine.archives.service import Archives
from turnkeep.engine.beat import Beat
from turnkeep.engine.commands import Commands
from turnkeep.engine.context.compaction import Compactor
from turnkeep.engine.context.service import Contexts
from turnkeep.engine.dispatch import Dispatcher
from turnkeep.engine.feed import Feed
from turnkeep.engine.finding import Finder
from turnkeep.engine.gates import Gates
from turnkeep.engine.hooks import Hooks
from turnkeep.engine.review import Review
from turnkeep.engine.sending import Sender
from turnkeep.engine.sessions import Sessions
from turnkeep.engine.titles import Titles
from turnkeep.engine.tools.calling import Runner
from turnkeep.engine.tools.toolbox import Toolbox
from turnkeep.engine.turns import Turns
from turnkeep.folder import DataFolder
from turnkeep.models.catalog import Models
from turnkeep.models.contract import ModelError
from turnkeep.settings import Settings
from turnkeep.store.database import Database, open_database
from turnkeep.tools.loading import load_tools
from turnkeep.tools.mcp import McpServers
from turnkeep.tools.skills import Skills

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class App:
    http: FastAPI
    feed: Feed
    database: Database


@asynccontextmanager
async def open_app(
    settings: Settings, environ: Mapping[str, str], address: str, *, guest_key: str | None = None
) -> AsyncIterator[App]:
    """Run Turnkeep for the length of a `with` block, with no socket of its own.

    With a `guest_key` it stands in for a server, for one terminal command. That key is the owner's for as long
    as it runs. It changes no stored key. Of the turns that a server left, it takes up only those that the command
    follows: the others were meant for the server's model and credentials, not for this shell's.
    """
    async with AsyncExitStack() as stack:

        def in_background(work: Coroutine[None, None, None]) -> None:
            stack.callback(asyncio.create_task(work).cancel)

        def cares_for(session_id: UUID) -> bool:
            return guest_key is None or feed.is_watched(session_id)

        # What everything stands on.
        models = Models(settings, environ)
        database = await stack.enter_async_context(open_database(settings, serving=True))
        stack.push_async_callback(models.close)
        owner = await _owner(database, settings, as_guest=guest_key is not None)
        vault = await asyncio.to_thread(Vault, settings, environ)
        hooks = await asyncio.to_thread(Hooks, database, settings.hooks)

        # Tools.
        mcp_servers, skills = McpServers(database, vault, settings.public_url or address), Skills(database)
        stack.push_async_callback(mcp_servers.close)
        toolbox = Toolbox(await asyncio.to_thread(load_tools, settings), [skills, mcp_servers])

        # The loop.
        feed, beat, gates = Feed(), Beat(database), Gates(database, vault)
        compactor, review = Compactor(database, hooks), Review(hooks)
        contexts = Contexts(database, models, hooks, compactor, toolbox)
        titles = Titles(database, contexts)
        stack.push_async_callback(titles.close)
        database.listen(feed.publish)
        if settings.auto_titles:
            database.listen(titles.on_change)

        answerer = Answerer(database, models, beat, compactor, review, toolbox)
        advance = Advance(database, answerer, Runner(database, beat, toolbox, hooks, vault))
        in_background(beat.run())
        await stack.enter_async_context(Dispatcher(database, advance, cares_for).running())
        in_background(gates.expire(cares_for))
        if guest_key is None:
            in_background(_warm_up(models))

        # What callers do, and the door to it.
        sessions, sender = (
            Sessions(database, feed, models, hooks),
            Sender(database, feed, models, hooks, toolbox, vault),
        )
        turns, finder, agents = (
            Turns(database, feed, hooks, review),
            Finder(database),
            Agents(database, models, toolbox),
        )
        stall_timeout = settings.stream_stall_timeout
        routers = [
            api.sending.routes(sender, stall_timeout=stall_timeout),
            api.turns.routes(turns, stall_timeout=stall_timeout),
            api.finding.routes(finder),
            api.sessions.routes(sessions, stall_timeout=stall_timeout),
            api.gates.routes(gates),
            api.context.routes(contexts, titles),
            api.archives.routes(Archives(database, sessions, agents, models, hooks)),
            api.commands.routes(Commands(sessions, sender, turns, contexts, finder, agents, gates)),
            api.agents.routes(agents),
            api.users.routes(Users(database, vault)),
            api.mcp.routes(mcp_servers, gates),
            api.skills.routes(skills),
        ]
        keys = Keys(database, {guest_key: owner} if guest_key else {})
        local_caller = owner if settings.trust_local and guest_key is None else None
        yield App(
            api.build_application(routers, api.health.routes(database.check), keys, local_caller),
            feed,
            database,
        )


async def _owner(database: Database, settings: Settings, *, as_guest: bool) -> Caller:
    if as_guest:
        return await find_owner(database)
    supplied_key = settings.owner_key.get_secret_value().strip() if settings.owner_key else None
    return await ensure_owner(database, DataFolder(settings.data_dir), supplied_key)


async def _warm_up(models: Models) -> None:
    """Have the default model ready by the time of the first prompt."""
    try:
        await models.get(models.default)
    except ModelError as error:
        logger.warning("The default model is not ready. %s", error.message)
