"""An MCP server on the official SDK, with tools that behave well and badly. As a script it speaks stdio."""

import asyncio
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

PAGE = 4


def tool(name, properties=None, **hints):
    schema = {"type": "object", "properties": properties or {}, "required": list(properties or ())}
    return types.Tool(name=name, input_schema=schema, annotations=types.ToolAnnotations(**hints))


def text(words):
    return types.TextContent(text=words)


TOOLS = [
    tool("note", {"text": {"type": "string"}}),
    tool("look", read_only_hint=True, idempotent_hint=True),
    *map(tool, ["fail", "media", "measure", "wait", "freeze", "die", "grow", "inspect", "spawn", "headers"]),
]


class Workshop:
    """`traces` is a file with a line for each call that arrived."""

    def __init__(self, traces):
        self.tools = list(TOOLS)
        self.hangs = False
        self._traces = Path(traces)
        self._notes = []
        self._bus = InMemorySubscriptionBus()

    def server(self):
        return Server(
            "workshop",
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._bus),
        )

    def _trace(self, line):
        with self._traces.open("a") as traces:
            print(line, file=traces)

    async def _list(self, _, params):
        if self.hangs:
            await asyncio.Future()
        start = int(params.cursor) if params and params.cursor else 0
        more = str(start + PAGE) if start + PAGE < len(self.tools) else None
        return types.ListToolsResult(tools=self.tools[start : start + PAGE], next_cursor=more)

    async def _call(self, context, params):
        self._trace(params.name)
        match params.name:
            case "note":
                self._notes.append(params.arguments["text"])
            case "fail":
                return types.CallToolResult(content=[text("Out of paper.")], is_error=True)
            case "media":
                return types.CallToolResult(content=_media(), structured_content={"pages": 2})
            case "measure":
                await context.session.report_progress(1, 2, "Halfway")
                await asyncio.sleep(0.1)
                return types.CallToolResult(content=[text('{"cm": 3}')], structured_content={"cm": 3})
            case "wait":
                try:
                    await asyncio.Future()
                finally:
                    self._trace("cancelled")
            case "grow":
                self.tools.append(tool("grown"))
                await self._bus.publish(ToolsListChanged())
            case "headers":
                return _said(json.dumps(dict(context.request.headers)))
            case "freeze" | "die" | "inspect" | "spawn":
                return _said(_as_a_process(params.name))
        return _said(f"{params.name}: {self._notes}")


def _said(words):
    return types.CallToolResult(content=[text(words)])


def _media():
    return [
        types.ImageContent(data="AAAA", mime_type="image/png"),
        types.AudioContent(data="AAA=", mime_type="audio/wav"),
        types.ResourceLink(name="plan", uri="file:///plan.pdf"),
        types.EmbeddedResource(resource=types.TextResourceContents(uri="file:///a.txt", text="Inside")),
        types.EmbeddedResource(resource=types.BlobResourceContents(uri="file:///a.bin", blob="AA==")),
    ]


def _as_a_process(name):
    if name == "freeze":
        time.sleep(100)
    if name == "die":
        os._exit(1)
    if name == "spawn":
        return str(subprocess.Popen(["sleep", "100"]).pid)
    print(dict(os.environ), file=sys.stderr, flush=True)
    return json.dumps({"pid": os.getpid(), "env": dict(os.environ)})


async def _serve(traces):
    server = Workshop(traces).server()
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    print("Starting with", os.environ.get("SHOP_KEY"), flush=True)
    asyncio.run(_serve(sys.argv[1]))
