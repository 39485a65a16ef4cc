"""A self-hosted server for conversations with AI agents that never loses a turn."""

from turnkeep.domain.hooks import HookCall, Reject
from turnkeep.domain.tools import SecretRejectedError, ToolContext, ToolError
from turnkeep.domain.version import VERSION
from turnkeep.tools.functions import tool

__all__ = ["HookCall", "Reject", "SecretRejectedError", "ToolContext", "ToolError", "tool"]
__version__ = VERSION
