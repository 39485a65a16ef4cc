"""Starts the desktop's programs. They need no stopping: the sandbox ends with the driver."""

import asyncio
import os
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, Error, async_playwright

FOLDER = Path("/desktop")
PARCEL = FOLDER / "parcel"
"""Where a screenshot or a download is left for the server. A person's downloads each add an ending."""

_WIDTH, _HEIGHT = 1280, 800
_SCREEN = (
    *("-geometry", f"{_WIDTH}x{_HEIGHT}", "-depth", "24", "-nolisten", "tcp", "-displayfd", "1"),
    # Only the server can reach the socket, and it has checked who asks.
    *("-rfbport", "-1", "-rfbunixpath", str(FOLDER / "screen"), "-SecurityTypes", "None", "-UseBlacklist=0"),
    *("-AlwaysShared", "-AcceptSetDesktopSize=0", "-FrameRate", "30", "-SendPrimary=0"),
)
_BROWSER = (
    *("--start-maximized", f"--window-size={_WIDTH},{_HEIGHT}", "--disable-gpu", "--disable-quic"),
    *("--disk-cache-dir=/tmp/cache", "--disk-cache-size=100000000", "--hide-crash-restore-bubble"),
    # No warning about these flags, and no end with the last tab, which would lose the latest sign-ins.
    *("--test-type", "--keep-alive-for-test"),
    # A snapshot waits for every frame, also for one that would load only when it is scrolled to.
    "--blink-settings=lazyLoadEnabled=false",
)
_WINDOWS = Path(__file__).with_name("openbox.xml")
_SESSION_COOKIE_SECONDS = 30 * 24 * 3600


def clear_leftovers() -> None:
    """Those of a desktop that was killed."""
    for stale in (FOLDER / "screen", *FOLDER.glob(f"{PARCEL.name}*"), *FOLDER.glob("profile/Singleton*")):
        stale.unlink(missing_ok=True)


async def start_screen(screen: str, window_manager: str) -> None:
    with tempfile.TemporaryFile() as log:
        server = await asyncio.create_subprocess_exec(screen, *_SCREEN, stdout=subprocess.PIPE, stderr=log)
        assert server.stdout
        display = (await server.stdout.readline()).decode().strip()
        if not display:
            log.seek(0)
            raise RuntimeError(f"The screen did not start: {log.read()[-400:].decode(errors='replace')}")

    os.environ["DISPLAY"] = f":{display}"
    await asyncio.create_subprocess_exec(window_manager, "--config-file", _WINDOWS)


@asynccontextmanager
async def open_browser(chromium: str) -> AsyncIterator[BrowserContext]:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch_persistent_context(
            FOLDER / "profile",
            executable_path=chromium,
            args=_BROWSER,
            headless=False,
            no_viewport=True,
            proxy={"server": os.environ["http_proxy"]},
        )
        yield browser
        with suppress(Error):
            await keep_sign_ins(browser)
            await browser.close()


async def keep_sign_ins(browser: BrowserContext) -> None:
    """Chromium forgets the cookies that name no end when it closes, and a pause should sign nobody out."""
    end = time.time() + _SESSION_COOKIE_SECONDS
    passing: list[Any] = [{**each, "expires": end} for each in await browser.cookies() if each["expires"] < 0]
    await browser.add_cookies(passing)
