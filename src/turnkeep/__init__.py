"""A self-hosted server for conversations with AI agents that never loses a turn."""

__version__ = "0.1.0.dev0"
