"""How a checkpoint fails: with a sentence that names a path of the workspace, and never one of the store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self


class CheckpointError(Exception):
    @classmethod
    def at(cls, path: str, verb: str, cause: str) -> Self:
        # `repr` escapes the newlines and undecodable bytes that a name may hold.
        subject = repr(path) if path else "The workspace"
        return cls(f"{subject} cannot be {verb}: {cause}.")


class RaceError(CheckpointError):
    """A running program changed something under our hands, so another attempt may succeed."""


@contextmanager
def blaming(path: str, verb: str) -> Iterator[None]:
    """Words whatever the system refuses as a failure of this path."""
    try:
        yield
    except OSError as error:
        raise CheckpointError.at(path, verb, cause_of(error)) from error


def cause_of(error: OSError) -> str:
    cause = error.strerror or os.strerror(error.errno or 0)
    return cause[0].lower() + cause[1:]
