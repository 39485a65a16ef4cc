"""Runs an agent's programs, kept apart from the host by one of several back ends."""

from turnkeep.sandbox.isolation.choice import choose_isolation
from turnkeep.sandbox.isolation.contract import (
    Exit,
    ExtraMounts,
    Isolation,
    Program,
    StartError,
    Unavailable,
)
from turnkeep.sandbox.isolation.running import run

__all__ = [
    "Exit",
    "ExtraMounts",
    "Isolation",
    "Program",
    "StartError",
    "Unavailable",
    "choose_isolation",
    "run",
]
