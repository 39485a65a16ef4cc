"""The one place that wires Turnkeep together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from fastapi import FastAPI

from turnkeep.access.keys import Keys
from turnkeep.access.owner import ensure_owner
from turnkeep.api import health, sessions, turns
from turnkeep.api.application import build_application
from turnkeep.domain.errors import SetupError, UnavailableError
from turnkeep.engine.advance import Advance
from turnkeep.engine.beat import Beat
from turnkeep.engine.dispatch import Dispatcher
from turnkeep.engine.feed import Feed
from turnkeep.engine.sessions import Sessions
from turnkeep.engine.turns import Turns
from turnkeep.folder import DataFolder
from turnkeep.models.catalog import Models
from turnkeep.models.contract import ModelError
from turnkeep.settings import Settings
from turnkeep.store.database import open_database

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class App:
    http: FastAPI
    feed: Feed


@asynccontextmanager
async def open_app(settings: Settings, environ: Mapping[str, str]) -> AsyncIterator[App]:
    """Run Turnkeep for the length of a `with` block, with no socket of its own."""
    async with AsyncExitStack() as stack:
        models = Models(settings, environ)
        database = await stack.enter_async_context(open_database(settings, serving=True))
        stack.push_async_callback(models.close)

        feed = Feed()
        database.listen(feed.publish)
        beat = Beat(database)
        stack.callback(asyncio.create_task(beat.run()).cancel)
        try:
            supplied_key = settings.owner_key.get_secret_value().strip() if settings.owner_key else None
            owner = await ensure_owner(database, DataFolder(settings.data_dir), supplied_key)
            await stack.enter_async_context(Dispatcher(database, Advance(database, models, beat)).running())
        except UnavailableError as error:
            raise SetupError(error.message) from None
        stack.callback(asyncio.create_task(_warm_up(models)).cancel)

        stall_timeout = settings.stream_stall_timeout
        routers = [
            turns.routes(Turns(database, feed, models), stall_timeout=stall_timeout),
            sessions.routes(Sessions(database, feed), stall_timeout=stall_timeout),
        ]
        local_caller = owner if settings.trust_local else None
        yield App(
            build_application(routers, health.routes(database.check), Keys(database), local_caller), feed
        )


async def _warm_up(models: Models) -> None:
    """Have the default model ready by the time of the first prompt."""
    try:
        await models.get(models.default)
    except ModelError as error:
        logger.warning("The default model is not ready. %s", error.message)
