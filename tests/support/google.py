"""A scripted Gemini service. It takes the steps of `Provider`, and wants its thought signatures back."""

import json
from base64 import b64encode

from tests.support.provider import Provider, Refuse, event

SIGNATURE = b64encode(b"signed by gemini").decode()
STATUS_NAMES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}


def _candidate(part, usage=None, **fields):
    candidate = {"content": {"role": "model", "parts": [part]}, **fields}
    return event({"candidates": [candidate], **({"usageMetadata": usage} if usage else {})})


class ContentStream:
    def __init__(self, body):
        self.called = False

    def start(self):
        return b""

    def text(self, text):
        return _candidate({"text": text})

    def reasoning(self, text):
        return _candidate({"text": text, "thought": True})

    def call(self, call):
        signature = {} if self.called else {"thoughtSignature": SIGNATURE}
        self.called = True
        function = {"name": call.name, "args": json.loads("".join(call.halves()))}
        return _candidate({"functionCall": function, **signature})

    def finish(self, reason):
        reason = {None: "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}.get(reason, reason)
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 4, "thoughtsTokenCount": 3}
        return _candidate({"text": ""}, usage, finishReason=reason)

    def error(self, refusal):
        status = STATUS_NAMES.get(refusal.status, "UNAVAILABLE")
        return {"error": {"code": refusal.status, "message": refusal.message, "status": status}}

    def error_event(self, refusal):
        return event(self.error(refusal))


class Google(Provider):
    stream_type = ContentStream

    def __init__(self):
        super().__init__()
        self.respond = lambda body: ["Hello."]

    def is_call(self, request):
        return request.path.endswith(":streamGenerateContent")

    def has_key(self, request):
        return request.headers.get("x-goog-api-key") == self.key

    def objection(self, body):
        for content in body["contents"]:
            calls = [part for part in content["parts"] if "functionCall" in part]
            if calls and not calls[0].get("thoughtSignature"):
                return Refuse(400, "Function call is missing a thought_signature in functionCall parts.")
        return None
