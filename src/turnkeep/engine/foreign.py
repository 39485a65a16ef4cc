"""Running the operator's own code, which may never return, and whose errors may quote anything."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


async def in_own_thread(
    function: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Unlike in `asyncio.to_thread`, a call that hangs takes no place in a pool and cannot hold up the exit."""
    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(function(*args, **kwargs))
        except (SystemExit, StopIteration) as error:
            # Neither may pass through an event loop.
            outcome.set_exception(RuntimeError(repr(error)))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def contained(work: Awaitable[Result]) -> Result:
    """Make ordinary errors of an exit, which would end the server, and of a cancellation that is not ours."""
    try:
        return await work
    except SystemExit as error:
        raise RuntimeError(repr(error)) from None
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise RuntimeError("Something that it waited for was cancelled.") from None


def describe(error: Exception) -> str:
    """An error's type and place, for the log. Its own words may hold a prompt or a secret."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" at {trace.tb_frame.f_code.co_filename}:{trace.tb_lineno}" if trace else ""
    return type(error).__name__ + place
