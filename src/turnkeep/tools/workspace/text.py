"""A text file's encoding and line ends, so that an edit changes nothing but what it was asked to."""

import codecs
from dataclasses import dataclass
from typing import BinaryIO, Self

from turnkeep.domain.sandbox import MEGABYTE
from turnkeep.domain.tools import ToolError

MAX_TEXT_BYTES = 16 * MEGABYTE

# UTF-32's mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
    b"": "utf-8",
}


@dataclass(frozen=True, slots=True)
class TextFile:
    text: str
    """Bytes that are not UTF-8 are lone surrogates here, and are written back as they were."""
    mark: bytes

    @classmethod
    def read(cls, file: BinaryIO, path: str) -> Self:
        data = file.read(MAX_TEXT_BYTES + 1)
        if len(data) > MAX_TEXT_BYTES:
            raise ToolError(f"{path} is over {MAX_TEXT_BYTES // MEGABYTE} MB. Use a command on it.")

        mark = next(mark for mark in _MARKS if data.startswith(mark))
        try:
            text = data.removeprefix(mark).decode(_MARKS[mark], _errors(mark))
        except UnicodeDecodeError:
            raise ToolError(f"{path} is not text.") from None
        if "\0" in text:
            raise ToolError(f"{path} is not text.")
        return cls(text, mark)

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(_MARKS[self.mark], _errors(self.mark))

    def with_its_line_ends(self, text: str) -> str:
        """Models write LF, whatever they have read."""
        text = text.replace("\r\n", "\n")
        return text.replace("\n", "\r\n") if 2 * self.text.count("\r\n") > self.text.count("\n") else text


def _errors(mark: bytes) -> str:
    return "surrogateescape" if _MARKS[mark] == "utf-8" else "strict"
