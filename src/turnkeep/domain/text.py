"""The one rule for text that comes from outside."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace NUL and lone surrogates with U+FFFD.

    PostgreSQL refuses the first and UTF-8 cannot carry the second. Every other character stays as it is.
    """
    return _UNSTORABLE.sub("\ufffd", text)
