"""The bytes of a file: hashed and copied a piece at a time."""

import errno
import hashlib
import os
from collections.abc import Iterator

PIECE_BYTES = 2**20
_HOLE = bytes(PIECE_BYTES)


class ShortFileError(OSError):
    """The file ended before the size that it was known to have."""


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_of_file(source: int, size: int) -> str:
    hasher = hashlib.sha256()
    for piece in _pieces(source, size):
        hasher.update(piece)
    return hasher.hexdigest()


def copy(source: int, size: int, target: int) -> str:
    """Returns the digest of what it copied."""
    hasher = hashlib.sha256()
    for piece in _pieces(source, size):
        hasher.update(piece)
        write_or_skip(target, piece)
    return hasher.hexdigest()


def write_or_skip(target: int, piece: bytes) -> None:
    """A whole piece of zeros becomes a hole, so that a sparse file stays small."""
    if piece == _HOLE:
        os.ftruncate(target, os.lseek(target, PIECE_BYTES, os.SEEK_CUR))
    else:
        write(target, piece)


def write(target: int, content: bytes) -> None:
    rest = memoryview(content)
    while rest:
        rest = rest[os.write(target, rest) :]


def _pieces(source: int, size: int) -> Iterator[bytes]:
    """Stops at `size`, as a file may grow for as long as it is read."""
    offset = 0
    while offset < size:
        piece = os.pread(source, min(PIECE_BYTES, size - offset), offset)
        if not piece:
            raise ShortFileError(errno.EIO, "it is shorter than it should be")
        offset += len(piece)
        yield piece
