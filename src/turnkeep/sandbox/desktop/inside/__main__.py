"""Starts the screen and the browser, and does what the server asks, until it hangs up or the browser quits.

Its standard output is a socket, over which both sides send lines of JSON.
"""

import asyncio
import json
import os
import socket
import sys
from collections.abc import Callable
from typing import Any

from playwright.async_api import Error
from playwright.async_api import TimeoutError as WaitedError

from .actions import ActionError, Actions
from .programs import clear_leftovers, open_browser, start_screen
from .tabs import Tabs

_ACTION_SECONDS = 75
_MAX_LINE_BYTES = 2**22
_ERROR_CHARACTERS = 1500


async def main(line: socket.socket, screen: str, window_manager: str, chromium: str) -> None:
    reader, writer = await asyncio.open_unix_connection(sock=line, limit=_MAX_LINE_BYTES)

    def say(message: dict[str, Any]) -> None:
        # Half of a surrogate pair, which a page can make, is no text.
        writer.write(json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n")

    await start_screen(screen, window_manager)
    async with open_browser(chromium) as browser:
        tabs = Tabs(browser, say)
        actions = await Actions.on(browser, tabs)
        say({"type": "reply"})

        serving = asyncio.create_task(_serve(reader, actions, say))
        browser.on("close", lambda _: _cancel(serving))
        await asyncio.wait([serving])
        if not serving.cancelled():
            serving.result()


def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()


async def _serve(
    reader: asyncio.StreamReader, actions: Actions, say: Callable[[dict[str, Any]], None]
) -> None:
    async for line in reader:
        request = json.loads(line)
        try:
            async with asyncio.timeout(_ACTION_SECONDS):
                outcome = {"text": await actions.do(request["action"], request["arguments"])}
        except ActionError as error:
            outcome = {"error": str(error)}
        except (TimeoutError, WaitedError):
            outcome = {"error": "The page does not respond. Read it again, or open another."}
        except Error as error:
            # The log that follows quotes the page's markup, with whatever was typed into it.
            said = error.message.partition("\n")[0]
            outcome = {"error": "The page has crashed. Open it again." if "Target crashed" in said else said}
        say({"type": "reply", "typed": actions.typed.texts, **outcome})


if __name__ == "__main__":
    own = os.dup(1)
    # No other program may write into the line.
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    try:
        clear_leftovers()
        asyncio.run(main(socket.socket(fileno=os.dup(own)), *sys.argv[1:]))
    except Exception as error:
        os.write(own, f"\n{' '.join(str(error).split())[:_ERROR_CHARACTERS]}\n".encode(errors="replace"))
        sys.exit(1)
