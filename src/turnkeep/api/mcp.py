"""Routes for MCP servers."""

from fastapi import APIRouter

from turnkeep.api.routing import new_router
from turnkeep.engine.gates import Gates
from turnkeep.tools.mcp import McpServers


def routes(servers: McpServers, gates: Gates) -> APIRouter:
    return new_router("MCP")
