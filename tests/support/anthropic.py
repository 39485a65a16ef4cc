"""A scripted Anthropic Messages service. It takes the steps of `Provider`, and checks thinking signatures."""

import hashlib
import re

from tests.support.provider import Provider, Refuse, event

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def sign(thinking):
    return hashlib.sha256(thinking.encode()).hexdigest()


def _event(name, **fields):
    return event({"type": name, **fields}, name)


class MessageStream:
    def __init__(self, body):
        self.body = body
        self.index = -1
        self.open_type = None
        self.thinking = ""
        self.called = False

    def start(self):
        usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "content": [], "usage": usage}
        return _event("message_start", message={**message, "model": self.body["model"]})

    def text(self, text):
        return self._open(type="text", text="") + self._delta(type="text_delta", text=text)

    def reasoning(self, text):
        opening = self._open(type="thinking", thinking="", signature="")
        self.thinking += text
        return opening + self._delta(type="thinking_delta", thinking=text)

    def call(self, call):
        self.called = True
        data = self._close() + self._open(type="tool_use", id=call.id, name=call.name, input={})
        return data + b"".join(
            self._delta(type="input_json_delta", partial_json=half) for half in call.halves()
        )

    def finish(self, reason):
        reason = {"length": "max_tokens", "content_filter": "refusal"}.get(reason, reason)
        delta = {"stop_reason": reason or ("tool_use" if self.called else "end_turn")}
        ending = _event("message_delta", delta=delta, usage={"output_tokens": 7}) + _event("message_stop")
        return self._close() + ending

    def error(self, refusal):
        error = {"type": ERROR_TYPES.get(refusal.status, "api_error"), "message": refusal.message}
        return {"type": "error", "error": error}

    def error_event(self, refusal):
        return event(self.error(refusal), "error")

    def _delta(self, **delta):
        return _event("content_block_delta", index=self.index, delta=delta)

    def _open(self, **block):
        if block["type"] == self.open_type:
            return b""
        closing = self._close()
        self.index += 1
        self.open_type = block["type"]
        return closing + _event("content_block_start", index=self.index, content_block=block)

    def _close(self):
        data = b""
        if self.open_type == "thinking":
            data += self._delta(type="signature_delta", signature=sign(self.thinking))
        if self.open_type:
            data += _event("content_block_stop", index=self.index)
        self.open_type, self.thinking = None, ""
        return data


class Anthropic(Provider):
    stream_type = MessageStream

    def __init__(self):
        super().__init__()
        self.respond = lambda body: ["Hello."]

    def is_call(self, request):
        return request.path == "/v1/messages"

    def has_key(self, request):
        return request.headers.get("x-api-key") == self.key or super().has_key(request)

    def objection(self, body):
        calls, results = [], []
        for block in (block for message in body["messages"] for block in message["content"]):
            match block:
                case {"type": "thinking"} if block["signature"] != sign(block["thinking"]):
                    return Refuse(400, "Invalid `signature` in `thinking` block")
                case {"type": "text"} if not block["text"].strip():
                    return Refuse(400, "messages: text content blocks must contain non-whitespace text")
                case {"type": "tool_use"} if not re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]):
                    return Refuse(400, "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'")
                case {"type": "tool_use"}:
                    calls.append(block["id"])
                case {"type": "tool_result"}:
                    results.append(block["tool_use_id"])
        if sorted(calls) != sorted(results):
            return Refuse(400, "`tool_use` ids were found without `tool_result` blocks immediately after")
        return None
