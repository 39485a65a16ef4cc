"""Turns a user's file into Markdown-like text. It blocks, and parses what strangers wrote: call it in a worker."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from turnkeep.domain.text import storable
from turnkeep.knowledge.reading.parts import Part, too_large

__all__ = ["Part", "picture", "read"]

MAX_CHARACTERS = 100_000_000

_LINE_END = re.compile("\r\n?")


def read(path: str, file_name: str) -> Iterator[Part]:
    """The text of the file at `path`, which the user calls `file_name`. A refusal is a `WorkerError`."""
    from turnkeep.knowledge.reading import choice

    characters = 0
    for part in choice.read(Path(path).read_bytes(), file_name):
        characters += len(part.text)
        if characters > MAX_CHARACTERS:
            raise too_large(f"holds more than {MAX_CHARACTERS:,} characters of text")

        text = _tidy(part.text)
        if text or part.page or part.unread:
            yield Part(text, part.page, part.unread)


def picture(path: str) -> bytes:
    """An image as a model should get it: an upright JPEG of a modest size."""
    from turnkeep.knowledge.reading import images

    return images.for_model(Path(path).read_bytes())


def _tidy(text: str) -> str:
    text = _LINE_END.sub("\n", storable(text)).replace("\ufeff", "")
    return unicodedata.normalize("NFC", text).lstrip("\n").rstrip()
