"""The operator's checks on prompts, responses and sessions."""

from turnkeep.engine.hooks.chain import HookError, HookRejectedError, Hooks, Subject

__all__ = ["HookError", "HookRejectedError", "Hooks", "Subject"]
