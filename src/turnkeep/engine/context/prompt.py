"""The one place where stored history becomes messages that every provider accepts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from turnkeep.domain.messages import AssistantMessage, Message, ToolResult, UserMessage
from turnkeep.domain.transcript import Injected, Transcript, Written
from turnkeep.store.summaries import SummaryRecord

_NO_ANSWER = AssistantMessage("(No answer was given.)")
_UNDERSTOOD = AssistantMessage("Understood.")
_NO_RESULT = "The call was interrupted, and its outcome is unknown."

# The provider turned down the very content of such a turn. Sent again, it would fail every later turn too.
_POISONOUS = ("model_refused", "context_overflow")


def live_turn(prompt: str, transcript: Transcript) -> list[Message]:
    """Messages that begin with the user and take turns, in which every call has its result."""
    return _alternating([UserMessage(prompt), *_messages(transcript)])


def ended_turn(prompt: str, transcript: Transcript, error: Mapping[str, str] | None) -> list[Message]:
    """As `live_turn`, and the agent has the last word."""
    if error and error["code"] in _POISONOUS:
        return []

    messages = live_turn(prompt, transcript)
    return messages if isinstance(messages[-1], AssistantMessage) else [*messages, _NO_ANSWER]


def summary(record: SummaryRecord) -> list[Message]:
    """A summary is made from what users wrote, so it gets their role and not that of the instructions."""
    parts = [f"Here is a summary of our conversation so far:\n\n{record.text}"] if record.text else []
    if record.covered_depth < record.depth:
        parts.append("(Some earlier messages of our conversation are left out for lack of room.)")
    return [UserMessage("\n\n".join(parts)), _UNDERSTOOD] if parts else []


def _messages(transcript: Transcript) -> Iterator[Message]:
    for part in transcript.parts:
        if isinstance(part, Injected):
            yield UserMessage(part.text)
        elif isinstance(part, Written) and (part.text.strip() or part.calls):
            requests = tuple(call.request for call in part.calls)
            yield AssistantMessage(part.text, part.reasoning, requests, part.provider_state)
            for call in part.calls:
                yield ToolResult(
                    call.request.id, call.request.name, call.result if call.status else _NO_RESULT
                )


def _alternating(messages: Iterable[Message]) -> list[Message]:
    """Strict providers refuse two messages in a row from one side."""
    kept: list[Message] = []
    for message in messages:
        match kept[-1:], message:
            case [UserMessage() as previous], UserMessage():
                kept[-1] = UserMessage(f"{previous.text}\n\n{message.text}", previous.images + message.images)
            case [AssistantMessage() as previous], AssistantMessage():
                kept[-1] = replace(message, text=f"{previous.text}\n\n{message.text}")
            case _:
                kept.append(message)
    return kept
