"""How a tool gets at its workspace."""

from collections.abc import Iterator
from contextlib import contextmanager

from turnkeep.domain.tools import ToolContext, ToolError
from turnkeep.domain.workspaces import Workspace
from turnkeep.sandbox.isolation import StartError
from turnkeep.sandbox.paths import PathError


@contextmanager
def workspace_of(context: ToolContext) -> Iterator[Workspace]:
    """What the workspace refuses becomes the call's result."""
    assert context.workspace is not None
    try:
        yield context.workspace
    except (PathError, StartError) as error:
        raise ToolError(str(error)) from None
