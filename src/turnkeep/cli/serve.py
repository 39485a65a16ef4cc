"""`turnkeep serve`."""

import importlib
import logging
import os
import signal
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from turnkeep.cli import collecting, options
from turnkeep.cli.signing_in import sign_in_link
from turnkeep.cli.terminal import mention_small_model, note
from turnkeep.domain.errors import SetupError
from turnkeep.domain.program import Program
from turnkeep.folder import DataFolder
from turnkeep.settings import Settings, load_settings

if TYPE_CHECKING:
    from turnkeep.embedded import Turnkeep

_OPEN_FILES = 65_536
_LONGEST_STOP_SECONDS = 4.5

logger = logging.getLogger(__name__)


def serve(
    app: Annotated[
        str | None,
        Argument(metavar="[MODULE:APP]", help="A `Turnkeep` of your own, with its agents and tools."),
    ] = None,
    data_dir: options.DataDir = None,
    host: Annotated[str | None, Option(help="The address to listen on. Loopback unless given.")] = None,
    port: Annotated[int | None, Option(help="The port to listen on. 8420 unless given.")] = None,
    model: options.Model = None,
    database_url: options.DatabaseUrl = None,
    config: options.Config = None,
    trust_local: Annotated[
        bool | None, Option("--trust-local", help="Let direct requests from this machine in with no key.")
    ] = None,
) -> None:
    """Run the server."""
    from turnkeep.operations.logs import writing_logs

    own = _load(app) if app else None
    flags = {
        "data_dir": data_dir,
        "host": host,
        "port": port,
        "model": model,
        "database_url": database_url,
        "trust_local": trust_local,
    }
    given = {name: value for name, value in flags.items() if value is not None}
    settings = (
        load_settings(config or own.config, **own.settings | given) if own else load_settings(config, **given)
    )
    _allow_many_connections()
    with writing_logs(settings):
        try:
            _run(settings, own.program if own else Program())
        except SetupError as error:
            if settings.log_format == "text":
                raise
            logger.error("%s", error)
            raise Exit(1) from None


def _run(settings: Settings, program: Program) -> None:
    from turnkeep.server import Server

    server = Server(settings, program=program)

    def stop(*_: object) -> None:
        server.stop()
        # All that was acknowledged is on disk, so nothing is worth waiting for a database that hangs.
        deadline = threading.Timer(_LONGEST_STOP_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)

    with ExitStack() as announcement:

        def on_ready(address: str) -> None:
            announcement.enter_context(DataFolder(settings.data_dir).announcing(address))
            _welcome(settings, address, server.sign_in_code)
            collecting.while_serving()

        server.run(on_ready)


def _load(address: str) -> "Turnkeep":
    """A fault inside the module is shown with its traceback."""
    from turnkeep.embedded import Turnkeep

    sys.path.insert(0, str(Path.cwd()))
    module, _, name = address.partition(":")
    try:
        found = (
            getattr(importlib.import_module(module), name or "app", None)
            if module.replace(".", "_").isidentifier() and module[0] != "."
            else None
        )
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        found = None
    if not isinstance(found, Turnkeep):
        raise SetupError(f"{address} names no Turnkeep. For `app = Turnkeep()` in shop.py, give shop:app.")
    return found


def _welcome(settings: Settings, address: str, code: str) -> None:
    # Such a log is collected and kept, so it gets no link that signs its reader in.
    if settings.log_format == "json":
        logger.info("Turnkeep is running.", extra={"fields": {"address": address, "model": settings.model}})
        return

    key = "the one that you supplied" if settings.owner_key else settings.data_dir / "owner.key"
    note(f"Turnkeep is running at {address}\n  Model: {settings.model}\n  Owner's key: {key}")
    if settings.trust_local:
        note("  Every account on this machine can act as the owner without it (--trust-local).")
    mention_small_model(settings)
    note(f"\nOpen it in your browser: {sign_in_link(settings, address, code)}")
    note("That link signs you in once; `turnkeep link` prints another. For a terminal, run: turnkeep chat")


def _allow_many_connections() -> None:
    """A stream takes two sockets, and the usual limit on open files is 256 or 1,024."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
