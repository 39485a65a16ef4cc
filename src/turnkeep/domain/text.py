"""The rules for text that comes from outside."""

import json
import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace NUL and lone surrogates with U+FFFD.

    PostgreSQL refuses the first and UTF-8 cannot carry the second. Every other character stays as it is.
    """
    return _UNSTORABLE.sub("\ufffd", text)


def decode(data: bytes) -> str:
    """Read UTF-8, or the UTF-16 that Windows writes. Anything else raises `UnicodeDecodeError`.

    Other code pages are not guessed: on a text as short as a prompt, a guess is often silently wrong.
    """
    return data.decode(json.detect_encoding(data))
