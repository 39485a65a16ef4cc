"""Follows the browser's tabs: the current one, the hosts that it asks for, its dialogs and its downloads."""

import asyncio
import textwrap
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from playwright.async_api import BrowserContext, Dialog, Download, Error, FileChooser, Page, Request

from .programs import PARCEL

_WEB_PORTS = (None, 80, 443)
_HOSTS_KEPT = 200
_NOTES_KEPT = 10
_DIALOG_CHARACTERS = 1000
_TABS_KEPT = 10


class Tabs:
    def __init__(self, browser: BrowserContext, say: Callable[[dict[str, Any]], None]) -> None:
        self.is_lent = False
        """Whether a person has it. Then dialogs and the file picker are theirs, and downloads are saved."""
        self.confirms = False
        self.notes: deque[str] = deque(maxlen=_NOTES_KEPT)
        self.downloads: asyncio.Queue[Download] = asyncio.Queue()
        self._browser = browser
        self._say = say
        self._hosts: list[str] = []
        # The latest comes last, each with the address that it was last sent to.
        self._addresses: dict[Page, str] = {}
        self._dialogs: dict[Page, Dialog] = {}
        self._opening = asyncio.Lock()

        for page in browser.pages:
            self._follow(page)
        browser.on("page", self._follow)
        browser.on("request", self._on_request)
        browser.on("dialog", self._on_dialog)

    @property
    def current(self) -> Page:
        """The one that was opened, or sent somewhere, last."""
        return next(reversed(self._addresses))

    @property
    def address(self) -> str:
        """Without a login. A page that did not load has an address of Chromium's own."""
        page = self.current
        address = urlsplit(self._addresses[page] if page.url.startswith("chrome-error:") else page.url)
        return address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()

    def lend(self) -> None:
        self.is_lent = True
        for page in self._addresses:
            page.remove_listener("filechooser", self._on_file_chooser)

    async def take_back(self) -> None:
        self.is_lent = False
        for page in self._addresses:
            page.on("filechooser", self._on_file_chooser)
        while self._dialogs:
            with suppress(Error):
                await self._dialogs.popitem()[1].dismiss()

    async def keep_some(self) -> None:
        """At least one, and no more than a few unless a person has them."""
        async with self._opening:
            if not self._addresses:
                await self._browser.new_page()
        for page in [] if self.is_lent else list(self._addresses)[:-_TABS_KEPT]:
            await page.close()

    async def replace_current(self) -> Page:
        """For a page that has crashed or hangs."""
        old, new = self.current, await self._browser.new_page()
        await old.close()
        return new

    def _follow(self, page: Page) -> None:
        self._addresses[page] = page.url
        page.on("close", self._forget)
        page.on("close", self._on_close)
        page.on("download", self._on_download)
        page.on("websocket", lambda socket: self._want(socket.url))
        if not self.is_lent:
            page.on("filechooser", self._on_file_chooser)

    def _forget(self, page: Page) -> None:
        del self._addresses[page]
        self._dialogs.pop(page, None)

    async def _on_close(self, _: Page) -> None:
        # It fails when the whole browser is closing.
        with suppress(Error):
            await self.keep_some()

    def _on_file_chooser(self, _: FileChooser) -> None:
        """While this listens, no picker opens. One would stay in front of the page."""
        self.notes.append("The page asks for a file. Only the user can choose one: use browser_help.")

    def _on_request(self, request: Request) -> None:
        # The first request of a new tab, and those of a service worker, have no frame.
        with suppress(Error):
            if request.is_navigation_request() and (frame := request.frame).parent_frame is None:
                self._hosts.clear()
                if self._addresses.pop(frame.page, None) is not None:
                    self._addresses[frame.page] = request.url
        self._want(request.url)

    def _want(self, url: str) -> None:
        address = urlsplit(url)
        host = address.hostname if address.port in _WEB_PORTS else f"{address.hostname}:{address.port}"
        is_new = host not in self._hosts and len(self._hosts) < _HOSTS_KEPT
        if host and is_new and address.scheme in ("http", "https", "ws", "wss"):
            self._hosts.append(host)
            self._say({"type": "wanted", "hosts": self._hosts})

    async def _on_dialog(self, dialog: Dialog) -> None:
        if self.is_lent and dialog.page:
            self._dialogs[dialog.page] = dialog
            return

        accepts = self.confirms or dialog.type in ("alert", "beforeunload")
        if dialog.type != "beforeunload":
            outcome = "accepted" if accepts else "cancelled. To accept it, click again with confirm set"
            # Between words, as half of a password would not be masked.
            said = textwrap.shorten(
                dialog.message[: 10 * _DIALOG_CHARACTERS], _DIALOG_CHARACTERS, break_on_hyphens=False
            )
            self.notes.append(f'The page said "{said}", which was {outcome}.')
        with suppress(Error):
            await (dialog.accept() if accepts else dialog.dismiss())

    async def _on_download(self, download: Download) -> None:
        """No page writes into the workspace by itself: it takes a person, or a call that says so."""
        with suppress(Error, OSError):
            if self.is_lent:
                parcel = PARCEL.with_name(f"{PARCEL.name}-{uuid4().hex}")
                await download.save_as(parcel)
                self._say({"type": "downloaded", "parcel": parcel.name, "name": download.suggested_filename})
                await download.delete()
                return

            older = [self.downloads.get_nowait() for _ in range(self.downloads.qsize())]
            self.downloads.put_nowait(download)
            self.notes.append(
                f"The page offers the file {download.suggested_filename}. browser_download saves it."
            )
            for each in older:
                await each.cancel()
                await each.delete()
