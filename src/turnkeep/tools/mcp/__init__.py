"""Tools from MCP servers."""

from turnkeep.tools.mcp.servers import McpServers

__all__ = ["McpServers"]
