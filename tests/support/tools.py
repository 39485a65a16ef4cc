"""An operator's tools, for tests. They leave their traces in the folder that the session's context names."""

import asyncio
import os
import sys
import time
from pathlib import Path

from turnkeep import SecretRejectedError, ToolContext, ToolError, tool


def _note(context, text):
    with Path(context.context["folder"], "traces").open("a") as traces:
        traces.write(f"{text}\n")


def _wait_for(context, name):
    deadline = time.monotonic() + 60
    while name and not Path(context.context["folder"], name).exists() and time.monotonic() < deadline:
        time.sleep(0.01)


def _work(context, text, until):
    _note(context, text)
    context.output(f"Working on {text}")
    _wait_for(context, until)
    return f"Did {text}"


@tool
def append(context: ToolContext, text: str, until: str = "") -> str:
    """Append a line to a file."""
    return _work(context, text, until)


@tool(repeatable=True)
def upsert(context: ToolContext, until: str = "") -> str:
    return _work(context, context.call_id, until)


@tool(read_only=True)
def look(context: ToolContext, text: str, until: str = "") -> str:
    return _work(context, text, until)


@tool(needs_approval=True)
def send_mail(context: ToolContext, to: str, copies: int = 1) -> str:
    return _work(context, f"{copies} to {to}", "")


@tool
async def whoami(context: ToolContext) -> dict:
    return {
        "tenant": context.tenant,
        "user": context.user,
        "plan": context.context.get("plan"),
        "call": context.call_id,
    }


@tool
async def echo(context: ToolContext, text: str, times: int = 1) -> str:
    return text * times


@tool
async def stream(context: ToolContext, pieces: list[str], times: int = 1) -> None:
    for piece in pieces:
        context.output(piece * times)
        await asyncio.sleep(0.08)


@tool(timeout=0.3)
def fail(context: ToolContext, how: str) -> str:
    if how == "hang":
        _wait_for(context, "never")
    if how == "exit":
        sys.exit(3)
    raise ToolError("No such order.") if how == "foreseen" else KeyError(how)


@tool(secrets=["api_token"])
async def use_token(context: ToolContext, crash: bool = False) -> str:
    token = context.secrets["api_token"]
    if token.startswith("wrong"):
        raise SecretRejectedError("api_token")
    for piece in (f"Using {token[:5]}", token[5:9], f"{token[9:]} now"):
        context.output(piece)
        await asyncio.sleep(0.08)
    if crash:
        raise ValueError(token)
    return f"Signed in with {token}, of {len(token)} characters"


@tool(read_only=True)
def environment() -> str:
    return "\n".join(f"{name}={value}" for name, value in os.environ.items())


@tool(read_only=True)
async def fail_in_the_loop(context: ToolContext, how: str) -> None:
    if how == "exit":
        sys.exit(3)
    if how == "bytes":
        context.output(b"bytes")
    cancelled = asyncio.Future()
    cancelled.cancel()
    await cancelled
