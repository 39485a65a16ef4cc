"""Makes what a model writes fit to store and to send back."""

import json
import re
import secrets
from collections.abc import Iterable

import msgspec

from turnkeep.domain.messages import AssistantMessage, Message
from turnkeep.domain.text import storable

_SURROGATE = re.compile("[\ud800-\udfff]")
_LONGEST_CALL_ID = 256
_MOST_TOKENS = 2**31 - 1


def mend(text: str) -> str:
    """Join the halves of surrogate pairs, then replace what still cannot be stored."""
    if not text.isascii() and _SURROGATE.search(text):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return storable(text)


class Mender:
    """Mends streamed text, in which a surrogate pair may be split between two deltas."""

    def __init__(self) -> None:
        self._half = ""

    def feed(self, text: str, *, last: bool = False) -> str:
        text, self._half = self._half + text, ""
        if not last and "\ud800" <= text[-1:] <= "\udbff":
            text, self._half = text[:-1], text[-1]
        return mend(text)


class CallIds:
    """Gives each tool call an id of its own. Some providers give none, and some start again at call_0."""

    def __init__(self, history: Iterable[Message]) -> None:
        answers = (message for message in history if isinstance(message, AssistantMessage))
        self._taken = {call.id for answer in answers for call in answer.tool_calls}

    def claim(self, given: str) -> str:
        usable = 0 < len(given) <= _LONGEST_CALL_ID and given.isprintable() and given not in self._taken
        # Nine letters and digits is the one form that every provider takes back.
        chosen = given if usable else secrets.token_hex(5)[:9]
        self._taken.add(chosen)
        return chosen


def arguments_text(arguments: object) -> str:
    """Arguments should come as JSON text, but some providers send the object itself."""
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    return json.dumps(arguments, ensure_ascii=False)


def is_json_object(text: str) -> bool:
    try:
        return isinstance(msgspec.json.decode(text), dict)
    except (ValueError, RecursionError):
        return False


def sendable_arguments(arguments: str) -> str:
    """Many providers parse the calls in a history, so one bad call would fail every later request."""
    return arguments if is_json_object(arguments) else "{}"


def token_count(value: object) -> int:
    """A provider's figure, or 0 if it is not one."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 10:
        return int(value)
    return int(value) if isinstance(value, int | float) and 0 <= value <= _MOST_TOKENS else 0
