"""The HTTP door. It translates requests into calls on the engine, and decides nothing itself."""

from turnkeep.api import (
    agents,
    archives,
    artifacts,
    commands,
    context,
    files,
    finding,
    gates,
    health,
    mcp,
    sending,
    sessions,
    skills,
    terminal,
    turns,
    users,
)
from turnkeep.api.application import build_application

__all__ = [
    "agents",
    "archives",
    "artifacts",
    "build_application",
    "commands",
    "context",
    "files",
    "finding",
    "gates",
    "health",
    "mcp",
    "sending",
    "sessions",
    "skills",
    "terminal",
    "turns",
    "users",
]
