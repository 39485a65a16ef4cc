"""Reads a file that is to be sent as a document."""

from pathlib import Path

from turnkeep.domain.errors import InvalidError, TooLargeError
from turnkeep.domain.formats import MAX_FILE_BYTES, check_size


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        check_size(len(data))
    except OSError as error:
        raise InvalidError("invalid_request", f"{path} cannot be read: {error.strerror}.") from None
    except TooLargeError as error:
        raise TooLargeError(error.code, f"{path}: {error.message}") from None
    return data
