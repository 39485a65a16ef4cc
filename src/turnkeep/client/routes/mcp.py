"""Routes for MCP servers."""


class McpRoutes:
    pass
