"""Finds the server that a terminal command should talk to, or runs one for as long as the command lasts."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager

from turnkeep.cli.terminal import mention_small_model, note, show_logs
from turnkeep.client import Client
from turnkeep.domain.errors import AlreadyServedError, SetupError
from turnkeep.folder import DataFolder
from turnkeep.settings import Settings


@contextmanager
def connect(settings: Settings) -> Iterator[Client]:
    with ExitStack() as stack:
        address = settings.url or _local_address(settings, stack)
        yield stack.enter_context(Client(address, _key(settings)))


def _key(settings: Settings) -> str | None:
    if settings.api_key:
        return settings.api_key.get_secret_value().strip()
    # The owner's key is for this machine's server, and goes to no other.
    if settings.url:
        return None
    if settings.owner_key:
        return settings.owner_key.get_secret_value().strip()
    return DataFolder(settings.data_dir).owner_key()


def _local_address(settings: Settings, stack: ExitStack) -> str:
    """Another command may be running the engine just now. It ends soon, or announces a server."""
    told = False
    while not (address := DataFolder(settings.data_dir).address()):
        try:
            return stack.enter_context(_own_server(settings))
        except AlreadyServedError as error:
            if settings.database_url:
                raise SetupError(f"{error} Or set TURNKEEP_URL and TURNKEEP_API_KEY to use it.") from None
            if not told:
                note(f"Waiting for another command that is using {settings.data_dir}.")
                told = True
            time.sleep(0.2)
    return address


@contextmanager
def _own_server(settings: Settings) -> Iterator[str]:
    from turnkeep.server import Server

    show_logs(logging.ERROR)
    server = Server(settings.model_copy(update={"host": "127.0.0.1", "port": 0, "trust_local": False}))
    ready: Future[str] = Future()

    def run() -> None:
        try:
            server.run(ready.set_result)
        except Exception as error:
            if ready.done():
                raise
            ready.set_exception(error)

    thread = threading.Thread(target=run, name="server")
    thread.start()
    try:
        address = ready.result()
        mention_small_model(settings)
        yield address
    finally:
        server.stop()
        thread.join()
