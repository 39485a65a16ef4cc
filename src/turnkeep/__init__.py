"""A self-hosted server for conversations with AI agents that never loses a turn."""
