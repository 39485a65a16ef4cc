"""The worker process: it fetches a model and loads it, reports on stdout, and lives until stdin closes."""

import errno
import os
import signal
import sys
import threading
from pathlib import Path

import msgspec

from turnkeep.models.contract import ModelError
from turnkeep.models.local import progress
from turnkeep.models.local.cache import locate
from turnkeep.models.local.header import read_header
from turnkeep.models.local.llama import Llama
from turnkeep.models.local.reports import Failed, Order, Ready, Working

_STDOUT, _STDERR = 1, 2


def main() -> None:
    # A service manager signals every process at once. The server decides when its model stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_exit_with_server, daemon=True).start()

    order = msgspec.json.decode(sys.argv[1], type=Order)
    progress.watchers.append(_tell)
    try:
        llama = _load(order)
    except ModelError as error:
        _report(Failed(error.code, error.message))
        return

    _report(llama.ready)
    threading.Event().wait()


def _exit_with_server() -> None:
    """The system closes the pipe however the server ends, even by `kill -9`."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _load(order: Order) -> Llama:
    try:
        path = locate(order.name, Path(order.cache_dir))
        header = read_header(path)
    except OSError as error:
        raise _explain(error, order) from None

    _tell(Working("loading"))
    # From here on, llama.cpp's complaints go to the server, which quotes them if the load fails.
    os.dup2(_STDOUT, _STDERR)
    try:
        return Llama(path, header, order.context_window)
    except RuntimeError:
        sys.exit(1)


def _explain(error: OSError, order: Order) -> ModelError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return ModelError(
            "model_unusable", f"The disk is full. Make room in {order.cache_dir}, or set TURNKEEP_CACHE_DIR."
        )
    return ModelError(
        "model_unusable",
        f"Cannot get {order.name} ready: {error}. Check that path, or set TURNKEEP_CACHE_DIR.",
    )


def _tell(working: Working) -> None:
    os.write(_STDOUT, msgspec.json.encode(working) + b"\n")


def _report(report: Ready | Failed) -> None:
    """Say the last word. Nobody reads what follows, and llama.cpp's errors can quote a conversation."""
    with os.fdopen(os.dup(_STDOUT), "wb") as server, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), _STDOUT)
        os.dup2(nowhere.fileno(), _STDERR)
        server.write(b"\n" + msgspec.json.encode(report))


if __name__ == "__main__":
    main()
