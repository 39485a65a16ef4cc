"""Hides known secrets in text, also when it comes in pieces."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

MASK = "[secret]"

# Hiding a shorter value would riddle ordinary text, and show what the value is.
_SHORTEST = 4
_SHORTEST_IN_BASE64 = 8


class Mask:
    def __init__(self, secrets: Iterable[str], *, encoded_too: bool = True) -> None:
        long_enough = {secret for secret in secrets if len(secret) >= _SHORTEST}
        self._forms = (
            {form for secret in long_enough for form in _forms(secret)} if encoded_too else long_enough
        )

    def __call__(self, text: str) -> str:
        kept, position = [], 0
        for start, end in self._spans(text):
            kept += [text[position:start], MASK]
            position = end
        return "".join([*kept, text[position:]])

    def settled(self, text: str) -> int:
        """How much of a text can be masked now, whatever comes after it."""
        limit = min((_unfinished(text, form) for form in self._forms), default=len(text))
        spans = self._spans(text) if limit < len(text) else []
        return next((start for start, end in spans if start < limit < end), limit)

    def _spans(self, text: str) -> list[tuple[int, int]]:
        """Where secrets stand. Those that overlap count as one, so that no part of either is left."""
        spans: list[tuple[int, int]] = []
        for start, end in sorted(span for form in self._forms for span in _occurrences(text, form)):
            if spans and start < spans[-1][1]:
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            else:
                spans.append((start, end))
        return spans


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
    in_addresses = {quote(secret), quote(secret, safe=""), quote_plus(secret)}
    in_quotes = {json.dumps(secret)[1:-1], repr(secret)[1:-1]}
    return {secret, secret.replace("\n", "\r\n"), *in_addresses, *in_quotes, *_in_base64(secret.encode())}


def _in_base64(data: bytes) -> Iterator[str]:
    """Within a longer text it begins at one of three offsets. Only the letters that it alone decides are sure."""
    for offset, shared in enumerate((0, 2, 3)):
        letters = b64encode(bytes(offset) + data).decode()[shared : (offset + len(data)) * 4 // 3]
        if len(letters) >= _SHORTEST_IN_BASE64:
            yield letters


def _occurrences(text: str, form: str) -> Iterator[tuple[int, int]]:
    start = text.find(form)
    while start >= 0:
        yield start, start + len(form)
        start = text.find(form, start + 1)


def _unfinished(text: str, form: str) -> int:
    """Where the longest end of `text` begins that is the start of `form`."""
    start = text.find(form[0], max(len(text) - len(form) + 1, 0))
    while start >= 0 and not (form.startswith(text[start : start + 16]) and form.startswith(text[start:])):
        start = text.find(form[0], start + 1)
    return len(text) if start < 0 else start
