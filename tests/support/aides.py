"""Plays a service with embeddings, reranking and transcription, and refuses what real ones refuse.

with Aides() as aides:
    aides.script(Refuse(503))                     # the next request; also a `Hold` or a `Whole`
    aides.always["rerank"] = Refuse(500)          # every request to one route, until it is deleted
"""

import hashlib
import math
import re
from collections import deque
from dataclasses import dataclass

from aiohttp import web

from tests.support.loopback import Loopback
from tests.support.provider import Hold, Refuse, Whole

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_EXTENSIONS = ("flac", "m4a", "mp3", "mp4", "mpeg", "mpga", "oga", "ogg", "wav", "webm")
_SIGNATURES = (b"RIFF", b"ID3", b"\xff", b"fLaC", b"OggS", b"\x1aE\xdf\xa3", b"\0\0\0")


@dataclass
class Asked:
    route: str
    """`embeddings`, `rerank` or `audio/transcriptions`."""
    body: dict
    """The JSON, or the form with `file` as bytes and its `file_name`."""
    authorization: str | None


class _RefusedError(Exception):
    pass


class Aides(Loopback):
    def __init__(self, key="sk-aides-0123456789"):
        self.key = key
        self.dimensions = 256
        self.transcript = "The meeting is on Tuesday."
        self.requests = []
        self.always = {}
        self._steps = deque()

    @property
    def url(self):
        return f"{self.origin}/v1"

    def script(self, *steps):
        """One step for each of the next requests."""
        self._steps.extend(steps)

    def asked(self, route):
        return [each.body for each in self.requests if each.route == route]

    def vector(self, model, text):
        """A hashed bag of words. As with some real services, its length is not 1."""
        vector = [0.0] * self.dimensions
        for word in _words(text) or [""]:
            digest = hashlib.sha256(f"{model} {word}".encode()).digest()
            vector[int.from_bytes(digest[:4]) % self.dimensions] += 1
        return vector

    async def handle(self, request):
        routes = {"embeddings": self._embed, "rerank": self._rerank, "audio/transcriptions": self._transcribe}
        route = request.path.removeprefix("/v1/")
        if request.method != "POST" or route not in routes:
            return _refusal(Refuse(404, "Not Found"))

        body = await _read(request)
        authorization = request.headers.get("Authorization")
        self.requests.append(Asked(route, body, authorization))
        if self.key and authorization != f"Bearer {self.key}":
            return _refusal(Refuse(401, f"Incorrect API key provided: {authorization}"))

        match self._steps.popleft() if self._steps else self.always.get(route):
            case Refuse() as step:
                return _refusal(step)
            case Whole(text, status, content_type, headers):
                return web.Response(text=text, status=status, content_type=content_type, headers=headers)
            case Hold() as step:
                await step.wait()

        try:
            _require(body.get("model"), "You must provide a model parameter.")
            return web.json_response(routes[route](body))
        except _RefusedError as error:
            return _refusal(Refuse(*error.args))

    def _embed(self, body):
        texts = [body["input"]] if isinstance(body.get("input"), str) else body.get("input")
        _require(_are_texts(texts) and len(texts) <= 2048, "'$.input' is invalid.")
        _require(max(map(len, texts)) <= 4 * 8192, "This model's maximum context length is 8192 tokens.")

        rows = [
            {"object": "embedding", "index": index, "embedding": self.vector(body["model"], text)}
            for index, text in enumerate(texts)
        ]
        # Only the index says which text a row belongs to.
        return {"object": "list", "model": body["model"], "data": rows[::-1]}

    def _rerank(self, body):
        """A document's score is the share of the query's words that it holds."""
        _require(_are_texts([body.get("query")]), "query must not be empty.")
        _require(_are_texts(body.get("documents")), "documents must be a list of texts, none of them empty.")

        wanted = set(_words(body["query"]))
        rows = [
            {"index": index, "relevance_score": len(wanted & set(_words(text))) / (len(wanted) or math.inf)}
            for index, text in enumerate(body["documents"])
        ]
        return {"results": sorted(rows, key=lambda row: -row["relevance_score"])[: body.get("top_n")]}

    def _transcribe(self, body):
        _require("file" in body, "You must provide a file.")
        _require(len(body["file"]) <= 25 * 2**20, "Maximum content size limit (26214400) exceeded.", 413)
        _require(body["file_name"].rpartition(".")[2] in _EXTENSIONS, "Invalid file format.")
        _require(body["file"].startswith(_SIGNATURES), "The audio file could not be decoded.")
        return {"text": self.transcript}


async def _read(request):
    if request.content_type == "application/json":
        return await request.json()

    form = {}
    if request.content_type == "multipart/form-data":
        async for part in await request.multipart():
            if part.filename:
                form |= {part.name: bytes(await part.read()), "file_name": part.filename}
            else:
                form[part.name] = await part.text()
    return form


def _words(text):
    return _WORD.findall(text.lower())


def _are_texts(values):
    return isinstance(values, list) and values and all(isinstance(each, str) and each for each in values)


def _require(condition, message, status=400):
    if not condition:
        raise _RefusedError(status, message)


def _refusal(step):
    error = {"message": step.message, "code": step.code}
    return web.json_response({"error": error}, status=step.status, headers=step.headers)
