"""What a back end is asked, and what it answers."""

import socket
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from turnkeep.domain.identity import Caller
from turnkeep.domain.workspaces import Workspace
from turnkeep.sandbox.proxy import Proxy

ExtraMounts = Callable[[Caller], Awaitable[Mapping[str, Path]]]


class StartError(Exception):
    """The program was not started. The message says why."""


@dataclass(frozen=True, slots=True)
class Program:
    workspace: Workspace
    command: str | None
    """For a shell. With None the shell is interactive, and `output` is its terminal."""
    output: int
    """The descriptor that it prints to."""
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Environment variables."""
    mounts: Mapping[str, Path] = field(default_factory=dict)
    """Read-only folders, by the path at which it sees them."""
    may_write: bool = True
    """If not, no file can grow, though files can be deleted."""
    writable: Mapping[str, Path] = field(default_factory=dict)
    """Folders that it may change beside the workspace, by the path at which it sees them."""
    proxy: Proxy | None = None
    """Its way out. Without one, it has no network."""
    only_reads: bool = False
    """Whether the workspace is read-only to it. Only a back end that isolates can see to that."""


@dataclass(frozen=True, slots=True)
class Started:
    wait: Callable[[], int]
    """Blocks until the program ends, and gives its exit code as a shell would."""
    exceeded: Callable[[], str | None] = lambda: None
    """The limit that it has run into, in words."""
    proxy: socket.socket | None = None
    """Listens where the program looks for its proxy."""


@dataclass(frozen=True, slots=True)
class Exit:
    code: int
    exceeded: str | None


class Isolation(Protocol):
    @property
    def isolated(self) -> bool:
        """Whether the host is safe from what runs."""

    def start(self, program: Program) -> AbstractContextManager[Started]:
        """Blocks, and is entered and left on one thread. Once it is left, none of the processes remains."""


@dataclass(frozen=True, slots=True)
class Unavailable:
    reason: str
    """Why programs cannot be isolated here, and what to do about it."""
