"""The tools that drive a session's browser. None is repeatable: a crash takes the page with it."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field, JsonValue
from yarl import URL

from turnkeep.domain.artifacts import OUTPUT_FOLDER
from turnkeep.domain.desktop import HOST, MAX_HOSTS_AT_ONCE, SCREENSHOT_TOOL, Host
from turnkeep.domain.gates import GateRequest
from turnkeep.domain.sandbox import SandboxLimits
from turnkeep.domain.tools import Arguments, Tool, ToolContext, ToolError
from turnkeep.sandbox.desktop import Desktops, parcels
from turnkeep.sandbox.desktop.desktop import REPLY_SECONDS, Desktop
from turnkeep.sandbox.desktop.masking import without
from turnkeep.sandbox.waiting import to_the_end
from turnkeep.tools.excerpts import Start, excerpt
from turnkeep.tools.functions import tool
from turnkeep.tools.workspace.reaching import workspace_of

NAMES = (
    *("browser_open", "browser_read", "browser_click", "browser_type", "browser_scroll"),
    *(SCREENSHOT_TOOL, "browser_download", "browser_help"),
)

# Time for the browser to start, to finish what a stopped turn began, and then to do this.
_SECONDS = 3 * REPLY_SECONDS
_CUES = ("browser", "browse", "website", "web page", "http", "https")
_HOSTS_NAMED = 12
_SCREENS = {"up": -0.9, "down": 0.9}

Ref = Annotated[str, Field(pattern=r"^(f\d{1,6})?e\d{1,9}$")]
OptionalRef = Annotated[str, Field(pattern=r"^((f\d{1,6})?e\d{1,9})?$")]


def browser_tools(desktops: Desktops, limits: SandboxLimits) -> list[Tool]:
    # Reading files gives a tool the agent's grants.
    on_the_page = tool(files="reads", timeout=_SECONDS)

    async def act(
        context: ToolContext,
        action: str,
        hosts: Sequence[str] = (),
        start: int = 0,
        /,
        **arguments: JsonValue,
    ) -> str:
        async with desktops.drive(context, hosts) as desktop:
            page, typed = await _ask(desktop, action, **arguments)
        blocked = (await desktops.status(context.owner, context.session_id)).blocked_hosts
        return excerpt(await asyncio.to_thread(without, typed, _about(blocked)) + page, start)

    @on_the_page
    async def browser_open(
        context: ToolContext,
        url: Annotated[str, Field(max_length=8000)],
        hosts: Annotated[tuple[Host, ...], Field(max_length=MAX_HOSTS_AT_ONCE)] = (),
    ) -> str:
        """Open a web page in the browser, and read it. `hosts` are blocked ones that it needs."""
        address, host = _web_address(url)
        return await act(context, "open", [host, *hosts], url=address)

    @on_the_page
    async def browser_read(context: ToolContext, start: Start = 0) -> str:
        """Read the browser's page as an outline. Each element has a ref, such as e5."""
        return await act(context, "read", (), start, goes_on=start > 0)

    @on_the_page
    async def browser_click(context: ToolContext, ref: Ref, confirm: bool = False) -> str:
        """Click an element. `confirm` accepts a dialog that this opens."""
        return await act(context, "click", ref=ref, confirm=confirm)

    @on_the_page
    async def browser_type(
        context: ToolContext, ref: Ref, text: Annotated[str, Field(max_length=100_000)], submit: bool = False
    ) -> str:
        """Replace a field's text, or choose the option of this name. `submit` then presses Enter."""
        return await act(context, "type", ref=ref, text=text, submit=submit)

    @on_the_page
    async def browser_scroll(
        context: ToolContext, direction: Literal["up", "down"], ref: OptionalRef = ""
    ) -> str:
        """Scroll by a screen: the page, or the part of it that holds an element."""
        return await act(context, "scroll", screens=_SCREENS[direction], ref=ref)

    @tool(name=SCREENSHOT_TOOL, files="changes", timeout=_SECONDS)
    async def browser_screenshot(context: ToolContext) -> str:
        """Take a picture of the page, for you and for the user."""
        path = f"{OUTPUT_FOLDER}/screenshot-{context.call_id.hex[:8]}.png"
        async with desktops.drive(context) as desktop:
            await _ask(desktop, "screenshot")
            with workspace_of(context) as workspace:
                return await to_the_end(
                    lambda: parcels.keep(desktop, workspace, limits, path, may_replace=True)
                )

    @tool(files="changes", timeout=_SECONDS)
    async def browser_download(context: ToolContext, ref: OptionalRef = "", path: str = "") -> str:
        """Save the file that clicking an element gives, or with no ref the one that the page has offered."""
        async with desktops.drive(context) as desktop:
            suggested, _ = await _ask(desktop, "download", ref=ref)
            target = path or parcels.download_path(suggested)
            with workspace_of(context) as workspace:
                return await to_the_end(
                    lambda: parcels.keep(desktop, workspace, limits, target, may_replace=bool(path))
                )

    tools = [browser_open, browser_read, browser_click, browser_type, browser_scroll]
    tools += [browser_screenshot, browser_download, _browser_help()]
    return [replace(each, source="built-in", cues=_CUES) for each in tools]


def _browser_help() -> Tool:
    def browser_help(question: Annotated[str, Field(min_length=1)]) -> None:
        """Ask the user to do something in the browser, such as to sign in, and wait until they hand it back."""

    def ask(arguments: Arguments) -> GateRequest:
        return GateRequest("question", arguments["question"], ("Done",), hands_back=True)

    return replace(tool(browser_help), run=None, ask=ask)


async def _ask(desktop: Desktop, action: str, **arguments: JsonValue) -> tuple[str, list[str]]:
    """The answer, without what a person has typed. That is taken out before any cut, which could leave half."""
    reply = await desktop.ask(action, **arguments)
    text = await asyncio.to_thread(without, reply.typed, reply.error or reply.text)
    if reply.error:
        raise ToolError(text)
    return text, reply.typed


def _web_address(text: str) -> tuple[str, str]:
    """As the browser is given it, and its host as an approval names it."""
    try:
        url = URL(text.strip() if "://" in text else f"https://{text.strip()}")
        if url.scheme not in ("http", "https") or url.user or url.password:
            raise ValueError
        host = url.raw_host if url.port in (80, 443) else f"{url.raw_host}:{url.port}"
        if not (url.raw_host and host and re.fullmatch(HOST, host)):
            raise ValueError
        return str(url), host
    except ValueError:
        raise ToolError(
            "Give an http:// or https:// address, with a name or an IPv4 address and no login."
        ) from None


def _about(blocked: Sequence[str]) -> str:
    if not blocked:
        return ""
    named = ", ".join(blocked[:_HOSTS_NAMED]) + (" and more" if len(blocked) > _HOSTS_NAMED else "")
    return f"Blocked: {named}. If the page needs some, call browser_open with its URL and those as hosts.\n"
