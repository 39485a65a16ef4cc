"""A scripted chat-completions service, run in a process of its own so that its CPU counts for no server."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec
from aiohttp import web

from benchmarks import processes
from benchmarks.script import Script

NAME = "scripted"


@dataclass(frozen=True, slots=True)
class Model:
    url: str
    script: Script


@asynccontextmanager
async def running(script: Script, log: Path) -> AsyncIterator[Model]:
    port = processes.free_port()
    url = f"http://127.0.0.1:{port}/v1"
    command = [sys.executable, "-m", "benchmarks.model", str(port), msgspec.json.encode(script).decode()]
    environment = {"PYTHONPATH": str(Path(__file__).parent.parent)}
    async with processes.running(command, environment, ready_url=f"{url}/models", log=log):
        yield Model(url, script)


class _Frames:
    """The frames of one answer, with the fields that OpenAI sends."""

    def __init__(self) -> None:
        self._common = {
            "id": f"chatcmpl-{uuid4().hex[:29]}",
            "object": "chat.completion.chunk",
            "created": int(time.time()),
            "model": NAME,
            "service_tier": "default",
            "system_fingerprint": "fp_0123456789",
        }

    def delta(self, delta: dict[str, Any], finish_reason: str | None = None) -> bytes:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        return self._frame([choice], None)

    def usage(self, tokens_in: int, tokens_out: int) -> bytes:
        usage = {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
            "prompt_tokens_details": {"cached_tokens": 0, "audio_tokens": 0},
            "completion_tokens_details": {"reasoning_tokens": 0, "audio_tokens": 0},
        }
        return self._frame([], usage)

    def _frame(self, choices: list[dict[str, Any]], usage: dict[str, Any] | None) -> bytes:
        chunk = {**self._common, "choices": choices, "usage": usage, "obfuscation": "q7Xk2"}
        return b"data: %b\n\n" % msgspec.json.encode(chunk)


async def _complete(script: Script, request: web.Request) -> web.StreamResponse:
    body = msgspec.json.decode(await request.read())
    if not body.get("stream"):
        raise web.HTTPBadRequest(text="This model only streams.")
    messages = [each["content"] for each in body["messages"] if each["role"] in ("user", "assistant")]

    frames = _Frames()
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream; charset=utf-8"})
    await response.prepare(request)
    await response.write(frames.delta({"role": "assistant", "content": "", "refusal": None}))

    began = time.monotonic()
    for number, chunk in enumerate(script.chunks(messages), start=1):
        await response.write(frames.delta({"content": chunk}))
        # Even with no pause this lets other answers have their turn, so that streams are interleaved.
        await asyncio.sleep(began + number * script.pause - time.monotonic())

    if script.calls:
        call = {
            "index": 0,
            "id": "call_1",
            "type": "function",
            "function": {"name": script.calls, "arguments": "{}"},
        }
        await response.write(frames.delta({"tool_calls": [call]}))
    await response.write(frames.delta({}, "tool_calls" if script.calls else "stop"))
    if body.get("stream_options", {}).get("include_usage"):
        await response.write(frames.usage(sum(map(len, messages)) // 4, script.words))
    await response.write_eof(b"data: [DONE]\n\n")
    return response


async def _list_models(_: web.Request) -> web.Response:
    return web.json_response({"object": "list", "data": [{"id": NAME, "object": "model"}]})


def _serve(port: int, script: Script) -> None:
    application = web.Application(client_max_size=2**26)
    application.router.add_post("/v1/chat/completions", partial(_complete, script))
    application.router.add_get("/v1/models", _list_models)
    web.run_app(application, host="127.0.0.1", port=port, backlog=2048, access_log=None, shutdown_timeout=1)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), msgspec.json.decode(sys.argv[2], type=Script))
