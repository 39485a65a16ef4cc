"""The HTTP door. It translates requests into calls on the engine, and decides nothing itself."""

from turnkeep.api import (
    agents,
    archives,
    commands,
    context,
    finding,
    gates,
    health,
    mcp,
    sending,
    sessions,
    skills,
    turns,
    users,
)
from turnkeep.api.application import build_application

__all__ = [
    "agents",
    "archives",
    "build_application",
    "commands",
    "context",
    "finding",
    "gates",
    "health",
    "mcp",
    "sending",
    "sessions",
    "skills",
    "turns",
    "users",
]
