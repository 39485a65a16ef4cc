"""The one place that wires Turnkeep together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from fastapi import APIRouter, FastAPI

from turnkeep import api
from turnkeep.access.keys import Keys
from turnkeep.access.owner import ensure_owner, find_owner
from turnkeep.domain.errors import SetupError, UnavailableError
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
from turnkeep.engine.hooks import Hooks
from turnkeep.engine.review import Review
from turnkeep.engine.sending import Sender
from turnkeep.engine.sessions import Sessions
from turnkeep.engine.titles import Titles
from turnkeep.engine.turns import Turns
from turnkeep.folder import DataFolder
from turnkeep.models.catalog import Models
from turnkeep.models.contract import ModelError
from turnkeep.settings import Settings
from turnkeep.store.database import Database, open_database

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class App:
    http: FastAPI
    feed: Feed
    database: Database


@asynccontextmanager
async def open_app(
    settings: Settings, environ: Mapping[str, str], *, guest_key: str | None = None
) -> AsyncIterator[App]:
    """Run Turnkeep for the length of a `with` block, with no socket of its own.

    With a `guest_key` it stands in for a server, for one terminal command. That key is the owner's for as long
    as it runs. It changes no stored key. Of the turns that a server left, it takes up only those that the command
    follows: the others were meant for the server's model and credentials, not for this shell's.
    """
    async with AsyncExitStack() as stack:
        models = Models(settings, environ)
        database = await stack.enter_async_context(open_database(settings, serving=True))
        stack.push_async_callback(models.close)

        feed, beat, folder = Feed(), Beat(database), DataFolder(settings.data_dir)
        database.listen(feed.publish)
        stack.callback(asyncio.create_task(beat.run()).cancel)

        hooks = await asyncio.to_thread(Hooks, database, settings.hooks)
        compactor, review = Compactor(database, hooks), Review(hooks)
        contexts = Contexts(database, models, hooks, compactor)
        titles = Titles(database, contexts)
        stack.push_async_callback(titles.close)
        if settings.auto_titles:
            database.listen(titles.on_change)

        advance = Advance(database, Answerer(database, models, beat, compactor, review))
        dispatcher = Dispatcher(
            database, advance, lambda attempt: not guest_key or feed.is_watched(attempt.session_id)
        )
        try:
            supplied_key = settings.owner_key.get_secret_value().strip() if settings.owner_key else None
            owner = await (
                find_owner(database) if guest_key else ensure_owner(database, folder, supplied_key)
            )
            await stack.enter_async_context(dispatcher.running())
        except UnavailableError as error:
            raise SetupError(error.message) from None
        if guest_key is None:
            stack.callback(asyncio.create_task(_warm_up(models)).cancel)

        sessions, sender = Sessions(database, feed, models, hooks), Sender(database, feed, models, hooks)
        turns, finder, agents = (
            Turns(database, feed, hooks, review),
            Finder(database),
            Agents(database, models),
        )
        stall_timeout = settings.stream_stall_timeout
        routers: list[APIRouter] = [
            api.sending.routes(sender, stall_timeout=stall_timeout),
            api.turns.routes(turns, stall_timeout=stall_timeout),
            api.finding.routes(finder),
            api.sessions.routes(sessions, stall_timeout=stall_timeout),
            api.context.routes(contexts, titles),
            api.archives.routes(Archives(database, sessions, agents, models, hooks)),
            api.commands.routes(Commands(sessions, sender, turns, contexts, finder, agents)),
            api.agents.routes(agents),
        ]
        keys = Keys(database, {guest_key: owner} if guest_key else {})
        local_caller = owner if settings.trust_local and guest_key is None else None
        yield App(
            api.build_application(routers, api.health.routes(database.check), keys, local_caller),
            feed,
            database,
        )


async def _warm_up(models: Models) -> None:
    """Have the default model ready by the time of the first prompt."""
    try:
        await models.get(models.default)
    except ModelError as error:
        logger.warning("The default model is not ready. %s", error.message)
