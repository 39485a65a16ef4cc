"""Hides known secrets in text, also when it comes in pieces."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

MASK = "[secret]"

# Hiding a shorter value would riddle ordinary text, and show what the value is.
_SHORTEST = 4


class Mask:
    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for secret in secrets if len(secret) >= _SHORTEST for form in _forms(secret)}
        self._forms = sorted(forms, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, self._forms))) if forms else None

    def __call__(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def settled(self, text: str) -> int:
        """How much of a text can be masked now, whatever comes after it."""
        end = min((_unfinished(text, form) for form in self._forms), default=len(text))
        matches = self._pattern.finditer(text) if self._pattern and end < len(text) else ()
        return next((match.start() for match in matches if match.start() < end < match.end()), end)


class MaskedStream:
    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._held = ""

    def feed(self, piece: str) -> str:
        """What may be shown now. An end that could be the start of a secret is held back."""
        text = self._held + piece
        end = self._mask.settled(text)
        self._held = text[end:]
        return self._mask(text[:end])

    def end(self) -> str:
        held, self._held = self._held, ""
        return self._mask(held)


def _forms(secret: str) -> set[str]:
    """As it is, and as programs commonly write it out."""
    encoded = b64encode(secret.encode()).decode().rstrip("=")
    quoted = {quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1], repr(secret)[1:-1]}
    return {secret, encoded, secret.replace("\n", "\r\n"), *quoted}


def _unfinished(text: str, form: str) -> int:
    """Where the longest end of `text` begins that is the start of `form`."""
    start = text.find(form[0], max(len(text) - len(form) + 1, 0))
    while start >= 0 and not form.startswith(text[start:]):
        start = text.find(form[0], start + 1)
    return len(text) if start < 0 else start
