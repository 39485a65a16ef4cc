"""An interactive shell in a session's sandbox, which outlasts the connections to it."""

from turnkeep.sandbox.terminal.registry import Terminals
from turnkeep.sandbox.terminal.shell import Terminal
from turnkeep.sandbox.terminal.viewer import Ending, Viewer

__all__ = ["Ending", "Terminal", "Terminals", "Viewer"]
