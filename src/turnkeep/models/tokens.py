"""Estimates the tokens in a text when the model's tokenizer is out of reach.

Each byte of UTF-8 has a cost. The costs were fitted to lie a little above a cl100k tokenizer's counts on prose in
21 languages, code, JSON and random data, with each digit taken as a token, as some tokenizers do.
"""

import asyncio
import string
from collections.abc import Iterable, Sequence

from turnkeep.domain.messages import sent_text
from turnkeep.models.contract import Request

_PARTS = 32
"""Costs are whole parts of a token, so that `bytes.translate` and `sum` do all the work."""

_SHORT_TEXT_MARGIN = 3
_SLICE = 32_768

# A shorter prompt is mostly the provider's own template, and says little about its tokenizer.
_TELLING_TOKENS = 1000
_LARGEST_UNDERCOUNT = 3


def _table(default: int, *groups: tuple[Iterable[int], int]) -> bytes:
    values = {byte: value for members, value in groups for byte in members}
    return bytes(values.get(byte, default) for byte in range(256))


_COSTS = _table(
    38,
    (b" ", 2),
    (string.punctuation.encode(), 21),
    (string.digits.encode(), 39),
    (string.ascii_uppercase.encode(), 28),
    (string.ascii_lowercase.encode(), 5),
    # Other languages split into more tokens than English does, and these letters give them away.
    (b"aiu", 14),
    (b"jkqvxz", 48),
    # A longer character is paid for by its first byte, which tells its script.
    (range(0x80, 0xC0), 0),
    (range(0xC0, 0xCE), 60),  # Accented Latin
    (range(0xCE, 0xE0), 42),  # Greek, Hebrew, Arabic
    (b"\xd0\xd1", 22),  # Cyrillic
    (b"\xe0", 54),  # Indic scripts, Thai
    (b"\xe1\xe2", 40),  # Vietnamese, symbols
    (b"\xe3\xef", 32),  # Kana, wide punctuation
    (range(0xE4, 0xEF), 50),  # Chinese, Korean
    (range(0xF0, 0xF8), 96),  # Emoji
)

# A token also ends where a digit meets a letter or follows a space.
_SHAPES = _table(
    ord("."),
    (b" ", ord(" ")),
    (string.digits.encode(), ord("0")),
    (string.ascii_lowercase.encode(), ord("a")),
)


def estimate(text: str) -> int:
    parts = 0
    # In slices, so that a thread at work on a long text lets the event loop have its turn.
    for start in range(0, len(text), _SLICE):
        data = text[start : start + _SLICE].encode(errors="replace")
        shapes = data.translate(_SHAPES)
        parts += sum(data.translate(_COSTS)) + _PARTS * (shapes.count(b"0a") + shapes.count(b" 0"))
    return parts // _PARTS + _SHORT_TEXT_MARGIN if text else 0


async def estimate_tokens(texts: Sequence[str]) -> list[int]:
    def estimate_all() -> list[int]:
        return [estimate(text) for text in texts]

    if sum(map(len, texts)) <= 2 * _SLICE:
        return estimate_all()
    return await asyncio.to_thread(estimate_all)


async def undercount(request: Request, reported: int) -> float | None:
    """By which factor the estimate of a request fell short of the provider's count, if that can be told.

    It is never below 1. Some providers leave cached tokens out of their count, so a low one proves nothing.
    """
    if reported < _TELLING_TOKENS or request.has_images:
        return None
    texts = [request.instructions, *(tool.text for tool in request.tools), *map(sent_text, request.messages)]
    return min(max(reported / max(sum(await estimate_tokens(texts)), 1), 1), _LARGEST_UNDERCOUNT)
