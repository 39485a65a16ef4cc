"""Hands each route of Turnkeep's own HTTP API the services that it uses, part by part."""

from collections.abc import Iterator
from functools import partial

from fastapi import APIRouter

from turnkeep import api
from turnkeep.access.directory import Directory
from turnkeep.access.groups import Groups
from turnkeep.access.oidc import Oidc
from turnkeep.app.background import Background
from turnkeep.app.channels import Channels
from turnkeep.app.conversations import Conversations
from turnkeep.app.files import Files
from turnkeep.app.footing import Footing, Launch
from turnkeep.app.loop import Loop
from turnkeep.app.operating import Operating
from turnkeep.app.tools import Tools
from turnkeep.configuration import Configuration
from turnkeep.engine.archives.service import Archives
from turnkeep.engine.lending import Lending
from turnkeep.engine.lifecycle import stop_session
from turnkeep.engine.oversight import Oversight
from turnkeep.engine.spending.reports import UsageReports
from turnkeep.engine.turns import Turns
from turnkeep.http.credentials import Credentials
from turnkeep.knowledge.library import Library
from turnkeep.knowledge.scope import Scopes
from turnkeep.operations.checks import examine
from turnkeep.sandbox.explorer import FileExplorer

Routers = Iterator[APIRouter]


def of_conversations(
    launch: Launch, footing: Footing, talk: Conversations, loop: Loop, turnstile: api.tickets.Turnstile
) -> Routers:
    stall_timeout = launch.settings.stream_stall_timeout
    archives = Archives(footing.database, talk.sessions, talk.agents, footing.models, footing.hooks)
    actions = api.sockets.Actions(talk.sender, talk.turns, talk.gates)
    yield api.sending.routes(talk.sender, stall_timeout=stall_timeout)
    yield api.turns.routes(talk.turns, stall_timeout=stall_timeout)
    yield api.finding.routes(talk.finder)
    yield api.sessions.routes(talk.sessions, stall_timeout=stall_timeout)
    yield api.gates.routes(talk.gates)
    yield api.context.routes(talk.contexts, talk.titles)
    yield api.archives.routes(archives)
    yield api.agents.routes(talk.agents, loop.remote_agents)
    yield api.sockets.routes(talk.sessions, actions, talk.activity, turnstile, stall_timeout=stall_timeout)
    yield api.timelines.routes(talk.timelines)


def of_files(footing: Footing, files: Files) -> Routers:
    yield api.files.routes(FileExplorer(footing.database, files.places, files.workspaces), files.projects)
    yield api.artifacts.routes(files.artifacts)


def of_tools(tools: Tools, talk: Conversations, turnstile: api.tickets.Turnstile) -> Routers:
    yield api.terminal.routes(tools.terminals, turnstile)
    yield api.desktop.routes(tools.desktops, turnstile)
    yield api.mcp.routes(tools.mcp_servers, talk.gates)
    yield api.skills.routes(tools.skills)


def of_people(launch: Launch, footing: Footing, credentials: Credentials, turns: Turns) -> Routers:
    settings, database = launch.settings, footing.database
    lending, directory = Lending(database), Directory(database, credentials.logins.passwords, stop_session)
    yield api.logins.routes(credentials, Oidc(database, settings.sign_in.oidc), settings.public_url)
    yield api.keys.routes(credentials.keys, lending)
    yield api.sharing.routes(lending, Groups(database), directory)
    yield api.administration.routes(directory, Oversight(database, turns))
    yield api.users.routes(footing.users)
    yield api.usage.routes(UsageReports(database, footing.allowances, footing.meter))


def of_library(footing: Footing, library: Library) -> Routers:
    yield api.knowledge.routes(library.bases, library.watches, library.search)
    yield api.documents.routes(library.documents, library.attachments, Scopes(footing.database))
    yield api.memory.routes(library.memories)


def of_background(background: Background) -> Routers:
    yield api.routines.routes(background.routines, background.jobs)
    yield api.jobs.routes(background.jobs)
    yield api.workflows.routes(background.workflows)
    yield api.inbox.routes(background.inbox)


def of_channels(channels: Channels) -> Routers:
    yield api.commands.routes(channels.commands)
    yield api.channels.routes(channels.bots, channels.pairings, channels.failures)


def of_operating(
    launch: Launch, footing: Footing, configuration: Configuration, operating: Operating
) -> Routers:
    checks = partial(examine, launch.settings, launch.environ, footing.models)
    yield api.configuration.routes(configuration, footing.models)
    yield api.operations.routes(checks, operating.metrics, operating.eraser)
