"""The kinds of file that can become documents, by the ending of their names."""

from pathlib import PurePosixPath
from typing import Literal

from turnkeep.domain.errors import TooLargeError

MAX_FILE_BYTES = 64 * 2**20

Medium = Literal["text", "image", "audio"]

IMAGES = frozenset({".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"})
AUDIO = frozenset({".mp3", ".wav", ".m4a", ".ogg", ".oga", ".opus", ".flac", ".webm", ".aac"})
DOCUMENTS = frozenset(
    {".pdf", ".docx", ".xlsx", ".xls", ".pptx", ".epub", ".html", ".htm", ".xhtml", ".md", ".markdown"}
    | {".txt", ".text", ".rst", ".csv", ".tsv", ".json", ".jsonl", ".eml", ".msg"}
)
"""What is taken from a folder. A file of another name that is added by itself is read if it holds plain text."""


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLargeError("file_too_large", f"A file may be at most {MAX_FILE_BYTES // 2**20} MiB.")


def extension(file_name: str) -> str:
    return PurePosixPath(file_name).suffix.lower()


def medium(file_name: str) -> Medium:
    ending = extension(file_name)
    return "image" if ending in IMAGES else "audio" if ending in AUDIO else "text"
