"""Reads termcode's session files."""

from collections import deque
from itertools import count
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, JsonValue

from turnkeep.domain.archive import Archive, Text, Time
from turnkeep.domain.sessions import AUTOMATIC_TITLE_CHARACTERS, MAX_TITLE_CHARACTERS
from turnkeep.domain.text import as_text, shorten

Json = dict[str, Any]

_NO_PROMPT = "(No prompt was recorded.)"

# Go writes a time that was never set as the first day of the year 1.
_ZeroIsNone = BeforeValidator(lambda value: None if str(value).startswith("0001-01-01") else value)


class _Call(BaseModel):
    name: Text
    params: JsonValue = None
    result: JsonValue = None
    error: Text | None = None


class _Message(BaseModel):
    role: Literal["user", "assistant", "system", "tool"]
    content: Text | None = None
    created_at: Annotated[Time | None, _ZeroIsNone] = None
    tool_calls: list[_Call] | None = None


class TermcodeSession(BaseModel):
    id: Text
    title: Text | None = None
    work_dir: Text | None = None
    provider: Text | None = None
    model: Text | None = None
    created_at: Time
    updated_at: Annotated[Time | None, _ZeroIsNone] = None
    # Go writes an empty list as null.
    messages: list[_Message] | None

    def archive(self) -> Archive:
        turns = _Turns(self)
        for message in self.messages or ():
            turns.take(message)

        listed = turns.finish()
        given = (self.title or "").strip()[:MAX_TITLE_CHARACTERS]
        first_words = shorten(listed[0]["prompt"], AUTOMATIC_TITLE_CHARACTERS) if listed else None
        session = {
            "title": given or first_words,
            "title_state": "given" if given else first_words and "provisional",
            "folder": self.work_dir or None,
            "created_at": self.created_at,
            "updated_at": self.updated_at or self.created_at,
        }
        header = {"format": "turnkeep-session", "version": 1, "current": {"head": len(listed) or None}}
        return Archive.model_validate({**header, "session": session, "turns": listed})


class _Turns:
    """Groups messages into turns, each of which begins at a user's message."""

    def __init__(self, session: TermcodeSession) -> None:
        self._turns: list[Json] = []
        self._opening_notes: list[Json] = []
        self._asked: list[Json] = []
        self._unanswered: deque[Json] = deque()
        self._call_numbers = count(1)
        self._time = session.created_at
        self._model = ":".join(filter(None, (session.provider, session.model))) or None

    def take(self, message: _Message) -> None:
        text = message.content or ""
        self._time = message.created_at or self._time
        calls = [self._call(call) for call in message.tool_calls or ()]

        if message.role == "user":
            self._begin(text)
        elif message.role == "tool" and self._unanswered:
            self._answer(text, calls)
            return
        elif message.role == "tool" and self._repeats(text, calls):
            return
        elif message.role != "assistant" and text:
            (self._parts() if self._turns else self._opening_notes).append({"type": "note", "text": text})

        if message.role == "assistant" or calls:
            said = text if message.role == "assistant" else ""
            finish = "tool_calls" if calls else "stop"
            self._parts().append({"type": "message", "text": said, "calls": calls, "finish_reason": finish})
            self._asked = calls if message.role == "assistant" else []
            self._unanswered = deque(call for call in calls if call["status"] == "interrupted")
            self._turns[-1] |= {"status": "completed", "ended_at": self._time}

    def finish(self) -> list[Json]:
        if self._opening_notes:
            self._begin("")
        return self._turns

    def _begin(self, prompt: str) -> None:
        times = dict.fromkeys(("created_at", "started_at", "ended_at"), self._time)
        place = {"ordinal": len(self._turns) + 1, "parent": len(self._turns) or None}
        said = {"prompt": prompt if prompt.strip() else _NO_PROMPT, "parts": self._opening_notes}
        self._turns.append({**place, **said, **times, "status": "stopped", "model": self._model})
        self._opening_notes, self._asked = [], []
        self._unanswered.clear()

    def _parts(self) -> list[Json]:
        if not self._turns:
            self._begin("")
        parts: list[Json] = self._turns[-1]["parts"]
        return parts

    def _answer(self, text: str, repeated: list[Json]) -> None:
        """A tool's message holds a result as its text, or repeats the calls with their results."""
        outcomes = [{"status": call["status"], "result": call["result"]} for call in repeated]
        if not any(outcome["status"] != "interrupted" for outcome in outcomes):
            outcomes = [{"status": "ok", "result": text}]
        for outcome in outcomes:
            if self._unanswered:
                self._unanswered.popleft().update(outcome)
            else:
                self._parts().append({"type": "note", "text": outcome["result"]})

    def _repeats(self, text: str, calls: list[Json]) -> bool:
        """Whether a tool's message only says again what the calls before it already hold."""
        known = {"", *(call["result"] for call in self._asked)}
        return bool(self._asked) and known >= {text, *(call["result"] for call in calls)}

    def _call(self, call: _Call) -> Json:
        result = "\n".join(filter(None, (as_text(call.result), call.error)))
        status = "error" if call.error else "interrupted" if call.result is None else "ok"
        named = {"id": f"call_{next(self._call_numbers)}", "name": call.name or "unnamed"}
        return {**named, "arguments": as_text(call.params) or "{}", "status": status, "result": result}
