"""Where tools come from: Python functions, the built-in ones, MCP servers and skills."""
