"""The tools that work on a session's files."""

from dataclasses import replace

from turnkeep.domain.sandbox import SandboxLimits
from turnkeep.domain.tools import Tool
from turnkeep.sandbox.isolation import ExtraMounts, Isolation
from turnkeep.tools.workspace.files import list_files, read_file, writing_tools
from turnkeep.tools.workspace.grep import grep
from turnkeep.tools.workspace.shell import shell_tool

_FILES = ("file", "files")
_CUES = {
    "shell": ("command", "run", "execute", "bash", "script"),
    "read_file": _FILES,
    "write_file": (*_FILES, "save"),
    "edit_file": ("edit", "replace"),
    "list_files": ("files", "folder", "directory", "workspace"),
    "grep": ("grep",),
}


def workspace_tools(
    isolation: Isolation | None, limits: SandboxLimits, extra_mounts: ExtraMounts
) -> list[Tool]:
    shell = [shell_tool(isolation, limits, extra_mounts)] if isolation else []
    tools = [*shell, read_file, *writing_tools(limits), list_files, grep]
    return [replace(each, source="built-in", cues=_CUES[each.name]) for each in tools]
