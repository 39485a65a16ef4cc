"""Plays the Hugging Face hub: lists repositories, serves files by range, and refuses as the hub does."""

import asyncio
import hashlib
from dataclasses import dataclass

from aiohttp import web

from tests.support.loopback import Loopback

COMMIT = "c0" * 20


@dataclass
class Download:
    file: str
    start: int


class Hub(Loopback):
    def __init__(self):
        self.repositories = {}
        """Each repository's files, as bytes by name."""
        self.gated = set()
        self.token = "hf_accepted"

        self.requests = []
        self.downloads = []

        self.stall_after = None
        """Downloads fall silent after this many bytes."""
        self.drop_after = None
        """The next download loses its connection after this many bytes."""
        self.damages = False
        self.ignores_ranges = False
        self.claimed_size = None

    async def handle(self, request):
        self.requests.append(request)
        if request.path.startswith("/api/models/"):
            return self._list(request.path.removeprefix("/api/models/"))

        repository, _, rest = request.path[1:].partition("/resolve/")
        if repository not in self.repositories:
            return _refusal(401, "RepoNotFound")
        if repository in self.gated and request.headers.get("Authorization") != f"Bearer {self.token}":
            return _refusal(401, "GatedRepo")

        file = rest.partition("/")[2]
        if file not in self.repositories[repository]:
            return _refusal(404, "EntryNotFound")
        return await self._send(request, file, self.repositories[repository][file])

    def _list(self, repository):
        if repository not in self.repositories:
            return _refusal(401, "RepoNotFound")
        siblings = [{"rfilename": file} for file in self.repositories[repository]]
        return web.json_response({"id": repository, "sha": COMMIT, "siblings": siblings})

    async def _send(self, request, file, content):
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
        if request.method == "HEAD":
            return web.Response(headers=headers | {"Content-Length": str(self.claimed_size or len(content))})

        start = 0 if self.ignores_ranges else request.http_range.start or 0
        self.downloads.append(Download(file, start))
        if start >= len(content):
            return web.Response(status=416)
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"

        body = content[start:-1] + b"?" if self.damages else content[start:]
        response = web.StreamResponse(status=206 if start else 200, headers=headers)
        response.content_length = len(body)
        await response.prepare(request)

        limit = self.stall_after or self.drop_after or len(body)
        await response.write(body[:limit])
        if limit < len(body) and self.stall_after:
            await asyncio.Event().wait()
        if limit < len(body):
            self.drop_after = None
            request.transport.close()
        return response


def _refusal(status, code):
    return web.Response(status=status, headers={"X-Error-Code": code})
