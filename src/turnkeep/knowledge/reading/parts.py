"""What a reader gives: the parts of a file, or a refusal."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from turnkeep.workers import WorkerError

MAX_PAGES = 10_000


class Part(msgspec.Struct):
    text: str
    page: int | None = None
    """The number of the page, slide or sheet, from 1."""
    unread: bool = False
    """It shows something that only OCR could read, and OCR was not there or failed."""


def damaged(kind: str) -> WorkerError:
    return WorkerError("damaged", f"The file is damaged, or is no {kind}. Save or download it again.")


def password_protected() -> WorkerError:
    return WorkerError("password_protected", "The file is protected by a password. Add a copy without one.")


def too_large(cause: str) -> WorkerError:
    return WorkerError("too_large", f"The file {cause}. Split it, or add a smaller copy.")


@contextmanager
def refusing(kind: str) -> Iterator[None]:
    """For a parser that has no one kind of error for a bad file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (WorkerError, MemoryError):
        raise
    except Exception as error:
        locked = any(word in str(error).lower() for word in ("password", "encrypted", "drm"))
        raise (password_protected() if locked else damaged(kind)) from None


def check_pages(count: int) -> None:
    if count > MAX_PAGES:
        raise too_large(f"has more than {MAX_PAGES:,} pages")
