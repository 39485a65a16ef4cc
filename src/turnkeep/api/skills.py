"""Routes for skills."""

from fastapi import APIRouter

from turnkeep.api.routing import new_router
from turnkeep.tools.skills import Skills


def routes(skills: Skills) -> APIRouter:
    return new_router("Skills")
