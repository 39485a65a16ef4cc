"""The one place that wires Turnkeep together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from uuid import UUID

from fastapi import FastAPI

from turnkeep import api
from turnkeep.access.keys import Keys, digest
from turnkeep.access.logins import Logins
from turnkeep.access.owner import ensure_owner, find_owner, owner_key
from turnkeep.access.tickets import Tickets
from turnkeep.access.users import Users
from turnkeep.access.vault import Vault
from turnkeep.configuration import Configuration, Rehearsal
from turnkeep.domain.identity import Caller
from turnkeep.engine.activity import Activity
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
from turnkeep.engine.timelines import Timelines
from turnkeep.engine.titles import Titles
from turnkeep.engine.tools.calling import Runner
from turnkeep.engine.tools.toolbox import Toolbox
from turnkeep.engine.turns import Turns
from turnkeep.folder import DataFolder
from turnkeep.knowledge.library import Library, open_library
from turnkeep.knowledge.scope import Scopes
from turnkeep.models.catalog import Models
from turnkeep.sandbox.artifacts import Artifacts
from turnkeep.sandbox.browsing import Browser
from turnkeep.sandbox.isolation import Isolation, Unavailable, choose_isolation
from turnkeep.sandbox.places import Places
from turnkeep.sandbox.projects import Projects
from turnkeep.sandbox.terminal import Terminals
from turnkeep.sandbox.workspaces import Workspaces
from turnkeep.settings import Settings
from turnkeep.store.database import Database, open_database
from turnkeep.tools.knowledge import knowledge_tools
from turnkeep.tools.loading import load_tools
from turnkeep.tools.mcp import McpServers
from turnkeep.tools.skills import Skills
from turnkeep.tools.workspace import workspace_tools

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class App:
    http: FastAPI
    feed: Feed
    database: Database
    sign_in_code: str
    """Signs one browser in as the owner."""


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

        # Files, documents and tools.
        places = Places(settings.data_dir)
        await asyncio.to_thread(places.prepare)
        projects = await asyncio.to_thread(Projects, database, settings.data_dir, settings.projects)
        workspaces = Workspaces(database, places, projects)
        skills = Skills(database, settings.data_dir)
        mcp_servers = McpServers(database, vault, settings.public_url or address)
        stack.push_async_callback(mcp_servers.close)
        isolation = await asyncio.to_thread(choose_isolation, settings)
        if isinstance(isolation, Unavailable):
            logger.warning("The shell tool is off. %s", isolation.reason)
        library = await stack.enter_async_context(
            open_library(
                settings, environ, database, models, hooks, vault, workspaces, is_guest=guest_key is not None
            )
        )
        toolbox = await asyncio.to_thread(_toolbox, settings, isolation, skills, mcp_servers, library)
        terminals = Terminals(isolation, settings.sandbox_limits, workspaces.open, skills.mounts)
        stack.push_async_callback(terminals.close)
        workspaces.on_erase.append(terminals.end)
        projects.on_withdraw.append(terminals.end_in)

        # The loop.
        feed, beat, gates = Feed(), Beat(database), Gates(database, vault, hooks)
        compactor, review = Compactor(database, hooks), Review(hooks)
        contexts = Contexts(database, models, hooks, compactor, toolbox)
        titles = Titles(database, contexts)
        stack.push_async_callback(titles.close)
        database.listen(feed.publish)
        if settings.auto_titles:
            database.listen(titles.on_change)

        answerer = Answerer(database, models, beat, compactor, review, toolbox, library.attachments)
        runner = Runner(database, beat, toolbox, hooks, vault, workspaces)
        advance = Advance(database, answerer, runner, library.briefer)
        in_background(beat.run())
        await stack.enter_async_context(Dispatcher(database, advance, cares_for).running())
        in_background(gates.expire(cares_for))
        in_background(workspaces.recover(thoroughly=guest_key is None))
        if guest_key is None:
            models.warm_up()

        # What callers do, and the door to it.
        sessions = Sessions(database, feed, models, hooks, workspaces)
        sender = Sender(database, feed, models, hooks, toolbox, vault, workspaces, library.attachments)
        turns = Turns(database, feed, hooks, review, vault)
        finder, agents = Finder(database), Agents(database, models, toolbox)
        keys = Keys(database, {guest_key: owner} if guest_key else {})
        logins, tickets, activity = Logins(database), Tickets(keys), Activity()
        database.listen(activity.on_change)
        rehearsal = Rehearsal(
            database, environ, lambda other: _toolbox(other, isolation, skills, mcp_servers, library)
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
            api.commands.routes(
                Commands(database, sessions, sender, turns, contexts, finder, agents, gates, workspaces)
            ),
            api.agents.routes(agents),
            api.configuration.routes(Configuration(settings, environ, models, vault, rehearsal), models),
            api.files.routes(Browser(database, places, workspaces), projects),
            api.artifacts.routes(Artifacts(database, places)),
            api.terminal.routes(terminals, tickets),
            api.sockets.routes(sessions, activity, tickets, stall_timeout=stall_timeout),
            api.timelines.routes(Timelines(database)),
            api.logins.routes(logins),
            api.users.routes(Users(database, vault)),
            api.mcp.routes(mcp_servers, gates),
            api.skills.routes(skills),
            api.knowledge.routes(library.bases, library.watches, library.search),
            api.documents.routes(library.documents, library.attachments, Scopes(database)),
            api.memory.routes(library.memories),
        ]
        local_caller = owner if settings.trust_local and guest_key is None else None
        key = await owner_key(DataFolder(settings.data_dir), _supplied_key(settings))
        yield App(
            api.build_application(routers, api.health.routes(database.check), keys, logins, local_caller),
            feed,
            database,
            logins.new_code(digest(key or "")),
        )


def _toolbox(
    settings: Settings,
    isolation: Isolation | Unavailable,
    skills: Skills,
    mcp_servers: McpServers,
    library: Library,
) -> Toolbox:
    off = {"shell": isolation.reason} if isinstance(isolation, Unavailable) else {}
    usable = None if isinstance(isolation, Unavailable) else isolation
    for_files = workspace_tools(usable, settings.sandbox_limits, skills.mounts)
    tools = load_tools(settings, [*for_files, *knowledge_tools(library.consultant, library.memories)])
    return Toolbox(tools, [skills, mcp_servers], off)


async def _owner(database: Database, settings: Settings, *, as_guest: bool) -> Caller:
    if as_guest:
        return await find_owner(database)
    return await ensure_owner(database, DataFolder(settings.data_dir), _supplied_key(settings))


def _supplied_key(settings: Settings) -> str | None:
    return settings.owner_key.get_secret_value().strip() if settings.owner_key else None
