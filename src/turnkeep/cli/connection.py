"""Finds the server that a terminal command should talk to, or stands in for one as long as the command lasts."""

import logging
import secrets
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial

from pydantic import SecretStr

from turnkeep.cli.terminal import mention_small_model, note, show_logs
from turnkeep.client import Client
from turnkeep.domain.errors import AlreadyServedError, SetupError
from turnkeep.folder import DataFolder
from turnkeep.settings import Settings


@contextmanager
def connect(settings: Settings, *, lasting: bool = False, uses_model: bool = True) -> Iterator[Client]:
    """A `lasting` command that has to run the engine lets other commands use it meanwhile."""
    with ExitStack() as stack:
        stand_in = partial(_own_server, settings, lasting, uses_model)
        # The owner's key is for this machine's server, and goes to no other.
        address, key = (settings.url, None) if settings.url else _local_server(settings, stack, stand_in)
        yield stack.enter_context(Client(address, _plain(settings.api_key) or key))


def _plain(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value().strip() if secret else None


def _local_server(
    settings: Settings, stack: ExitStack, stand_in: Callable[[], AbstractContextManager[tuple[str, str]]]
) -> tuple[str, str | None]:
    """Another command may be running the engine just now. It ends soon, or announces its address."""
    folder = DataFolder(settings.data_dir)
    told = False
    while not (address := folder.address()):
        try:
            return stack.enter_context(stand_in())
        except AlreadyServedError as error:
            if settings.database_url:
                raise SetupError(f"{error} Or set TURNKEEP_URL and TURNKEEP_API_KEY to use it.") from None
            if not told:
                note(f"Waiting for another command that is using {settings.data_dir}.")
                told = True
            time.sleep(0.2)
    return address, folder.guest_key() or _plain(settings.owner_key) or folder.owner_key()


@contextmanager
def _own_server(settings: Settings, lasting: bool, uses_model: bool) -> Iterator[tuple[str, str]]:
    from turnkeep.server import Server

    show_logs(logging.ERROR)
    key = secrets.token_urlsafe(32)
    # A short command would be gone before the model had written a title.
    changes = {"host": "127.0.0.1", "port": 0, "auto_titles": settings.auto_titles and lasting}
    server = Server(settings.model_copy(update=changes), guest_key=key)
    ready: Future[str] = Future()

    def run() -> None:
        try:
            server.run(ready.set_result)
        except Exception as error:
            if ready.done():
                raise
            ready.set_exception(error)

    with ExitStack() as stack:
        thread = threading.Thread(target=run, name="server")
        thread.start()
        stack.callback(thread.join)
        stack.callback(server.stop)

        address = ready.result()
        _leave_cleanly_on_signals()
        if uses_model:
            mention_small_model(settings)
        if lasting:
            stack.enter_context(DataFolder(settings.data_dir).announcing(address, key))
        yield address, key


def _leave_cleanly_on_signals() -> None:
    """A closed terminal is no crash: the engine gets to put its turns down."""
    for name in ("SIGTERM", "SIGHUP"):
        if number := getattr(signal, name, None):
            signal.signal(number, lambda caught, _: sys.exit(128 + caught))
