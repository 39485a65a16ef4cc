"""A self-hosted server for conversations with AI agents that never loses a turn."""

from turnkeep.domain.hooks import HookCall, Reject

__all__ = ["HookCall", "Reject"]
__version__ = "0.1.0.dev0"
